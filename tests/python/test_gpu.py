"""On a GPU or, through test_programs.py, in the simulator. That runs work only when something
waits for it, so a missing order between streams gives a wrong result."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import gpu_library as gpu
import numpy as np
import pytest
import scipy.sparse as sp
from samples import TYPES, assert_same, convection, dense, poisson, sparse

import slant
from slant import flow, kgs

pytestmark = pytest.mark.skipif(slant.Device.cuda_count() == 0, reason="there is no GPU")

S = sparse((9, 7))


@pytest.fixture(params=["default stream", "own stream"])
def device(request):
    made = slant.Device.cuda(stream=gpu.Stream() if request.param == "own stream" else None)
    yield made
    made.synchronize()


@pytest.mark.parametrize("dtype", TYPES)
def test_products_order_both_streams(device, dtype):
    source, values = sparse((9, 7), dtype), dense(7, dtype)
    matrix = slant.Matrix(source, device=device)
    for producer, kind in [(gpu.Array, gpu.Versioned), (gpu.OldArray, gpu.Legacy)]:
        x = producer(values, offset=values.itemsize)
        assert_same(gpu.Imported(matrix @ x, kind).get(), source @ values)
        assert x.asked_streams == [device.stream or 1]


def test_out_is_written_in_place_and_nothing_is_allocated():
    device = slant.Device.cuda(stream=gpu.Stream())
    matrix = slant.Matrix(S, device=device)
    ballast = slant.to_device(np.zeros(device.memory_use()[1]), device)  # Brings use to its peak.
    before = device.memory_use()
    y = gpu.Array(dense(9))
    assert matrix.dot(gpu.Array(dense(7), flags=gpu.READ_ONLY), y, beta=2) is y
    assert device.memory_use() == before == (before[0], before[0])
    ballast.device.synchronize()
    assert_same(y.get(), S @ dense(7) + 2 * dense(9))


def test_an_export_shares_the_memory_and_keeps_it_alive(device):
    matrix, x = slant.Matrix(S, device=device), gpu.Array(dense(7))
    gc.collect()
    held = device.memory_use()[0]
    y = matrix @ x
    first, copied = gpu.Imported(y), gpu.Imported(y, copy=True)
    assert gpu.Imported(y).pointer == first.pointer != copied.pointer
    assert_same(np.from_dlpack(y, device="cpu"), S @ dense(7))
    with pytest.raises(BufferError):
        np.from_dlpack(y, device="cpu", copy=False)
    del y
    assert_same(first.get(), S @ dense(7))
    assert_same(copied.get(), S @ dense(7))
    del first, copied
    assert device.memory_use()[0] == held


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, 0),
        ({"copy": False}, 0),
        ({"copy": True}, gpu.IS_COPIED),
        ({"dl_device": (1, 0)}, gpu.IS_COPIED),
        ({"dl_device": (1, 0), "copy": True}, gpu.IS_COPIED),
    ],
)
def test_an_export_says_whether_it_is_a_copy(options, flags):
    x = slant.to_device(dense(7), slant.Device.cuda())
    capsule, plain = x.__dlpack__(max_version=(1, 0), **options), x.__dlpack__(max_version=(1, 0))
    assert (gpu.flags_of(capsule), gpu.flags_of(plain)) == (flags, 0)


@pytest.fixture
def two_gpus():
    if not gpu.simulate_gpus(2) and slant.Device.cuda_count() < 2:
        pytest.skip("there is one GPU")
    yield
    gc.collect()
    gpu.simulate_gpus(1)


@pytest.mark.usefixtures("two_gpus")
def test_arrays_come_and_go_while_another_gpu_is_current():
    gpu.call("cudaSetDevice", 1)
    stream, x = gpu.Stream(), gpu.Array(dense(7), gpu=1)
    gpu.call("cudaSetDevice", 0)
    y = slant.Matrix(S, device=slant.Device.cuda(1, stream)) @ x
    assert_same(gpu.Imported(y, copy=True).get(), S @ dense(7))
    assert gpu.current_gpu() == 0
    y.device.synchronize()


def test_the_callers_arrays_are_held_until_their_work_is_done(device):
    matrix, x = slant.Matrix(S, device=device), gpu.Array(dense(7))
    y = matrix @ x
    assert x.is_lent()
    y.to_numpy()
    matrix @ gpu.Array(dense(7))
    assert not x.is_lent()
    device.synchronize()
    assert not gpu.lent


def test_a_device_keeps_its_stream_and_gives_back_arrays_when_it_goes():
    stream, x = gpu.Stream(), gpu.Array(dense(7))
    alive = weakref.ref(stream)
    y = slant.Matrix(S, device=slant.Device.cuda(stream=stream)) @ x
    assert y.device == slant.Device.cuda(stream=stream.ptr) != slant.Device.cuda()
    del stream
    assert alive() is not None
    del y
    assert alive() is None
    assert not x.is_lent()


def test_an_exported_array_outlives_the_work_that_its_consumer_queued(device):
    kept = gpu.Array(np.zeros(7))
    view = gpu.Imported(slant.to_device(dense(7), device), stream=kept.stream)
    gpu.call("cudaMemcpyAsync", kept.pointer, view.pointer, 7 * 8, gpu.BY_POINTERS, kept.stream.ptr)
    del view
    device.synchronize()
    assert_same(kept.get(), dense(7))


def test_an_exported_array_keeps_the_stream_on_which_it_is_freed():
    stream = gpu.Stream()
    alive = weakref.ref(stream)
    view = gpu.Imported(slant.to_device(dense(7), slant.Device.cuda(stream=stream)))
    del stream
    assert alive() is not None
    del view
    assert alive() is None


def test_a_result_is_ordered_before_a_product_on_another_stream(device):
    first = slant.Matrix(S, device=slant.Device.cuda(stream=gpu.Stream()))
    second = slant.Matrix(S.T, device=device)
    y = first @ gpu.Array(dense(7))
    assert_same((second @ y).to_numpy(), S.T @ (S @ dense(7)))
    with pytest.raises(ValueError, match="stream"):
        first @ second


def test_a_result_on_the_per_thread_stream_is_ordered_before_another_threads_work():
    per_thread = SimpleNamespace(ptr=2)
    first, second = (slant.Matrix(s, device=slant.Device.cuda(stream=per_thread)) for s in (S, S.T))
    with ThreadPoolExecutor(1) as pool:
        y = first @ gpu.Array(dense(7))
        assert_same(
            pool.submit(lambda: gpu.Imported(y, stream=per_thread).get()).result(), S @ dense(7)
        )
        z = first @ gpu.Array(dense(7))
        assert_same(pool.submit(lambda: (second @ z).to_numpy()).result(), S.T @ (S @ dense(7)))
    first.device.synchronize()


def test_two_dimensions(device):
    matrix = slant.Matrix(S, device=device)
    right, left = np.asfortranarray(dense((7, 3), "complex128")), dense((3, 9))
    assert_same(gpu.Imported(matrix @ gpu.Array(right)).get(), S @ right)
    assert_same((matrix @ slant.to_device(right, device)).to_numpy(), S @ right)
    assert_same(gpu.Imported(gpu.Array(left) @ matrix).get(), left @ S)
    by_rows = np.ascontiguousarray(right)
    assert_same(gpu.Imported(matrix @ gpu.Array(by_rows)).get(), S @ right)
    out = slant.to_device(np.zeros((9, 3), "complex128", order="F"), device)
    assert_same(matrix.dot(gpu.Array(by_rows), out).to_numpy(), S @ right)


def test_matrices_from_device_arrays(device):
    assert slant.Matrix(gpu.Sparse(S)).device == slant.Device.cuda()
    coo = S.tocoo()
    arrays = (coo.data[::-1].copy(), coo.row[::-1] + 1, coo.col[::-1].astype("int64") + 1)
    matrix = slant.Matrix.from_coo(*map(gpu.Array, arrays), S.shape, base=1, device=device)
    assert_same(matrix.T @ gpu.Sparse(S) - 2j * (S.T @ matrix), (1 - 2j) * (S.T @ S))
    matrix.update_values(gpu.Array(2 * arrays[0]), order="source")
    assert_same(matrix, 2 * S)
    with pytest.raises(ValueError, match="two orders"):
        matrix.update_values(gpu.Array(arrays[0]))
    for factor, source in enumerate([gpu.Sparse, sp.csr_array, sp.csc_array, slant.Matrix], 3):
        matrix.update_values(source(factor * S))
        assert_same(matrix, factor * S)
    with pytest.raises(ValueError, match="outside"):
        matrix.update_values(gpu.Sparse(sparse((9, 7), seed=1)))


def test_a_dia_source_on_the_gpu_keeps_its_zero_diagonal():
    class Dia(gpu.Sparse):
        format, shape = "dia", (3, 3)

        def __init__(self):
            self.data, self.offsets = gpu.Array([[0.0] * 3, [1.0] * 3]), gpu.Array([0, 1])

    matrix = slant.Matrix(Dia())
    matrix.update_diagonal([2, 2, 2])
    assert matrix.device.kind == "cuda"
    assert_same(matrix.toarray(), 2 * np.eye(3) + np.eye(3, k=1))


def test_a_solver_follows_the_sources_that_it_copied_to_the_gpu(device):
    source, b = convection(12, diagonal=4).tocsr(), dense(12)
    on_gpu, full = gpu.Sparse(source), source.toarray()
    solvers = [slant.TGmres(each, device=device) for each in (source, on_gpu, full)]
    for _ in range(2):
        for solver in solvers:
            x, _ = solver.solve(gpu.Array(b))
            np.testing.assert_allclose(source @ x.to_numpy(), b, atol=1e-9)
        source.data += dense(source.nnz) / 3
        on_gpu.data, full[:] = gpu.Array(source.data), source.toarray()


def test_views_factors_and_pickles_stay_on_the_gpu(device):
    source, x = sparse((9, 7), "complex64"), dense(7, "complex64")
    matrix = slant.Matrix(source * np.float32(1e-30), device=device)
    view = matrix.T.H
    matrix /= 1e-39
    product = view.dot(gpu.Array(x), alpha=1e-42).to_numpy()
    np.testing.assert_allclose(product, 1e-33 * (source.conj() @ x), rtol=1e-5)
    assert_same(matrix * gpu.Array(np.float32(1e-9)), source)
    assert matrix.copy().device == device
    loaded = pickle.loads(pickle.dumps(matrix))
    assert loaded.device == slant.Device.cuda()
    np.testing.assert_array_equal(loaded.toarray(), matrix.toarray())


@pytest.mark.parametrize(
    ("x", "out", "error", "message"),
    [
        (lambda: dense(7), None, ValueError, "on the host"),
        (lambda: None, None, TypeError, "NoneType"),
        (lambda: gpu.Array(dense(7), gpu=1), None, ValueError, "cuda:1"),
        (lambda: gpu.Array(dense(8)), None, ValueError, "shape"),
        (lambda: gpu.Array(dense(7), strides=[2]), None, ValueError, "not contiguous"),
        (lambda: gpu.Array(dense(7), offset=4), None, ValueError, "not aligned"),
        (lambda: gpu.Array(dense(7, "float32")), None, TypeError, "float32"),
        (lambda: gpu.Array(np.arange(7)), None, TypeError, "int64"),
        (None, lambda: dense(9), ValueError, "on the host"),
        (None, lambda: gpu.Array(dense(9), flags=gpu.READ_ONLY), ValueError, "read-only"),
        (None, lambda: gpu.Array(dense(9), flags=gpu.IS_COPIED), ValueError, "a copy"),
        (None, lambda: gpu.Array(dense(9), strides=[-1]), ValueError, "not contiguous"),
        (None, lambda: gpu.Array(dense(9, "complex128")), TypeError, "complex128"),
    ],
)
def test_bad_arrays_are_refused(x, out, error, message):
    matrix = slant.Matrix(S, device=slant.Device.cuda())
    with pytest.raises(error, match=message):
        matrix.dot(x() if x else gpu.Array(dense(7)), out() if out else None)
    assert_same((matrix @ gpu.Array(dense(7))).to_numpy(), S @ dense(7))


def test_a_cpu_matrix_refuses_a_gpu_array():
    with pytest.raises(ValueError, match="cuda:0"):
        slant.Matrix(S) @ gpu.Array(dense(7))


def test_too_large_a_result_is_a_memory_error(device):
    tall = slant.Matrix.from_coo([], [], [], (2**14, 0), device=device)
    with pytest.raises(MemoryError):
        tall @ slant.to_device(np.zeros((0, 2**30)), device)


def test_one_call_solves_where_its_arrays_are():
    source, b = convection(12, diagonal=4).tocsr(), dense(12)
    for each in source, gpu.Sparse(source):
        x, _ = slant.solve(each, gpu.Array(b), gpu.Array(b))
        np.testing.assert_allclose(source @ x.to_numpy(), b, atol=1e-9)
    with pytest.raises(slant.ConvergenceError) as caught:
        slant.solve(source, gpu.Array(b), precond="none", max_iterations=2)
    loaded = pickle.loads(pickle.dumps(caught.value))
    np.testing.assert_array_equal(loaded.x, caught.value.x.to_numpy())


def test_solves(device):
    source, b = convection(30, diagonal=4).tocsr(), dense(30)
    matrix = slant.Matrix(source, device=device)
    expected = np.linalg.solve(source.toarray(), b)

    class Wrapped:
        shape, dtype, matvec = matrix.shape, matrix.dtype, matrix.matvec

    for x, info in [
        slant.gmres(matrix, gpu.Array(b), np.ones(30), rtol=0, atol=1e-10),
        slant.gmres(gpu.Sparse(source), gpu.Array(b), rtol=1e-11),
        slant.gmres(Wrapped(), gpu.Array(b), rtol=1e-11, M=slant.jacobi(matrix)),
    ]:
        assert info == 0
        np.testing.assert_allclose(gpu.Imported(x).get(), expected, atol=1e-9)
    with pytest.raises(ValueError, match="on the host"):
        slant.gmres(matrix, b)

    solver = slant.TGmres(slant.shifted(matrix + matrix.T, 1, 0.1j), precond="none")
    x = gpu.Array(b.astype(complex))
    assert solver.solve(x, out=x)[1].short_recurrence
    device.synchronize()
    np.testing.assert_allclose(x.get() + 0.1j * ((source + source.T) @ x.get()), b, atol=1e-9)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_vector_algebra(device, dtype):
    u, v = dense(37, dtype), dense(37, dtype, seed=1)
    x, y = slant.to_device(u, device), gpu.Array(v)
    assert slant.dot(x, y) == pytest.approx(np.vdot(u, v), rel=1e-5)
    assert slant.norm(y) == pytest.approx(np.linalg.norm(v), rel=1e-5)
    assert slant.axpby(2, x, -1, y, device=device) is y
    device.synchronize()
    assert_same(y.get(), 2 * u - v)
    with pytest.raises(ValueError, match="on the host"):
        slant.dot(x, v)


def test_a_time_loop_stays_on_the_device_and_allocates_nothing(device):
    source, start = poisson(6, 5).toarray(), dense(30, "complex128")
    h = slant.Matrix(source, device=device, varying_diagonals=[0])
    solver = slant.TGmres(slant.shifted(h, 1, 0.1j))
    psi, diagonal = slant.to_device(start, device), slant.to_device(4 + dense(30), device)
    system = np.eye(30) + 0.1j * (source + np.diag(dense(30)))
    expected = start
    for step in range(3):
        if step == 1:
            ballast = slant.to_device(
                np.zeros(device.memory_use()[1]), device
            )  # Use is at its peak.
            before = device.memory_use()
        h.update_diagonal(diagonal)
        assert solver.solve(psi, out=psi, alpha=2, beta=-1)[1].converged
        expected = 2 * np.linalg.solve(system, expected) - expected
    assert ballast.device.memory_use() == before
    np.testing.assert_allclose(psi.to_numpy(), expected, atol=1e-9)


@pytest.mark.parametrize("make", [slant.jacobi, slant.chebyshev, slant.fft_inverse])
def test_preconditioners_and_promotion_follow_updates_from_the_device(make):
    device, source, b = slant.Device.cuda(), poisson(6, 5, dtype="float32"), dense(30)
    matrix = slant.Matrix(source, device=device)
    solver = slant.TGmres(matrix, M=make(matrix))
    for diagonal in 4, 7:
        matrix.update_diagonal(gpu.Array(np.full(30, diagonal, "float32")))
        x, _ = solver.solve(gpu.Array(b))
        source.setdiag(diagonal)
        np.testing.assert_allclose(source @ x.to_numpy(), b, atol=1e-9)


def test_a_kgs_run_agrees_with_the_cpus():
    options = kgs.Options((16, 12))
    x, y = kgs.coordinates(options)
    psi = np.exp(-(x**2 + y**2) / 9 + 0.3j * x)
    on_cpu, on_gpu = (kgs.Simulation(options, psi=p, potential=x) for p in (psi, gpu.Array(psi)))
    assert (on_cpu.device.kind, on_gpu.device.kind) == ("cpu", "cuda")
    on_cpu.run(2)
    on_gpu.run(2)
    fields = on_gpu.device_fields()
    np.testing.assert_allclose(on_gpu.fields().phi, on_cpu.fields().phi, atol=1e-9)
    on_gpu.step()
    np.testing.assert_allclose(gpu.Imported(fields.psi).get(), on_cpu.fields().psi, atol=1e-9)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_kgs_drive_may_work_on_a_stream_of_its_own(device, in_place):
    options = kgs.Options((16,), dt=0.05, order=2)
    (x,) = kgs.coordinates(options)

    def drive(t, out):
        values = gpu.Array(t * x)
        if not in_place:
            return values
        target = gpu.Imported(out, stream=values.stream).pointer
        return gpu.call(
            "cudaMemcpyAsync", target, values.pointer, x.nbytes, gpu.BY_POINTERS, values.stream.ptr
        )

    loss = np.full(16, -0.5j)
    on_cpu = kgs.Simulation(options, potential=loss, drive=lambda t, _: t * x)
    on_gpu = kgs.Simulation(options, potential=gpu.Array(loss), drive=drive, device=device)
    on_cpu.run(2)
    on_gpu.run(2)
    np.testing.assert_allclose(on_gpu.fields().psi, on_cpu.fields().psi, atol=1e-9)


# Its bytes fill no whole number of words.
CELLS = flow.initial_state((5, 35), obstacle="plate", seed=1)


@pytest.mark.parametrize("rule", ["fhp3", {9: [9, 18, 36]}])
def test_a_flow_step_gives_the_cpus_bits_where_the_state_was(device, rule):
    run = {"rule": rule, "scene": "pipe", "seed": 1}
    expected = flow.step(CELLS, 3, start=0, **run)
    given = gpu.Array(CELLS, offset=1, flags=gpu.READ_ONLY)
    first = flow.step(given, start=0, device=device, **run)
    last = flow.step(first, 2, start=1, **run)
    assert (last.device, given.asked_streams) == (device, [device.stream or 1])
    from_host = flow.step(CELLS, 3, start=0, device=device, **run)
    assert isinstance(from_host, np.ndarray)
    for found in gpu.Imported(last, copy=True).get(), last.to_numpy(), from_host:
        np.testing.assert_array_equal(found, expected, strict=True)
    np.testing.assert_array_equal(given.get(), CELLS.ravel())


def test_a_state_on_the_gpu_remembers_its_conditions(device):
    box = {"scene": "box", "rule": "fhp1", "seed": 1}
    state = flow.initial_state((4, 35), device=device, **box)
    expected = flow.step(flow.initial_state((4, 35), **box), 3, start=0, **box)
    np.testing.assert_array_equal(flow.step(state, 3, seed=1, start=0).to_numpy(), expected)
    np.testing.assert_array_equal(flow.step(state.to_numpy(), 3, seed=1, start=0), expected)
    with pytest.raises(TypeError, match="name its scene"):
        flow.step(gpu.Array(expected))


def test_a_lattice_and_its_average_agree_with_the_cpus(device):
    mask = CELLS % 8 == 1
    on_cpu = flow.Lattice(CELLS.shape, mask=mask, seed=2)
    on_cpu.advance(2)
    expected = flow.fields(on_cpu.state(), 4)
    for given in mask, gpu.Array(mask), slant.to_device(mask, device):
        on_gpu = flow.Lattice(CELLS.shape, mask=given, seed=2, device=device)
        on_gpu.advance(2)
        np.testing.assert_array_equal(gpu.Imported(on_gpu.device_state()).get(), on_cpu.state())
    assert on_gpu.totals() == on_cpu.totals()
    average = flow.Average(on_gpu, 4)
    average.sample()
    np.testing.assert_allclose(average.fields().density, expected.density)
    velocity = flow.fields(gpu.Array(on_cpu.state()), 4).velocity
    np.testing.assert_allclose(gpu.Imported(velocity).get(), expected.velocity)


def test_a_bad_state_on_the_gpu_is_refused():
    with pytest.raises(TypeError, match="int32"):
        flow.step(gpu.Array(CELLS.astype("int32")))
    with pytest.raises(ValueError, match="memory order"):
        flow.step(gpu.Array(CELLS.T), scene="pipe")
    with pytest.raises(ValueError, match="cuda:0"):
        flow.step(gpu.Array(CELLS), device=slant.Device.cpu())

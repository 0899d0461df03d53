import copy
import gc
import inspect
import pickle
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from samples import TYPES, assert_same, convection, dense

import slant

S = convection(60).tocsr()
B = dense(60)


def residual(matrix, x, b=B):
    return np.linalg.norm(b - matrix @ x) / np.linalg.norm(b)


def test_gmres_has_scipys_signature():
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    assert described(slant.gmres) == described(spla.gmres)


@pytest.mark.parametrize("wrap", [slant.Matrix, sp.coo_matrix, spla.aslinearoperator, "dense"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rtol": 1e-11},
        {"rtol": 0, "atol": 1e-3},
        {"rtol": 1e-2, "atol": 1e-9},
        {"restart": 3, "maxiter": 4},
        {"restart": 5000, "maxiter": 1},
        {"x0": np.ones((60, 1)), "restart": 7},
        {"x0": "Mb", "maxiter": 1},
    ],
)
def test_gmres_gives_scipys_iterates(wrap, options):
    ours, theirs = [], []
    given = S.toarray() if wrap == "dense" else wrap(S)
    x, info = slant.gmres(given, B, callback=ours.append, callback_type="pr_norm", **options)
    y, expected = spla.gmres(S, B, callback=theirs.append, callback_type="pr_norm", **options)
    assert info == expected
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)
    np.testing.assert_allclose(x, y, atol=1e-10, strict=True)


@pytest.mark.parametrize("maxiter", [3, None])
@pytest.mark.parametrize("kind", ["x", "legacy"])
def test_callback_types_count_as_scipys_do(kind, maxiter):
    def run(solver):
        seen = []
        options = {"restart": 5, "maxiter": maxiter, "callback_type": kind}
        _, info = solver(S, B, callback=lambda value: seen.append(np.copy(value)), **options)
        return np.array(seen), info

    (ours, info), (theirs, expected) = run(slant.gmres), run(spla.gmres)
    assert info == expected
    np.testing.assert_allclose(ours, theirs, atol=1e-10, strict=True)


def test_a_callback_without_a_type_gives_scipys_warning():
    with pytest.warns(DeprecationWarning) as caught:
        assert slant.gmres(S, B, maxiter=2, callback=lambda _: None)[1] == 2
        spla.gmres(S, B, maxiter=2, callback=lambda _: None)
    ours, theirs = caught
    assert (str(ours.message), ours.filename) == (str(theirs.message), __file__)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_callback_gets_the_scalar_that_scipys_does(dtype):
    seen = []
    for solver in slant.gmres, spla.gmres:
        options = {"restart": 1, "maxiter": 1, "callback_type": "pr_norm"}
        solver(S.astype(dtype), B.astype(dtype), callback=seen.append, **options)
    ours, theirs = map(type, seen)
    assert ours is theirs


@pytest.mark.parametrize("dtype", [None, S.dtype])
def test_a_jacobian_free_operator_never_gets_a_zero_vector(dtype):
    class Jacobian:
        shape = S.shape

        def matvec(self, v):
            step = 1 / float(np.linalg.norm(v))
            return S @ (step * v) / step

    Jacobian.dtype = dtype
    assert residual(S, slant.gmres(Jacobian(), B, rtol=1e-10)[0]) <= 1e-10
    assert residual(S, slant.gmres(Jacobian(), B, 0 * B, rtol=1e-10)[0]) <= 1e-10
    assert residual(S, slant.TGmres(Jacobian()).solve(B)[0]) <= 1e-10
    assert not slant.TGmres(Jacobian()).solve(0 * B)[0].any()


@pytest.mark.parametrize("vectors", [*TYPES, "int32"])
@pytest.mark.parametrize("values", TYPES)
def test_gmres_promotes_as_scipy_does(values, vectors):
    source = convection(30, values, diagonal=4)
    b = np.arange(30).astype(vectors).reshape(30, 1)
    x, info = slant.gmres(slant.Matrix(source), b)
    assert info == 0
    np.testing.assert_allclose(x, spla.gmres(source, b)[0], atol=1e-3, strict=True)


@pytest.mark.parametrize("b", [B, dense(60, "complex128")])
def test_every_kind_of_preconditioner_saves_iterations(b):
    source = (sp.diags_array(np.geomspace(1, 1e3, 60)) @ S).tocsr()
    matrix, inverse = slant.Matrix(source), sp.diags_array(1 / source.diagonal())
    lu = spla.splu(source.astype(b.dtype).tocsc())

    def iterations(preconditioner):
        seen = []
        x, info = slant.gmres(
            matrix, b, M=preconditioner, restart=60, callback=seen.append, callback_type="pr_norm"
        )
        assert info == 0
        assert residual(source, x, b) <= 1e-5
        return len(seen)

    plain = iterations(None)
    for each in [inverse, inverse.toarray(), slant.Matrix(inverse), slant.jacobi(matrix)]:
        assert iterations(each) < plain
    assert iterations(slant.jacobi(matrix, 60)) == 1
    assert iterations(spla.LinearOperator(source.shape, lu.solve, dtype=b.dtype)) == 1


def test_operators_match_their_matrices():
    source, x = convection(60, "complex128"), dense(60, "complex128")
    matrix = slant.Matrix(source)
    assert_same(slant.shifted(matrix, 2, 1j) @ x, 2 * x + 1j * (source @ x))
    assert_same(slant.shifted(matrix.H, 2, 1j) @ x, 2 * x + 1j * (source.conj().T @ x))
    assert_same(slant.jacobi(matrix.T, 60) @ (source.T @ x), x)
    assert residual(source.T, slant.gmres(matrix.T, B)[0]) <= 1e-5
    assert residual(source, spla.gmres(matrix, B, M=slant.jacobi(matrix, 4))[0]) <= 1e-5


def test_gmres_on_degenerate_systems():
    guess = np.ones(60)
    x, info = slant.gmres(S, np.zeros(60), guess, atol=1e-3)
    assert (info, x.any(), guess.all()) == (0, False, True)
    assert slant.gmres(sp.csr_array((0, 0)), np.zeros(0))[1] == 0
    assert slant.gmres(sp.csr_array((60, 60)), B, maxiter=7)[1] == 7
    assert slant.gmres(S, B * np.nan, atol=1, maxiter=7)[1] == 7
    assert slant.gmres(S, B, maxiter=10**12)[1] == 0


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"A": None}, TypeError, "NoneType"),
        ({"A": S[:5]}, ValueError, "square"),
        ({"b": None}, TypeError, "NoneType"),
        ({"b": B[:5]}, ValueError, "shape"),
        ({"x0": B[:5]}, ValueError, "shape"),
        ({"x0": "zero"}, ValueError, "Mb"),
        ({"M": sp.eye_array(5)}, ValueError, "shape"),
        ({"atol": -1}, ValueError, "atol"),
        ({"atol": None}, ValueError, "atol"),
        ({"restart": 0}, ValueError, "restart"),
        ({"maxiter": 0}, ValueError, "maxiter"),
        ({"callback_type": "residual"}, ValueError, "callback_type"),
        ({"A": spla.LinearOperator(S.shape, lambda x: 1j * x, dtype=float)}, TypeError, "complex"),
    ],
)
def test_gmres_refuses_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        slant.gmres(**{"A": S, "b": B} | arguments)


class Planted(Exception):
    pass


def fail(*_):
    raise Planted


def test_exceptions_come_out_of_solves():
    matrix = slant.Matrix(S)
    with pytest.raises(Planted):
        slant.gmres(matrix, B, callback=fail, callback_type="pr_norm")
    with pytest.raises(Planted):
        slant.gmres(matrix, B, M=spla.LinearOperator(S.shape, fail, dtype=float))
    failures = [fail]
    solver = slant.TGmres(matrix, callback=lambda *_: failures and failures.pop()())
    with pytest.raises(Planted):
        solver.solve(B)
    assert residual(S, solver.solve(B)[0]) <= 1e-10


def test_a_callback_may_use_the_matrix_but_not_its_own_solver():
    matrix = slant.Matrix(S)

    def use_both(iteration, _residual):
        assert_same(matrix @ B, S @ B)
        assert slant.gmres(matrix, B)[1] == 0
        with pytest.raises(RuntimeError, match="middle of a solve"):
            solver.solve(B)
        with pytest.raises(RuntimeError, match="middle of a solve"):
            solver.solve(1j * B)
        if iteration == 3:
            raise StopIteration

    solver = slant.TGmres(matrix, callback=use_both)
    _, report = solver.solve(B)
    assert (report.reason, report.iterations, report.converged) == ("cancelled", 3, False)


def test_tgmres_follows_crank_nicolson():
    size, dt = 200, 0.01
    grid = np.linspace(-8, 8, size)
    free = 70 * sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(size, size))
    h = slant.Matrix(free, varying_diagonals=[0])
    solver = slant.TGmres(
        slant.shifted(h, 1, 0.5j * dt, hermitian=True), precond="none", rtol=1e-12
    )
    psi = expected = np.exp(-(grid**2) + 1j * grid)
    reports = []
    for step in range(20):
        potential = grid**2 * (1 + step * dt)
        h.update_diagonal(140 + potential)
        u, report = solver.solve(psi)
        psi = 2 * u - psi
        reports.append(report)
        system = sp.eye_array(size) + 0.5j * dt * (free + sp.diags_array(potential))
        expected = 2 * spla.spsolve(system.tocsc(), expected) - expected
    np.testing.assert_allclose(psi, expected, atol=1e-9)
    assert all(report.converged and report.short_recurrence for report in reports)
    assert reports[0].extrapolation_order == 0 < reports[7].extrapolation_order


def test_tgmres_guesses_outputs_and_operators():
    solver = slant.TGmres(S, history=0)
    x, first = solver.solve(B)
    assert solver.solve(B)[1].iterations == 0
    assert solver.solve(B, np.zeros(60))[1] == first
    solver.reset()
    in_place = B.copy()
    assert solver.solve(in_place, out=in_place) == (in_place, first)
    np.testing.assert_array_equal(in_place, x)
    solver.set_operator(spla.aslinearoperator(S.T))
    gc.collect()
    assert residual(S.T, solver.solve(B)[0]) <= 1e-10
    assert solver.solve(B, B * np.nan)[1].reason == "not_finite"
    assert solver.solve(B)[1].converged


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: slant.TGmres(S, dtype="float32"), TypeError, "float32"),
        (lambda: slant.TGmres(S, history=99), ValueError, "99"),
        (lambda: slant.TGmres(S).solve(1j * B, out=B.copy()), TypeError, "complex128"),
        (lambda: slant.TGmres(S).solve(B, 1j * B), TypeError, "complex128"),
        (lambda: slant.TGmres(S).solve(B, beta=1), ValueError, "beta"),
        (lambda: slant.TGmres(S, method="qmr"), ValueError, "gmres, cg, minres"),
        (lambda: slant.TGmres(S, method="cg"), ValueError, "Hermitian"),
        (lambda: slant.TGmres(S, precond="sor"), ValueError, "jacobi, block-jacobi"),
        (lambda: slant.TGmres(S, precond="jacobi", M=S), ValueError, "leave one out"),
        (lambda: slant.TGmres(spla.aslinearoperator(S), precond="jacobi"), ValueError, "function"),
        (lambda: slant.TGmres(S).set_preconditioner(sp.eye_array(5)), ValueError, "5"),
        (lambda: slant.chebyshev(S), TypeError, "slant.Matrix"),
        (lambda: slant.chebyshev(slant.Matrix(S)), ValueError, "Hermitian"),
        (lambda: slant.chebyshev(slant.Matrix(S + S.T), 1), ValueError, "degree"),
        (lambda: slant.fft_inverse(slant.Matrix(S)), ValueError, "FFT"),
        (lambda: slant.TGmres(S).solve(B, out=np.zeros(120)[::2]), ValueError, "contiguous"),
        (lambda: slant.TGmres(S).set_operator(sp.eye_array(5)), ValueError, "5"),
        (lambda: slant.shifted(S, 1), TypeError, "slant.Matrix"),
        (lambda: slant.jacobi(slant.Matrix(0 * S)), ValueError, "singular|zero"),
    ],
)
def test_tgmres_and_operators_refuse_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_solver_that_its_operator_refers_to_is_collected():
    class Model:
        shape, dtype = S.shape, S.dtype

        def __init__(self):
            self.solver = slant.TGmres(self)

        def matvec(self, x):
            return S @ x

    model = Model()
    assert residual(S, model.solver.solve(B)[0]) <= 1e-10
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


def test_a_complex_factor_of_any_class_keeps_its_imaginary_part():
    matrix = slant.Matrix(S)
    for factor in [2j, np.complex64(2j), np.array(2j)]:
        assert_same(matrix.dot(B, alpha=factor), 2j * (S @ B))
        assert_same(slant.shifted(matrix, factor) @ B, 2j * B + S @ B)
    with pytest.raises(TypeError, match="complex"):
        slant.shifted(matrix, "2j") @ B
    assert np.isnan((matrix / np.nan).to_scipy().data).all()


def test_scipys_block_methods_take_operators():
    source = (S + S.T).tocsr()
    matrix, block = slant.Matrix(source), dense((60, 2))
    assert_same(slant.shifted(matrix, 2) @ block, 2 * block + source @ block)
    options = {"M": slant.jacobi(matrix, 60), "largest": False, "maxiter": 200}
    lowest = spla.lobpcg(matrix, block, **options)[0]
    np.testing.assert_allclose(lowest, np.linalg.eigvalsh(source.toarray())[:2])
    flowed = spla.expm_multiply(spla.aslinearoperator(matrix), B, traceA=source.trace())
    np.testing.assert_allclose(flowed, spla.expm_multiply(source, B))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_copy_that_would_share_state_is_refused(duplicate):
    simulation = slant.kgs.Simulation(slant.kgs.Options((8, 8)))
    for each in [slant.TGmres(S), simulation]:
        with pytest.raises(TypeError, match="not pickled or copied"):
            duplicate(each)


def test_limits_may_exceed_32_bits():
    assert slant.TGmres(S, max_iterations=10**12).solve(B)[1].converged
    assert slant.gmres(S, B, restart=10**12, maxiter=10**30)[1] == 0


def test_atol_and_vectors_of_every_layout():
    unaligned = np.zeros(8 * 60 + 1, "uint8")[1:].view("float64")
    unaligned[:] = B
    native = np.dtype("float64").newbyteorder().newbyteorder()  # It names its order, as "<f8".
    expected = slant.gmres(S, B, B, rtol=0, atol=1e-3)[0]
    for b in [unaligned, B.astype(">f8"), B.view(native), np.repeat(B, 2)[::2], B[:, None]]:
        np.testing.assert_array_equal(slant.gmres(S, b, b, rtol=0, atol=1e-3)[0], expected)
    assert slant.gmres(sp.csr_array((0, 0)), np.zeros(0), atol=1)[1] == 0

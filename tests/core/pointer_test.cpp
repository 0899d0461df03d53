// A view may be wrong about where its memory is.
#include "core/cuda_objects.hpp"
#include "simulator/control.hpp"
#include "support/checks.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

class Pointers : public DeviceTest<> {
protected:
  static constexpr Index size = 42;

  template <class T>
  VectorView<T> said_to_be_on_gpu(std::vector<T>& elements) const {
    return {device, elements.data(), std::ssize(elements)};
  }

  void TearDown() override {
    if (IsSkipped() || HasFatalFailure()) return;
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }

  const Csr csr = real64.matrix(hermitian(size, 30));
  CsrMatrix<double> arrays = narrow<double>(csr);
  std::vector<double> host = std::vector<double>(size, 1.0);
};

TEST_P(Pointers, HostMemoryIsRefusedInVectors) {
  const VectorView<double> wrong = said_to_be_on_gpu(host);
  Vector<double> right(device, size, 1.0);
  Matrix<double> a(device, arrays);
  EXPECT_REFUSED(a.multiply(wrong, right), "x is given as memory on cuda:0", "host pointer");
  EXPECT_REFUSED(a.multiply(Op::transpose, right, wrong), "y is given");
  EXPECT_REFUSED(a.update_diagonal(wrong), "the diagonal is given");
  EXPECT_REFUSED(a.update_values(said_to_be_on_gpu(arrays.values)), "values is given");
  EXPECT_REFUSED(LinearOperator<double>(a).apply(wrong, right), "x is given");
  EXPECT_REFUSED((void)Gmres<double>(a).solve(wrong, right), "b is given");
  EXPECT_REFUSED((void)Gmres<double>(a).solve(right, wrong), "x is given");
  EXPECT_REFUSED((void)TGmres<double>(a).solve(wrong, right), "b is given");
  EXPECT_REFUSED((void)TGmres<double>(a).solve(right, wrong), "x is given");
  EXPECT_REFUSED((void)TGmres<double>(a).advance(right, wrong), "the guess is given");
  EXPECT_REFUSED(fill(device, wrong, 1), "the vector is given");
  EXPECT_REFUSED(copy<double>(device, wrong, right), "source is given");
  EXPECT_REFUSED(copy<double>(device, right, wrong), "target is given");
  EXPECT_TRUE(same(widen(a.to_csr()), csr));
}

TEST_P(Pointers, HostMemoryIsRefusedInMatrices) {
  EventStream<double> stream(device, arrays);
  const IndexView offsets(device, arrays.row_offsets.data(), size + 1);
  const IndexView columns(device, arrays.columns.data(), stream.nnz());
  const VectorView<double> values = said_to_be_on_gpu(arrays.values);
  const CsrView<double> right = stream;

  const auto expect_refused = [&](const CsrView<double>& wrong, const std::string& words) {
    EXPECT_REFUSED(Matrix<double>(device, wrong), words);
    EXPECT_REFUSED(EventStream<double>(device, wrong), words);
    EXPECT_REFUSED(EventStream<double>::borrow(device, wrong), words);
  };
  expect_refused({size, size, offsets, right.columns, right.values}, "row_offsets is given");
  expect_refused({size, size, right.row_offsets, columns, right.values}, "columns is given");
  expect_refused({size, size, right.row_offsets, right.columns, values}, "values is given");

  const auto expect_coo_refused = [&](const CooView<double>& wrong, const std::string& words) {
    EXPECT_REFUSED(Matrix<double>::from_coo(device, wrong), words);
    EXPECT_REFUSED(EventStream<double>::from_coo(device, wrong), words);
  };
  expect_coo_refused({size, size, columns, right.columns, right.values}, "row_indices is given");
  expect_coo_refused({size, size, right.columns, columns, right.values}, "columns is given");
  expect_coo_refused({size, size, right.columns, right.columns, values}, "values is given");

  MarkedEvents<double> marked = stream.to_marked();
  const VectorView<std::int32_t> positions = said_to_be_on_gpu(marked.positions);
  const VectorView<double> marked_values = said_to_be_on_gpu(marked.values);
  EXPECT_REFUSED(stream.update_values(values), "values is given");
  EXPECT_REFUSED(stream.to_marked(positions, marked_values), "positions is given");
  EXPECT_REFUSED(EventStream<double>::from_marked(device, size, positions, marked.values),
                 "positions is given");
  EXPECT_REFUSED(EventStream<double>::from_marked(device, size, marked.positions, marked_values),
                 "values is given");
}

TEST_P(Pointers, HostMemoryIsRefusedInASimulationsInputs) {
  const kgs::Options options{.problem = kgs::Problem::custom, .grid = {6, 7}};
  Values psi(size);
  const VectorView<double> wrong = said_to_be_on_gpu(host);
  EXPECT_REFUSED(kgs::Simulation(device, options, {.psi = said_to_be_on_gpu(psi)}), "psi is given");
  EXPECT_REFUSED(kgs::Simulation(device, options, {.phi = wrong}), "phi is given");
  EXPECT_REFUSED(kgs::Simulation(device, options, {.phi_t = wrong}), "phi_t is given");
  EXPECT_REFUSED(kgs::Simulation(device, options, {.potential = wrong}), "potential is given");
}

TEST_P(Pointers, DeviceMemoryIsRefusedAsTheHosts) {
  Vector<double> on_gpu(device, size);
  const VectorView<double> wrong(Location{}, on_gpu.data(), size);
  const std::string words = "is given as host memory";
  EXPECT_REFUSED(Vector<double>(device, wrong), words, "on cuda:0");
  EXPECT_REFUSED(Matrix<double>(device, arrays).update_diagonal(wrong), words);
  EXPECT_REFUSED(kgs::Simulation(device, {.grid = {6, 7}}, {.potential = wrong}), words);
}

TEST_P(Pointers, PinnedAndManagedMemoryServeOnEitherSide) {
  void* pinned = nullptr;
  void* managed = nullptr;
  ASSERT_EQ(cudaMallocHost(&pinned, size * sizeof(double)), cudaSuccess);
  ASSERT_EQ(cudaMallocManaged(&managed, size * sizeof(double), cudaMemAttachGlobal), cudaSuccess);
  const std::span x(static_cast<double*>(pinned), size), y(static_cast<double*>(managed), size);
  std::ranges::fill(x, 1.0);
  const Matrix<double> a(device, arrays);
  a.multiply({device, x.data(), size}, {device, y.data(), size});
  copy<double>(device, VectorView<double>(y), x);
  EXPECT_TRUE(same(Values(x.begin(), x.end()), product(csr, widen(host))));
  EXPECT_EQ(cudaFree(managed), cudaSuccess);
  EXPECT_EQ(cudaFreeHost(pinned), cudaSuccess);
}

INSTANTIATE_CASES(Core, Pointers, only_gpu);

class PointerQueries : public SimulatedGpuTest {
protected:
  static std::uint64_t made_by(const std::function<void()>& action) {
    simulator::reset_counters();
    action();
    return simulator::counters().pointer_queries;
  }
};

TEST_P(PointerQueries, AreOneForEachOfTheCallersVectors) {
  const Matrix<double> a(device, narrow<double>(hermitian(100, 30)));
  const Vector<double> b(device, 100, 1.0);
  Vector<double> x(device, 100);
  Gmres<double> gmres(a, {.restart = 3, .preconditioner = block_jacobi<double>(a, 1)});
  EXPECT_EQ(made_by([&] { a.multiply(b, x); }), 2U);
  EXPECT_EQ(made_by([&] { (void)gmres.solve(b, x); }), 2U);
}

TEST_P(PointerQueries, AreThoseOfNinePublicOperandsInATimeStep) {
  for (const kgs::Options& options : {kgs::Options{.grid = {6, 7}},
                                      {.grid = {6, 7},
                                       .solver = kgs::Solver::gmres,
                                       .format = Format::csr,
                                       .preconditioner = kgs::Preconditioner::chebyshev}}) {
    kgs::Simulation simulation(device, options);
    EXPECT_EQ(made_by([&] { simulation.step(); }), 9U);
  }
}

INSTANTIATE_CASES(Simulated, PointerQueries, only_gpu);

}  // namespace
}  // namespace slant::test

#include "matrices/generated.hpp"

#include <algorithm>

#include "kgs/laplacian.hpp"

namespace slant::bench {
namespace {

constexpr std::uint64_t value_seed = 1;
constexpr std::uint64_t constant_seed = 7;

/// Sets `columns` to those of a row that are inside the matrix, sorted and unique.
void read_row(const Rows& rows, Index row, std::vector<Index>& columns) {
  columns.clear();
  rows.append(row, columns);
  std::erase_if(columns, [&](Index column) { return column < 0 || column >= rows.cols; });
  if (std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end()) return;
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
}

Pattern build_pattern(const Rows& rows) {
  constexpr Index chunk_rows = 2048;
  const Index chunk_count = (rows.count + chunk_rows - 1) / chunk_rows;
  std::vector<std::vector<int>> chunks(static_cast<std::size_t>(chunk_count));
  Array<int> row_offsets(Device::cpu(), narrow(rows.count) + Index{1});
  int* offsets = row_offsets.data();
#pragma omp parallel
  {
    std::vector<Index> columns;
    std::vector<int> gathered;
#pragma omp for schedule(dynamic)
    for (Index chunk = 0; chunk < chunk_count; ++chunk) {
      gathered.clear();
      const Index last = std::min((chunk + 1) * chunk_rows, rows.count);
      for (Index row = chunk * chunk_rows; row < last; ++row) {
        read_row(rows, row, columns);
        offsets[row + 1] = static_cast<int>(columns.size());
        gathered.insert(gathered.end(), columns.begin(), columns.end());
      }
      chunks[static_cast<std::size_t>(chunk)] = gathered;
    }
  }

  accumulate_lengths(row_offsets);
  Array<int> columns(Device::cpu(), offsets[rows.count]);
#pragma omp parallel for
  for (Index chunk = 0; chunk < chunk_count; ++chunk) {
    std::ranges::copy(chunks[static_cast<std::size_t>(chunk)],
                      columns.data() + offsets[chunk * chunk_rows]);
  }
  return {std::move(row_offsets), std::move(columns), rows.cols};
}

}  // namespace

double mean_row_length(const Shape& shape) {
  constexpr Index samples = 4000;
  const Rows rows = shape(2'000'000);
  Dice dice(value_seed, 0);
  std::vector<Index> columns;
  Index entries = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    read_row(rows, dice.whole(0, rows.count - 1), columns);
    entries += std::ssize(columns);
  }
  return static_cast<double>(entries) / samples;
}

Index rows_for_bytes(const Shape& shape, std::size_t scalar_bytes, std::size_t bytes) {
  const double row_bytes = (mean_row_length(shape) + 2) * static_cast<double>(scalar_bytes);
  return std::lround(static_cast<double>(bytes) / row_bytes);
}

Index smoke_rows(const Shape& shape) {
  return std::min<Index>(1300, rows_for_bytes(shape, 1, 16'000));
}

template <Scalar T>
Array<T> random_array(Index size, std::uint64_t seed) {
  using Real = RealOf<T>;
  Array<T> array(Device::cpu(), size);
  auto* parts = reinterpret_cast<Real*>(array.data());
  const auto count = static_cast<Index>(array.bytes() / sizeof(Real));
#pragma omp parallel for
  for (Index i = 0; i < count; ++i) parts[i] = static_cast<Real>(2 * random_share(seed, i) - 1);
  return array;
}

template <Scalar T>
Csr<T> random_matrix(const Shape& shape, Index rows, std::uint64_t variant) {
  const auto pattern = std::make_shared<Pattern>(build_pattern(shape(rows)));
  return {pattern, random_array<T>(pattern->columns.size(), varied(value_seed, variant))};
}

void make_diagonals_constant(Csr<double>& a, double share) {
  const Index rows = a.rows();
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) {
    for (int entry = a.row_offsets()[row]; entry < a.row_offsets()[row + 1]; ++entry) {
      const double draw = random_share(constant_seed, a.columns()[entry] - row);
      if (draw < share) a.values.data()[entry] = 1 + draw;
    }
  }
}

Csr<double> kgs_operator(int dimensions, Index rows) {
  const kgs::Options options{
      .grid = std::vector<Index>(static_cast<std::size_t>(dimensions), grid_side(dimensions, rows)),
      .order = 2};
  const kgs::Coefficients& coefficients = options.coefficients;
  const std::vector<double> phi = kgs::initial_fields(options).phi;
  Csr<double> h = narrow_laplacian(Device::cpu(), options);
  const Index points = h.rows();
#pragma omp parallel for
  for (Index row = 0; row < points; ++row) {
    for (int entry = h.row_offsets()[row]; entry < h.row_offsets()[row + 1]; ++entry) {
      double& value = h.values.data()[entry];
      value *= coefficients.a;
      if (h.columns()[entry] == row) value += coefficients.g * phi[static_cast<std::size_t>(row)];
    }
  }
  return h;
}

#define SLANT_INSTANTIATE(T)                            \
  template Array<T> random_array(Index, std::uint64_t); \
  template Csr<T> random_matrix(const Shape&, Index, std::uint64_t)
SLANT_INSTANTIATE(float);
SLANT_INSTANTIATE(double);
SLANT_INSTANTIATE(std::complex<float>);
SLANT_INSTANTIATE(Complex);
#undef SLANT_INSTANTIATE

}  // namespace slant::bench

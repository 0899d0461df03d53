#include <fstream>

#include "support.hpp"

namespace capi_test {
namespace {

class Matrices : public OnDevice {};
ON_BOTH_DEVICES(Matrices);

TEST_P(Matrices, ComeFromEveryKindOfArray) {
  for (int choice = 0; choice < 32; ++choice) {
    SCOPED_TRACE(choice);
    const slant_scalar scalar = all_scalars[choice / 2 % 4];
    const slant_memory memory = (choice & 1) != 0 ? SLANT_ON_DEVICE : SLANT_ON_HOST;
    const slant_index_type offset_type = (choice & 2) != 0 ? SLANT_INT64 : SLANT_INT32;
    const slant_index_type index_type = (choice & 4) != 0 ? SLANT_INT64 : SLANT_INT32;
    const int base = choice / 8 % 2;
    slant_matrix_options options = matrix_options();
    options.defer_format = choice / 16;

    const Dense dense = banded(9, 7, scalar, choice);
    const Entries e(dense);
    Placed offsets(device, pack(e.offsets, offset_type, base), memory);
    Placed rows(device, pack(e.rows, index_type, base), memory);
    Placed columns(device, pack(e.columns, index_type, base), memory);
    Placed values(device, pack(e.values, scalar), memory);
    Matrix csr, coo;
    ASSERT_OK(slant_matrix_create_csr(device, 9, 7, e.count, offsets.data(), columns.data(),
                                      values.data(), offset_type, index_type, base, scalar, memory,
                                      &options, csr.out()));
    ASSERT_OK(slant_matrix_create_coo(device, 9, 7, e.count, rows.data(), columns.data(),
                                      values.data(), index_type, base, scalar, memory, &options,
                                      coo.out()));
    EXPECT_EQ(dense_of(csr), dense);
    EXPECT_EQ(info_of(coo).format == SLANT_FORMAT_NONE, options.defer_format != 0);

    Placed new_offsets(device, Bytes(offsets.bytes().size(), 1), memory);
    Placed new_columns(device, Bytes(columns.bytes().size(), 1), memory);
    Placed new_values(device, Bytes(values.bytes().size(), 1), memory);
    ASSERT_OK(slant_matrix_export_csr(coo, 9, e.count, new_offsets.data(), new_columns.data(),
                                      new_values.data(), offset_type, index_type, scalar, memory));
    EXPECT_EQ(new_offsets.bytes(), pack(e.offsets, offset_type));
    EXPECT_EQ(new_columns.bytes(), pack(e.columns, index_type));
    EXPECT_EQ(new_values.bytes(), values.bytes());
  }
}

TEST_P(Matrices, MultiplyVectorsOfTheirOwnTypeAndComplexOnes) {
  for (const slant_scalar own : all_scalars) {
    const Dense dense = banded(20, 17, own, 1);
    const Matrix a = make_matrix(device, dense, own);
    for (const slant_scalar scalar : {own, complex_of(own)}) {
      for (const slant_op op : {SLANT_OP_NONE, SLANT_OP_TRANSPOSE, SLANT_OP_CONJUGATE_TRANSPOSE}) {
        const Dense used = applied(op, dense);
        const Values x = whole_numbers(used[0].size(), scalar, 2);
        const Values y = whole_numbers(used.size(), scalar, 3);
        const double imag = is_complex(scalar) ? 1 : 0;
        Placed in(device, pack(x, scalar)), out(device, pack(y, scalar));
        ASSERT_OK(slant_spmv(a, op, scalar, slant_complex(2, imag), in.data(), std::ssize(x),
                             slant_complex(-1, 3 * imag), out.data(), std::ssize(y)));
        EXPECT_TRUE(near(unpack(out.bytes(), scalar),
                         combined({2, imag}, product(used, x), {-1, 3 * imag}, y)));
      }
    }
  }
}

TEST_P(Matrices, MultiplySeveralVectorsWithLeadingDimensions) {
  const Dense dense = banded(6, 5, SLANT_FLOAT, 1);
  const Matrix a = make_matrix(device, dense, SLANT_FLOAT);
  for (const slant_scalar scalar : {SLANT_FLOAT, SLANT_COMPLEX_FLOAT}) {
    // The second alpha is beyond a float, and X is small enough to bring the result back.
    for (const double alpha : {2.0, 0x1p130}) {
      const Values x = whole_numbers(24, scalar, 2);  // 6 rows of 3, each 4 apart.
      const Values y = whole_numbers(21, scalar, 3);  // 3 columns of 5, each 7 apart.
      Values expected = y;
      for (std::size_t v = 0; v < 3; ++v) {
        for (std::size_t row = 0; row < 5; ++row) {
          Complex& element = expected[v * 7 + row];
          element *= -3;
          for (std::size_t k = 0; k < 6; ++k) element += 0x1p10 * dense[k][row] * x[k * 4 + v];
        }
      }
      Placed in(device, pack(combined(0x1p10 / alpha, x, 0, x), scalar));
      Placed out(device, pack(y, scalar));
      const auto multiply = [&](slant_dense_order x_order, int64_t y_leading) {
        return slant_spmm(a, SLANT_OP_TRANSPOSE, scalar, 3, slant_complex(alpha, 0), in.data(), 6,
                          x_order, 4, slant_complex(-3, 0), out.data(), 5, SLANT_BY_COLUMNS,
                          y_leading);
      };
      EXPECT_INVALID(multiply(SLANT_OP_NONE, 7), "x_order");
      EXPECT_INVALID(multiply(SLANT_BY_ROWS, 4), "leading dimension is 4");
      ASSERT_OK(multiply(SLANT_BY_ROWS, 7));
      EXPECT_TRUE(near(unpack(out.bytes(), scalar), expected));
    }
  }
}

TEST_P(Matrices, TakeTheFormatAskedFor) {
  const Dense dense = banded(40, 40, SLANT_DOUBLE, 1);
  const Values x = whole_numbers(40, SLANT_DOUBLE, 2);
  for (slant_format format = SLANT_FORMAT_DIA; format <= SLANT_FORMAT_SELL; ++format) {
    slant_matrix_options options = matrix_options();
    options.format = format;
    const Matrix a = make_matrix(device, dense, SLANT_DOUBLE, &options);
    const slant_matrix_info info = info_of(a);
    EXPECT_EQ(std::tuple(info.rows, info.cols, info.nnz, info.scalar, info.format),
              std::tuple(40, 40, 117, SLANT_DOUBLE, format));
    EXPECT_GE(info.storage_bytes, 117 * 8);
    EXPECT_STRNE(info.reason, "");
    EXPECT_TRUE(near(spmv(device, a, SLANT_DOUBLE, x), product(dense, x)));
    EXPECT_EQ(dense_of(a), dense);
  }
}

TEST_P(Matrices, StoreConstantDiagonalsAsTheOptionsSay) {
  Dense dense(200, Values(200));
  for (int i = 0; i < 199; ++i) dense[i][i] = dense[i][i + 1] = 1;
  slant_matrix_options options = matrix_options();
  options.format = SLANT_FORMAT_DIA;
  const auto bytes = [&] {
    return info_of(make_matrix(device, dense, SLANT_DOUBLE, &options)).storage_bytes;
  };
  const int64_t both_constant = bytes();
  const int64_t offset = 1;
  options.varying_diagonals = &offset;
  options.varying_diagonal_count = 1;
  const int64_t one_constant = bytes();
  options.find_constant_diagonals = 0;
  EXPECT_GT(one_constant, both_constant + 1000);
  EXPECT_GT(bytes(), one_constant + 1000);
}

TEST_P(Matrices, TakeUpdatesInTheOrderOfTheirArraysBeforeAndAfterTheyHaveAFormat) {
  const std::array rows{1, 0, 1, 0}, columns{1, 1, 1, 0};
  for (const int defer : {0, 1}) {
    slant_matrix_options options = matrix_options();
    options.defer_format = defer;
    std::array<double, 4> values{};
    Matrix a;
    ASSERT_OK(slant_matrix_create_coo(device, 2, 2, 4, rows.data(), columns.data(), values.data(),
                                      SLANT_INT32, 0, SLANT_DOUBLE, SLANT_ON_HOST, &options,
                                      a.out()));
    for (const double k : {1, 10}) {
      values = {k, 2 * k, 3 * k, 5 * k};
      ASSERT_OK(slant_matrix_update_values(a, 4, values.data(), SLANT_DOUBLE, SLANT_ON_HOST));
      EXPECT_EQ(dense_of(a), (Dense{{5 * k, 2 * k}, {0, 4 * k}}));
      Placed diagonal(device, pack(Values{7, 8}, SLANT_DOUBLE));
      ASSERT_OK(slant_matrix_update_diagonal(a, 2, diagonal.data(), SLANT_DOUBLE, SLANT_ON_DEVICE));
      EXPECT_EQ(dense_of(a), (Dense{{7, 2 * k}, {0, 8}}));
      EXPECT_TRUE(near(spmv(device, a, SLANT_DOUBLE, {1, 1}, SLANT_OP_TRANSPOSE), {7, 2 * k + 8}));
    }
  }
}

TEST_P(Matrices, TakeUpdatesInTheOrderOfTheirExport) {
  const std::array rows{1, 0, 1, 0}, columns{1, 1, 1, 0};
  const std::array<double, 4> given{1, 2, 3, 5};
  for (const int defer : {0, 1}) {
    slant_matrix_options options = matrix_options();
    options.defer_format = defer;
    Matrix a;
    ASSERT_OK(slant_matrix_create_coo(device, 2, 2, 4, rows.data(), columns.data(), given.data(),
                                      SLANT_INT32, 0, SLANT_DOUBLE, SLANT_ON_HOST, &options,
                                      a.out()));
    for (const double k : {1, 10}) {
      const std::array sorted{k, 2 * k, 3 * k};
      ASSERT_OK(
          slant_matrix_update_sorted_values(a, 3, sorted.data(), SLANT_DOUBLE, SLANT_ON_HOST));
      EXPECT_EQ(dense_of(a), (Dense{{k, 2 * k}, {0, 3 * k}}));
      EXPECT_TRUE(near(spmv(device, a, SLANT_DOUBLE, {1, 1}), {3 * k, 3 * k}));
    }
    EXPECT_INVALID(
        slant_matrix_update_sorted_values(a, 4, given.data(), SLANT_DOUBLE, SLANT_ON_HOST),
        "3 are needed");
    ASSERT_OK(slant_matrix_update_values(a, 4, given.data(), SLANT_DOUBLE, SLANT_ON_HOST));
    EXPECT_EQ(dense_of(a), (Dense{{5, 2}, {0, 4}}));
  }
}

TEST_P(Matrices, SayWhetherTheLastUpdateStoredThemAnew) {
  slant_matrix_options options = matrix_options();
  options.format = SLANT_FORMAT_DIA;
  const Matrix a = make_matrix(device, {{1, 2, 0}, {0, 1, 2}, {0, 0, 1}}, SLANT_DOUBLE, &options);
  EXPECT_EQ(info_of(a).replanned, 0);
  const std::array<double, 5> values{1, 2, 3, 4, 5};
  for (const int expected : {1, 0}) {
    ASSERT_OK(slant_matrix_update_diagonal(a, 3, values.data(), SLANT_DOUBLE, SLANT_ON_HOST));
    EXPECT_EQ(info_of(a).replanned, expected);
  }
  ASSERT_OK(slant_matrix_update_values(a, 5, values.data(), SLANT_DOUBLE, SLANT_ON_HOST));
  EXPECT_EQ(info_of(a).replanned, 1);

  slant_matrix_info older{};
  ASSERT_OK(slant_matrix_get_info(a, &older, offsetof(slant_matrix_info, replanned)));
  EXPECT_EQ(std::tuple(older.nnz, older.replanned), std::tuple(5, 0));
}

TEST_P(Matrices, TakeCoefficientsBeyondTheRangeOfTheirType) {
  const slant_number large = slant_real(0x3p160), small = slant_real(0x5p-170);
  for (const slant_scalar scalar : {SLANT_FLOAT, SLANT_COMPLEX_FLOAT}) {
    const Matrix tiny = make_matrix(device, {{0x1p-100}}, scalar);
    const Matrix huge = make_matrix(device, {{0x1p120}}, scalar);
    Matrix sum;
    ASSERT_OK(slant_matrix_add(large, tiny, slant_real(0), huge, nullptr, sum.out()));
    EXPECT_EQ(dense_of(sum), (Dense{{0x3p60}}));
    ASSERT_OK(slant_matrix_add(slant_real(0x1p50), tiny, small, huge, nullptr, sum.out()));
    EXPECT_EQ(dense_of(sum), (Dense{{0x6p-50}}));

    Placed one(device, pack(Values{1}, scalar)), y(device, pack(Values{0x1p100}, scalar));
    ASSERT_OK(slant_spmv(tiny, SLANT_OP_NONE, scalar, slant_real(0x1p30), one.data(), 1, small,
                         y.data(), 1));
    EXPECT_EQ(unpack(y.bytes(), scalar), Values{0x6p-70});
    ASSERT_OK(slant_axpby(device, scalar, 1, large, y.data(), slant_real(0), y.data()));
    EXPECT_EQ(unpack(y.bytes(), scalar), Values{0x12p90});
    ASSERT_OK(
        slant_spmv(tiny, SLANT_OP_NONE, scalar, large, one.data(), 1, slant_real(0), y.data(), 1));
    EXPECT_EQ(unpack(y.bytes(), scalar), Values{0x3p60});

    Operator op;
    for (const slant_number alpha : {large, small}) {
      EXPECT_INVALID(slant_operator_create_shifted(slant_real(1), alpha, tiny, SLANT_GENERAL,
                                                   scalar, op.out()),
                     "single precision");
    }
    EXPECT_INVALID(
        slant_operator_create_shifted(large, slant_real(1), tiny, SLANT_GENERAL, scalar, op.out()),
        "single precision");
    EXPECT_OK(
        slant_operator_create_shifted(small, slant_real(1), tiny, SLANT_GENERAL, scalar, op.out()));
  }
}

TEST_P(Matrices, KeepADiagonalOfZerosFromAFileAndThroughASum) {
  const ScratchFile file;
  std::ofstream(file.path)
      << "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 0\n2 1 3\n2 2 0\n";
  Matrix a, sum;
  ASSERT_OK(slant_matrix_read(device, file.path.c_str(), SLANT_DOUBLE, nullptr, a.out()));
  ASSERT_OK(slant_matrix_add(slant_real(1), a, slant_real(0), a, nullptr, sum.out()));
  const std::array<double, 2> diagonal{1, 2};
  for (slant_matrix* matrix : std::array<slant_matrix*, 2>{a, sum}) {
    ASSERT_OK(
        slant_matrix_update_diagonal(matrix, 2, diagonal.data(), SLANT_DOUBLE, SLANT_ON_HOST));
    EXPECT_EQ(dense_of(matrix), (Dense{{1, 3}, {3, 2}}));
  }
}

TEST_P(Matrices, ChainSumsProductsAndTransposesWithNoFormatUntilOneIsNeeded) {
  for (const slant_scalar scalar : all_scalars) {
    const Dense r = banded(8, 12, scalar, 1), a = banded(12, 12, scalar, 2);
    const Dense b = banded(8, 8, scalar, 3);
    const Matrix r_matrix = make_matrix(device, r, scalar);
    slant_matrix_options options = matrix_options();
    options.format = SLANT_FORMAT_SELL;
    Matrix adjoint, ra, rar, sum, copy, transposed;
    ASSERT_OK(
        slant_matrix_transpose(r_matrix, SLANT_OP_CONJUGATE_TRANSPOSE, nullptr, adjoint.out()));
    ASSERT_OK(slant_matrix_multiply(r_matrix, make_matrix(device, a, scalar), nullptr, ra.out()));
    ASSERT_OK(slant_matrix_multiply(ra, adjoint, nullptr, rar.out()));
    ASSERT_OK(slant_matrix_add(slant_real(2), rar, slant_real(-3), make_matrix(device, b, scalar),
                               &options, sum.out()));
    ASSERT_OK(slant_matrix_transpose(sum, SLANT_OP_NONE, nullptr, copy.out()));
    for (const Matrix* result : {&adjoint, &ra, &rar, &sum}) {
      EXPECT_EQ(info_of(*result).format, SLANT_FORMAT_NONE);
    }

    Dense expected = product(product(r, a), applied(SLANT_OP_CONJUGATE_TRANSPOSE, r));
    for (int i = 0; i < 8; ++i) expected[i] = combined(2, expected[i], -3, b[i]);
    const Values x = whole_numbers(8, scalar, 4);
    EXPECT_TRUE(near(spmv(device, sum, scalar, x), product(expected, x)));
    EXPECT_EQ(info_of(sum).format, SLANT_FORMAT_SELL);
    ASSERT_OK(slant_matrix_transpose(sum, SLANT_OP_TRANSPOSE, nullptr, transposed.out()));
    EXPECT_EQ(dense_of(transposed), applied(SLANT_OP_TRANSPOSE, expected));

    const int64_t nnz = info_of(sum).nnz;
    ASSERT_OK(slant_matrix_update_values(sum, nnz, pack(Values(nnz), scalar).data(), scalar,
                                         SLANT_ON_HOST));
    EXPECT_EQ(dense_of(sum), Dense(8, Values(8)));
    EXPECT_EQ(dense_of(copy), expected);
  }
}

TEST_P(Matrices, ThatStayDiagonalStillHeedTheirOptions) {
  slant_matrix_options options = matrix_options();
  options.format = SLANT_FORMAT_DIA;
  const Matrix a = make_matrix(device, banded(12, 12, SLANT_DOUBLE, 1), SLANT_DOUBLE, &options);
  Matrix sum;
  const auto is_born_in_a_format = [&](int64_t expected_products, int64_t block_size) {
    options = matrix_options();
    options.expected_products = expected_products;
    options.block_size = block_size;
    EXPECT_OK(slant_matrix_add(slant_real(1), a, slant_real(2), a, &options, sum.out()));
    return info_of(sum).format != SLANT_FORMAT_NONE;
  };
  EXPECT_TRUE(is_born_in_a_format(matrix_options().expected_products, 0));
  EXPECT_TRUE(is_born_in_a_format(1, 0));
  EXPECT_FALSE(is_born_in_a_format(1'000'000, 0));
  EXPECT_FALSE(is_born_in_a_format(-1, 0));
  EXPECT_INVALID(slant_matrix_prepare(sum, SLANT_OP_NONE, SLANT_DOUBLE), "expected_products");
  EXPECT_FALSE(is_born_in_a_format(1, -1));
  EXPECT_INVALID(slant_matrix_prepare(sum, SLANT_OP_NONE, SLANT_DOUBLE), "block_size");
}

TEST_P(Matrices, MayBeEmpty) {
  for (const int64_t rows : {0, 3}) {
    Matrix a, sum;
    ASSERT_OK(slant_matrix_create_coo(device, rows, 2, 0, nullptr, nullptr, nullptr, SLANT_INT32, 1,
                                      SLANT_FLOAT, SLANT_ON_DEVICE, nullptr, a.out()));
    ASSERT_OK(slant_matrix_add(slant_real(1), a, slant_real(1), a, nullptr, sum.out()));
    EXPECT_EQ(dense_of(sum), Dense(rows, Values(2)));
    EXPECT_TRUE(near(spmv(device, sum, SLANT_FLOAT, {1, 2}), Values(rows)));
  }
}

TEST_P(Matrices, GoThroughMatrixMarketFiles) {
  const ScratchFile file;
  const char* path = file.path.c_str();
  std::ofstream(path) << "%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n"
                         "1 1 4 0\n2 1 1 2\n";
  const Dense expected{{4, {1, -2}}, {{1, 2}, 0}};
  Matrix a, again;
  ASSERT_OK(slant_matrix_read(device, path, SLANT_COMPLEX_FLOAT, nullptr, a.out()));
  EXPECT_EQ(dense_of(a), expected);
  ASSERT_OK(slant_matrix_write(a, path));
  ASSERT_OK(slant_matrix_read(device, path, SLANT_COMPLEX_DOUBLE, nullptr, again.out()));
  EXPECT_EQ(dense_of(again), expected);

  std::ofstream(path) << "%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n";
  EXPECT_STATUS(slant_matrix_read(device, path, SLANT_DOUBLE, nullptr, again.out()),
                SLANT_ERROR_PARSE, ":3:");
  const std::string missing = file.path + ".d/a.mtx";
  EXPECT_STATUS(slant_matrix_read(device, missing.c_str(), SLANT_DOUBLE, nullptr, again.out()),
                SLANT_ERROR_FILE, missing.c_str());
  EXPECT_STATUS(slant_matrix_write(a, missing.c_str()), SLANT_ERROR_FILE, missing.c_str());
}

}  // namespace
}  // namespace capi_test

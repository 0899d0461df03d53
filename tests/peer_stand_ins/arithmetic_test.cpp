// The stand-ins for sums and products of matrices: known answers, and planted mistakes.
#include <cusparse.h>

#include <array>

#include "on_device.hpp"

namespace {

/// A = [1 0 2; 0 3 0; 4 0 5] and B = [0 1 0; 0 0 10; 100 0 0].
class TwoMatrices : public testing::Test {
protected:
  TwoMatrices() { cusparseCreate(&handle); }

  static constexpr double one = 1;
  static constexpr double zero = 0;
  OnDevice<int> a_offsets{{0, 2, 3, 5}};
  OnDevice<int> a_columns{{0, 2, 1, 0, 2}};
  OnDevice<double> a_values{{1, 2, 3, 4, 5}};
  OnDevice<int> b_offsets{{0, 1, 2, 3}};
  OnDevice<int> b_columns{{1, 2, 0}};
  OnDevice<double> b_values{{1, 10, 100}};
  OnDevice<int> c_offsets{std::vector<int>(4)};
  OnDevice<int> c_columns{std::vector<int>(7)};
  OnDevice<double> c_values{std::vector<double>(7)};
  OnDevice<char> arena{std::vector<char>(24'576)};
  cusparseHandle_t handle = nullptr;

  void* buffer(std::size_t number) const { return arena.data() + 4096 * number; }
};

class GeamStandIn : public TwoMatrices {
protected:
  GeamStandIn() { cusparseCreateMatDescr(&general); }

  bool counts() {
    return cusparseXcsrgeam2Nnz(handle, 3, 3, general, 5, a_offsets.data(), a_columns.data(),
                                general, 3, b_offsets.data(), b_columns.data(), general,
                                c_offsets.data(), &nnz, buffer(0)) == CUSPARSE_STATUS_SUCCESS;
  }

  bool adds() {
    const double two = 2;
    return cusparseDcsrgeam2(handle, 3, 3, &two, general, 5, a_values.data(), a_offsets.data(),
                             a_columns.data(), &one, general, 3, b_values.data(), b_offsets.data(),
                             b_columns.data(), general, c_values.data(), c_offsets.data(),
                             c_columns.data(), buffer(0)) == CUSPARSE_STATUS_SUCCESS;
  }

  cusparseMatDescr_t general = nullptr;
  int nnz = 0;
};

TEST_F(GeamStandIn, AddsOnlyAfterCounting) {
  EXPECT_FALSE(adds());
  ASSERT_TRUE(counts() && adds());
  EXPECT_EQ(nnz, 7);
  EXPECT_EQ(c_offsets.to_host(), (std::vector{0, 3, 5, 7}));
  EXPECT_EQ(c_columns.to_host(), (std::vector{0, 1, 2, 1, 2, 0, 2}));
  EXPECT_EQ(c_values.to_host(), (std::vector<double>{2, 1, 4, 6, 10, 108, 10}));
}

TEST_F(GeamStandIn, RefusesUnsortedColumns) {
  ASSERT_EQ(cudaMemset(a_columns.data() + 1, 0, sizeof(int)), cudaSuccess);
  EXPECT_FALSE(counts());
}

class SpgemmStandIn : public TwoMatrices {
protected:
  SpgemmStandIn() {
    const auto describe = [](auto* matrix, int nnz, void* offsets, void* columns, void* values) {
      cusparseCreateCsr(matrix, 3, 3, nnz, offsets, columns, values, CUSPARSE_INDEX_32I,
                        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
    };
    describe(&a, 5, a_offsets.data(), a_columns.data(), a_values.data());
    describe(&b, 3, b_offsets.data(), b_columns.data(), b_values.data());
    describe(&c, 0, c_offsets.data(), nullptr, nullptr);
    cusparseSpGEMM_createDescr(&product);
  }

  bool on_values(auto function, auto... rest) {
    return function(handle, op, op, &one, a, b, &zero, c, CUDA_R_64F, algorithm, product,
                    rest...) == CUSPARSE_STATUS_SUCCESS;
  }

  bool on_patterns(auto function, auto... rest) {
    return function(handle, op, op, a, b, c, algorithm, product, rest...) ==
           CUSPARSE_STATUS_SUCCESS;
  }

  bool twice_on_values(auto function, std::size_t number) {
    return on_values(function, &bytes[number], nullptr) &&
           on_values(function, &bytes[number], buffer(number));
  }

  bool twice_on_patterns(auto function, std::size_t number) {
    return on_patterns(function, &bytes[number], nullptr) &&
           on_patterns(function, &bytes[number], buffer(number));
  }

  void set_pointers() {
    cusparseCsrSetPointers(c, c_offsets.data(), c_columns.data(), c_values.data());
  }

  void expect_product() {
    EXPECT_EQ(c_offsets.to_host(), (std::vector{0, 2, 3, 5}));
    EXPECT_EQ(c_columns.to_host(), (std::vector{0, 1, 2, 0, 1, 0, 0}));
    EXPECT_EQ(c_values.to_host(), (std::vector<double>{200, 1, 30, 500, 4, 0, 0}));
  }

  static constexpr cusparseOperation_t op = CUSPARSE_OPERATION_NON_TRANSPOSE;
  cusparseSpMatDescr_t a = nullptr;
  cusparseSpMatDescr_t b = nullptr;
  cusparseSpMatDescr_t c = nullptr;
  cusparseSpGEMMDescr_t product = nullptr;
  cusparseSpGEMMAlg_t algorithm = CUSPARSE_SPGEMM_DEFAULT;
  std::array<std::size_t, 6> bytes{};
};

TEST_F(SpgemmStandIn, MultipliesOnlyInTheDocumentedOrder) {
  EXPECT_FALSE(twice_on_values(cusparseSpGEMM_compute, 2));
  ASSERT_TRUE(twice_on_values(cusparseSpGEMM_workEstimation, 1));
  EXPECT_FALSE(on_values(cusparseSpGEMM_copy));
  ASSERT_TRUE(twice_on_values(cusparseSpGEMM_compute, 2));
  EXPECT_FALSE(on_values(cusparseSpGEMM_copy)) << "C has no arrays yet";
  set_pointers();
  ASSERT_TRUE(on_values(cusparseSpGEMM_copy));
  expect_product();
}

TEST_F(SpgemmStandIn, TheLeanAlgorithmsMustEstimateTheirMemory) {
  algorithm = CUSPARSE_SPGEMM_ALG3;
  ASSERT_TRUE(twice_on_values(cusparseSpGEMM_workEstimation, 1));
  EXPECT_FALSE(twice_on_values(cusparseSpGEMM_compute, 2));
  EXPECT_FALSE(on_values(cusparseSpGEMM_estimateMemory, 0.0F, &bytes[3], nullptr, nullptr));
  ASSERT_TRUE(on_values(cusparseSpGEMM_estimateMemory, 0.5F, &bytes[3], nullptr, nullptr));
  ASSERT_TRUE(on_values(cusparseSpGEMM_estimateMemory, 0.5F, &bytes[3], buffer(3), &bytes[2]));
  EXPECT_TRUE(on_values(cusparseSpGEMM_compute, &bytes[2], buffer(2)));
  set_pointers();
  algorithm = CUSPARSE_SPGEMM_ALG2;
  EXPECT_FALSE(on_values(cusparseSpGEMM_copy));
}

TEST_F(SpgemmStandIn, ReuseCopiesBeforeItComputesAndKeepsItsLastTwoBuffers) {
  ASSERT_TRUE(twice_on_patterns(cusparseSpGEMMreuse_workEstimation, 1));
  ASSERT_TRUE(on_patterns(cusparseSpGEMMreuse_nnz, &bytes[2], nullptr, &bytes[3], nullptr,
                          &bytes[4], nullptr));
  ASSERT_TRUE(on_patterns(cusparseSpGEMMreuse_nnz, &bytes[2], buffer(2), &bytes[3], buffer(3),
                          &bytes[4], buffer(4)));
  set_pointers();
  EXPECT_FALSE(on_values(cusparseSpGEMMreuse_compute));
  ASSERT_TRUE(twice_on_patterns(cusparseSpGEMMreuse_copy, 5));

  ASSERT_EQ(cudaMemset(buffer(3), 0, 1), cudaSuccess);
  ASSERT_TRUE(on_values(cusparseSpGEMMreuse_compute));
  expect_product();
  ASSERT_EQ(cudaMemset(buffer(4), 0, 1), cudaSuccess);
  EXPECT_FALSE(on_values(cusparseSpGEMMreuse_compute));
}

}  // namespace

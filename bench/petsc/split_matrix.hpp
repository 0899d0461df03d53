// The quickest way from CSR arrays to PETSc's parallel AIJ, with no call for each row.
#pragma once

#include <vector>

#include "petsc/exchange.hpp"
#include "petsc/server.hpp"

namespace slant::bench::petsc {

/// The ranks take equal runs of nodes. Each splits its rows into the entries in its own columns and
/// the rest, and lends both sets of arrays to PETSc.
class SplitMatrix {
public:
  explicit SplitMatrix(CsrExchange& problem) : problem_(problem) {
    PetscInt rows = problem.rows;
    PetscInt count = PETSC_DECIDE;
    SLANT_PETSC(PetscSplitOwnershipBlock(PETSC_COMM_WORLD, problem.block_size, &count, &rows));
    MPI_Scan(&count, &end_, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD);
    first_ = end_ - count;
  }

  SplitMatrix(const SplitMatrix&) = delete;
  SplitMatrix& operator=(const SplitMatrix&) = delete;
  ~SplitMatrix() { MatDestroy(&matrix_); }

  Mat get() const { return matrix_; }

  void assemble() {
    const int* offsets = problem_.row_offsets();
    const int* columns = problem_.columns();
    const double* values = problem_.values();
    for (Part* part : {&own_, &other_}) part->offsets.reserve(end_ - first_ + 1);
    own_.columns.reserve(offsets[end_] - offsets[first_]);
    own_.values.reserve(offsets[end_] - offsets[first_]);
    for (PetscInt row = first_; row < end_; ++row) {
      for (int entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
        if (is_own(columns[entry])) {
          own_.add(columns[entry] - first_, values[entry]);
        } else {
          other_.add(columns[entry], values[entry]);
        }
      }
      own_.end_row();
      other_.end_row();
    }
    SLANT_PETSC(MatCreateMPIAIJWithSplitArrays(
        PETSC_COMM_WORLD, end_ - first_, end_ - first_, problem_.rows, problem_.rows,
        own_.offsets.data(), own_.columns.data(), own_.values.data(), other_.offsets.data(),
        other_.columns.data(), other_.values.data(), &matrix_));
    SLANT_PETSC(MatSetBlockSize(matrix_, problem_.block_size));
    if (!problem_.definite) return;
    SLANT_PETSC(MatSetOption(matrix_, MAT_SPD, PETSC_TRUE));
    SLANT_PETSC(MatSetOption(matrix_, MAT_SPD_ETERNAL, PETSC_TRUE));
  }

  /// Writes the exchange's values straight into the matrix's.
  void update_values() {
    Mat own = nullptr;
    Mat other = nullptr;
    double* own_values = nullptr;
    double* other_values = nullptr;
    SLANT_PETSC(MatMPIAIJGetSeqAIJ(matrix_, &own, &other, nullptr));
    SLANT_PETSC(MatSeqAIJGetArray(own, &own_values));
    SLANT_PETSC(MatSeqAIJGetArray(other, &other_values));
    const int* offsets = problem_.row_offsets();
    const int* columns = problem_.columns();
    const double* values = problem_.values();
    double* next_own = own_values;
    double* next_other = other_values;
    for (int entry = offsets[first_]; entry < offsets[end_]; ++entry) {
      *(is_own(columns[entry]) ? next_own++ : next_other++) = values[entry];
    }
    SLANT_PETSC(MatSeqAIJRestoreArray(own, &own_values));
    SLANT_PETSC(MatSeqAIJRestoreArray(other, &other_values));
  }

private:
  struct Part {
    std::vector<PetscInt> offsets{0};
    std::vector<PetscInt> columns{};
    std::vector<double> values{};

    void add(PetscInt column, double value) {
      columns.push_back(column);
      values.push_back(value);
    }

    void end_row() { offsets.push_back(static_cast<PetscInt>(columns.size())); }
  };

  bool is_own(int column) const { return column >= first_ && column < end_; }

  CsrExchange& problem_;
  PetscInt first_ = 0;
  PetscInt end_ = 0;
  Part own_;
  Part other_;
  Mat matrix_ = nullptr;
};

}  // namespace slant::bench::petsc

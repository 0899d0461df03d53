#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <vector>

template <class T>
class OnDevice {
public:
  OnDevice(const std::vector<T>& elements) : size_(elements.size()) {
    EXPECT_EQ(cudaMalloc(&data_, size_ * sizeof(T)), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(data_, elements.data(), size_ * sizeof(T), cudaMemcpyHostToDevice),
              cudaSuccess);
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { cudaFree(data_); }

  template <class As = T>
  As* data() const {
    return static_cast<As*>(data_);
  }

  std::vector<T> to_host() const {
    std::vector<T> elements(size_);
    EXPECT_EQ(cudaMemcpy(elements.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost),
              cudaSuccess);
    return elements;
  }

private:
  std::size_t size_;
  void* data_ = nullptr;
};

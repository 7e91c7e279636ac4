#include "backends/cuda/subspace/blas.h"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "backends/cuda/queue.h"
#include "backends/cuda/subspace/row_kernels.h"
#include "base/library.h"

namespace mien::cuda {
namespace {

#define MIEN_TEXT(value) #value
#define MIEN_SONAME(name, version) name ".so." MIEN_TEXT(version)

constexpr std::string_view kAdvice = "It comes with the CUDA toolkit.";

Library load_blas() { return {MIEN_SONAME("libcublas", CUBLAS_VER_MAJOR), kAdvice}; }
Library load_solver() { return {MIEN_SONAME("libcusolver", CUSOLVER_VER_MAJOR), kAdvice}; }

void check_library(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw compute::OutOfMemory("the GPU is out of memory");
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(kInternal, "cuBLAS failed with status {}", static_cast<int>(status));
}

void check_library(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) throw compute::OutOfMemory("the GPU is out of memory");
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail(kInternal, "cuSOLVER failed with status {}", static_cast<int>(status));
}

// The header overloads this name.
using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                            const void*, cudaDataType, int, const void*, cudaDataType, int, const void*,
                            void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);

constexpr float kOne = 1;
constexpr float kZero = 0;
constexpr std::size_t kAlignment = 256;

}  // namespace

std::string why_no_blas() {
  try {
    load_blas();
    load_solver();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

/// Both libraries are column-major, so they see each of our matrices transposed.
struct Blas::Libraries {
  Library blas = load_blas();
  Library solver = load_solver();
  Gemm* gemm = blas.function<Gemm>("cublasGemmEx");
  std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)> blas_handle{
      nullptr, MIEN_FUNCTION(blas, cublasDestroy_v2)};
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver_handle{
      nullptr, MIEN_FUNCTION(solver, cusolverDnDestroy)};
};

Blas::Blas(compute::Queue& queue) : queue_(queue), libraries_(std::make_unique<Libraries>()) {
  cudaStream_t stream = stream_of(queue);
  cublasHandle_t blas = nullptr;
  check_library(MIEN_FUNCTION(libraries_->blas, cublasCreate_v2)(&blas));
  libraries_->blas_handle.reset(blas);
  check_library(MIEN_FUNCTION(libraries_->blas, cublasSetStream_v2)(blas, stream));
  cusolverDnHandle_t solver = nullptr;
  check_library(MIEN_FUNCTION(libraries_->solver, cusolverDnCreate)(&solver));
  libraries_->solver_handle.reset(solver);
  check_library(MIEN_FUNCTION(libraries_->solver, cusolverDnSetStream)(solver, stream));
}

Blas::~Blas() = default;

void Blas::multiply(const Matrix& left, const Matrix& right, Right how, Precision precision,
                    Address product) {
  constexpr double kLeastForHalves = 1e8;  // Multiply-adds. Fewer are not worth the conversion.
  cudaStream_t stream = stream_of(queue_);
  const int columns = how == Right::kDotted ? right.count : right.dimensions;
  const bool halves =
      precision == Precision::kAuto && static_cast<double>(floats_of(left)) * columns >= kLeastForHalves;
  Matrix operands[] = {left, right};  // Their dimensions become their pitches.
  if (halves) {
    const auto bytes_of = [](const Matrix& matrix) {
      return round_up(sizeof(std::uint16_t) * matrix.count * half_pitch(matrix), kAlignment);
    };
    const auto halve = [&](const Matrix& matrix, Address target) {
      halve_kernel()(matrix.count, {matrix, target}).launch(stream);
      return Matrix{target, matrix.count, half_pitch(matrix)};
    };
    const Address room = operands_.reserve(queue_, bytes_of(left) + (left == right ? 0 : bytes_of(right)));
    operands[0] = halve(left, room);
    operands[1] = left == right ? operands[0] : halve(right, room + bytes_of(left));
  }
  const cudaDataType type = halves ? CUDA_R_16F : CUDA_R_32F;
  check_library(libraries_->gemm(
      libraries_->blas_handle.get(), how == Right::kDotted ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, columns,
      left.count, left.dimensions, &kOne, operands[1].values.as<void>(), type, operands[1].dimensions,
      operands[0].values.as<void>(), type, operands[0].dimensions, &kZero, product.as<void>(), CUDA_R_32F,
      columns, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

void Blas::orthonormalise(const Matrix& rows, bool roughly) {
  cusolverDnHandle_t handle = libraries_->solver_handle.get();
  const int n = rows.count;
  const Matrix gram = {operands_.reserve(queue_, sizeof(float) * n * n), n, n};
  auto* factor = gram.values.as<float>();
  multiply(rows, rows, Right::kDotted, Precision::kFloat32, gram.values);
  if (roughly) add_jitter_kernel()(blocks_for(n), gram).launch(stream_of(queue_));

  int floats = 0;
  check_library(MIEN_FUNCTION(libraries_->solver, cusolverDnSpotrf_bufferSize)(handle, CUBLAS_FILL_MODE_LOWER,
                                                                               n, factor, n, &floats));
  const Address status = work_.reserve(queue_, kAlignment + sizeof(float) * floats);
  check_library(MIEN_FUNCTION(libraries_->solver, cusolverDnSpotrf)(handle, CUBLAS_FILL_MODE_LOWER, n, factor,
                                                                    n, (status + kAlignment).as<float>(),
                                                                    floats, status.as<int>()));
  check_library(MIEN_FUNCTION(libraries_->blas, cublasStrsm_v2)(
      libraries_->blas_handle.get(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T,
      CUBLAS_DIAG_NON_UNIT, rows.dimensions, n, &kOne, factor, n, rows.values.as<float>(), rows.dimensions));
}

bool Blas::solve(const Matrix& symmetric, Address values) {
  stream_of(queue_);
  cusolverDnHandle_t handle = libraries_->solver_handle.get();
  const int n = symmetric.count;
  auto* matrix = symmetric.values.as<float>();
  int floats = 0;
  check_library(MIEN_FUNCTION(libraries_->solver, cusolverDnSsyevd_bufferSize)(
      handle, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, matrix, n, values.as<float>(), &floats));
  const Address status = work_.reserve(queue_, kAlignment + sizeof(float) * floats);
  check_library(MIEN_FUNCTION(libraries_->solver, cusolverDnSsyevd)(
      handle, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, matrix, n, values.as<float>(),
      (status + kAlignment).as<float>(), floats, status.as<int>()));
  int unconverged = 0;
  queue_.download(status, std::as_writable_bytes(std::span(&unconverged, 1)));
  return unconverged == 0;
}

}  // namespace mien::cuda

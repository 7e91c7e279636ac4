#include "backends/cpu/subspace/lapack.h"

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <vector>

#include "base/library.h"

namespace mien::cpu {
namespace {

// Declared here, so that building needs no header. Fortran takes the lengths of its strings last.
using DivideAndConquer = void(const char* job, const char* triangle, const int* n, float* matrix,
                              const int* pitch, float* values, float* work, const int* work_size,
                              int* indexes, const int* indexes_size, int* status, std::size_t, std::size_t);
using SomeVectors = void(const char* job, const char* range, const char* triangle, const int* n,
                         float* matrix, const int* pitch, const float* low, const float* high,
                         const int* first, const int* last, const float* tolerance, int* found, float* values,
                         float* vectors, const int* vector_pitch, int* support, float* work,
                         const int* work_size, int* indexes, const int* indexes_size, int* status,
                         std::size_t, std::size_t, std::size_t);

/// OpenBLAS has one thread count for the whole process, so calls are serialised, and each restores it.
class ThreadCount {
 public:
  ThreadCount(const Library& library, int threads)
      : set_(library.function<void(int)>("openblas_set_num_threads")),
        saved_(library.function<int()>("openblas_get_num_threads")()) {
    set_(threads);
  }
  ~ThreadCount() { set_(saved_); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;

 private:
  static inline std::mutex turns;
  std::lock_guard<std::mutex> turn_{turns};
  void (*set_)(int);
  int saved_;
};

}  // namespace

void lapack_eigh(float* matrix, int n, int k, int threads, float* values, float* vectors) {
  constexpr int kRowsForAThread = 500;  // With fewer, its threads cost more than they save.
  const Library library("libopenblas.so.0", "For training, run: apt-get install libopenblas0-pthread");
  const ThreadCount count(library, std::clamp(n / kRowsForAThread, 1, threads));

  const bool few = k * 8 <= n;  // Computing only the wanted vectors is then faster.
  std::vector<float> ascending(n);
  std::vector<float> some(few ? static_cast<std::size_t>(k) * n : 0);
  std::vector<int> support(2 * static_cast<std::size_t>(n));
  std::vector<float> work(1);
  std::vector<int> indexes(1);
  int found = n;
  int status = 0;
  const auto solve = [&](int work_size, int indexes_size) {
    constexpr float kUnused = 0;
    const int first = n - k + 1;
    if (few) {
      library.function<SomeVectors>("ssyevr_")("V", "I", "L", &n, matrix, &n, &kUnused, &kUnused, &first, &n,
                                               &kUnused, &found, ascending.data(), some.data(), &n,
                                               support.data(), work.data(), &work_size, indexes.data(),
                                               &indexes_size, &status, 1, 1, 1);
    } else {
      library.function<DivideAndConquer>("ssyevd_")("V", "L", &n, matrix, &n, ascending.data(), work.data(),
                                                    &work_size, indexes.data(), &indexes_size, &status, 1, 1);
    }
  };
  solve(-1, -1);  // Workspace query. One size comes as a float, which may have been rounded down.
  work.resize(static_cast<std::size_t>(work[0] * 1.001) + 1);
  indexes.resize(indexes[0]);
  solve(static_cast<int>(work.size()), static_cast<int>(indexes.size()));
  if (status != 0 || found < k)
    fail(kInternal, "the eigenvectors cannot be found (LAPACK's status is {})", status);

  for (std::ptrdiff_t i = 0; i < k; ++i) {
    values[i] = ascending[found - 1 - i];
    std::copy_n((few ? some.data() : matrix) + (found - 1 - i) * n, n, vectors + i * n);
  }
}

}  // namespace mien::cpu

#include "backends/cuda/image/jpeg.h"

#if __has_include(<nvjpeg.h>)
#include <nvjpeg.h>
#endif
#include <unistd.h>

#include <mutex>
#include <optional>

#include "base/library.h"

namespace mien::cuda {
namespace {

#ifdef NVJPEG_VER_MAJOR

/// Decoding takes milliseconds, in which a spinning thread would keep its core from checking other files.
void sleep_until_done(cudaStream_t stream) {
  cudaEvent_t done = nullptr;
  check(cudaEventCreateWithFlags(&done, cudaEventBlockingSync | cudaEventDisableTiming));
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(done, cudaEventDestroy);
  check(cudaEventRecord(done, stream));
  check(cudaEventSynchronize(done));
}

class NvJpeg final : public JpegEngines, public std::enable_shared_from_this<NvJpeg> {
 public:
  explicit NvJpeg(const Gpu& gpu) : gpu_(gpu) {}
  ~NvJpeg() override {
    if (handle_ != nullptr && getpid() == gpu_.process) destroy_(handle_);
  }
  NvJpeg(const NvJpeg&) = delete;
  NvJpeg& operator=(const NvJpeg&) = delete;

  std::string why_unusable() override {
    std::call_once(loaded_, [&] {
      try {
        load();
      } catch (const Error& error) {
        cause_ = error.what();
      }
    });
    return cause_;
  }

  bool decode(std::span<const compute::JpegJob> jobs, State& state, cudaStream_t stream) override {
    if (!why_unusable().empty()) return false;
    if (!state) state = make_state();
    std::vector<const unsigned char*> files;
    std::vector<std::size_t> lengths;
    std::vector<nvjpegImage_t> images;
    for (const compute::JpegJob& job : jobs) {
      files.push_back(job.file.data());
      lengths.push_back(job.file.size());
      images.push_back(
          {{job.target.pixels.as<unsigned char>()}, {compute::bytes_of({job.target.size.width, 1})}});
    }
    auto* own = static_cast<nvjpegJpegState_t>(state.get());
    const bool decoded = own != nullptr &&
                         start_(handle_, own, static_cast<int>(jobs.size()), 1, NVJPEG_OUTPUT_RGBI) == 0 &&
                         decode_(handle_, own, files.data(), lengths.data(), images.data(), stream) == 0;
    sleep_until_done(stream);
    if (!decoded) state.reset();
    return decoded;
  }

 private:
  void load() {
    const Library& library = library_.emplace(file_.c_str(), "It comes with the CUDA toolkit.");
    destroy_ = MIEN_FUNCTION(library, nvjpegDestroy);
    create_state_ = MIEN_FUNCTION(library, nvjpegJpegStateCreate);
    destroy_state_ = MIEN_FUNCTION(library, nvjpegJpegStateDestroy);
    start_ = MIEN_FUNCTION(library, nvjpegDecodeBatchedInitialize);
    decode_ = MIEN_FUNCTION(library, nvjpegDecodeBatched);
    gpu_.activate();
    // Chroma is interpolated, to match libjpeg.
    const nvjpegStatus_t status = MIEN_FUNCTION(library, nvjpegCreateEx)(
        NVJPEG_BACKEND_HARDWARE, nullptr, nullptr, NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION, &handle_);
    if (status == NVJPEG_STATUS_SUCCESS) return;
    handle_ = nullptr;
    if (status == NVJPEG_STATUS_ARCH_MISMATCH) fail("the GPU has no JPEG engines");
    fail("nvJPEG failed to start, with status {}", static_cast<int>(status));
  }

  State make_state() {
    nvjpegJpegState_t state = nullptr;
    if (create_state_(handle_, &state) != NVJPEG_STATUS_SUCCESS) return nullptr;
    return {state, [self = shared_from_this()](nvjpegJpegState_t done) {
              if (getpid() == self->gpu_.process) self->destroy_state_(done);
            }};
  }

  Gpu gpu_;
  std::string file_ = fmt::format("libnvjpeg.so.{}", NVJPEG_VER_MAJOR);
  std::once_flag loaded_;
  std::string cause_;
  std::optional<Library> library_;
  nvjpegHandle_t handle_ = nullptr;
  decltype(&nvjpegDestroy) destroy_ = nullptr;
  decltype(&nvjpegJpegStateCreate) create_state_ = nullptr;
  decltype(&nvjpegJpegStateDestroy) destroy_state_ = nullptr;
  decltype(&nvjpegDecodeBatchedInitialize) start_ = nullptr;
  decltype(&nvjpegDecodeBatched) decode_ = nullptr;
};

#else

class NvJpeg final : public JpegEngines {
 public:
  explicit NvJpeg(const Gpu& /*gpu*/) {}

  std::string why_unusable() override { return "this build lacked nvJPEG's header"; }
  bool decode(std::span<const compute::JpegJob> /*jobs*/, State& /*state*/,
              cudaStream_t /*stream*/) override {
    return false;
  }
};

#endif

}  // namespace

std::shared_ptr<JpegEngines> make_jpeg_engines(const Gpu& gpu) { return std::make_shared<NvJpeg>(gpu); }

}  // namespace mien::cuda

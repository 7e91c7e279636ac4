// The entry point of the loadable OpenGL ES back end.

#include "backends/gles/cascade.h"
#include "backends/gles/executable.h"
#include "backends/gles/queue.h"

namespace mien::gles {
namespace {

class Device final : public compute::Device {
 public:
  std::string description() const override { return gpu_->description(); }
  compute::BatchLimits batch_limits() const override {
    // A GPU counts as large if it can bind twice the minimum that OpenGL ES requires.
    if (gpu_->is_software() || gpu_->range_bytes() < (std::size_t{256} << 20U))
      return {
          .batch_pictures = 8, .batch_pixels = 1'000'000, .batch_faces = 32, .queues = 2, .sizes_kept = 32};
    return {
        .batch_pictures = 32, .batch_pixels = 4'000'000, .batch_faces = 128, .queues = 2, .sizes_kept = 128};
  }
  bool has_reduced_precision() const override { return true; }
  Precision detector_precision(Precision /*wanted*/) const override { return Precision::kFloat32; }
  std::string why_no_training() const override { return "there are no shaders for it"; }
  std::string why_no_particles() const override { return "there are no shaders for them"; }

  std::shared_ptr<const compute::Executable> compile(graph::Program program,
                                                     Precision precision) const override {
    return std::make_shared<Executable>(std::move(program), precision, *gpu_);
  }
  std::unique_ptr<compute::CascadeScanner> prepare_cascade(const compute::Cascade& cascade) const override {
    return make_cascade_scanner(cascade, *gpu_);
  }
  std::unique_ptr<compute::Queue> make_queue() const override { return gles::make_queue(gpu_); }

 private:
  std::shared_ptr<Gpu> gpu_ = std::make_shared<Gpu>();
};

}  // namespace
}  // namespace mien::gles

extern "C" MIEN_API const mien::compute::Module* mien_module_v1() {
  static constexpr mien::compute::Module kModule = {
      MIEN_VERSION, [] { return 1; },
      [](int /*index*/) -> std::shared_ptr<mien::compute::Device> {
        return std::make_shared<mien::gles::Device>();
      }};
  return &kModule;
}

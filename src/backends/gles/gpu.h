#pragma once

#include <functional>
#include <memory>

#include "backends/gles/launch.h"

namespace mien::gles {

/// One context's buffers and shaders. Any thread may call it, and all work is done in the order of the calls.
class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  Gpu();
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  const std::string& description() const { return description_; }
  bool is_software() const { return is_software_; }

  /// The most that a Range may hold, wherever it starts.
  std::size_t range_bytes() const { return block_bytes_ - 2 * kAlignment; }
  /// How many items of this size fit in a Range, up to `most`. Throws if not even one does.
  int fitting(std::size_t bytes, int most) const;

  compute::Buffer allocate(std::size_t bytes);
  void upload(std::span<const std::byte> source, compute::Address target);
  void download(compute::Address source, std::span<std::byte> target);
  void launch(std::span<const Launch> launches);
  void launch(const Launch& one) { launch({&one, 1}); }
  void finish();

  /// A new buffer that holds `values`.
  template <typename T>
  compute::Buffer store(const std::vector<T>& values) {
    compute::Buffer buffer = allocate(values.size() * sizeof(T));
    upload(std::as_bytes(std::span(values)), {buffer.get()});
    return buffer;
  }

 private:
  struct State;

  void read_limits();
  void on_context(const std::function<void()>& work);
  void start(const Launch& launch);

  std::unique_ptr<State> state_;
  std::string description_;
  bool is_software_ = false;
  std::size_t block_bytes_ = 0;
  std::size_t alignment_ = kAlignment;
};

/// Fills whole words with zeros.
Launch clear_launch(const Range& range);

}  // namespace mien::gles

#include "analysis/scaling.h"

#include <algorithm>
#include <cmath>

#include "base/geometry.h"

namespace mien::analysis {

Scaling::Scaling(float across, float down) {
  constexpr float kUnnoticed = 0.02F;
  if (std::max(std::abs(across - 1), std::abs(down - 1)) > kUnnoticed)
    source_from_result_ = {across, 0, (across - 1) / 2, 0, down, (down - 1) / 2};
}

Scaling Scaling::to_square_pixels(float aspect) {
  constexpr float kLeastStep = 0.25F;
  return {std::clamp(1 / aspect, kLeastStep, 1.F), std::clamp(aspect, kLeastStep, 1.F)};
}

compute::DeviceImage Scaling::apply(compute::Queue& queue, const compute::DeviceImage& source,
                                    compute::Scratch& room) const {
  if (!source_from_result_) return source;
  const auto length = [](int pixels, float step) {
    constexpr float kRoundingError = 0.01F;
    return std::max(static_cast<int>(static_cast<float>(pixels) / step + kRoundingError), 1);
  };
  const Size size = {length(source.size.width, source_from_result_->xx),
                     length(source.size.height, source_from_result_->yy)};
  check_image_size(size.width, size.height);
  const compute::DeviceImage result = {room.reserve(queue, compute::bytes_of(size)), size};
  const compute::WarpJob job = {source, *source_from_result_};
  queue.warp({&job, 1}, size, result.pixels);
  return result;
}

void Scaling::move_to_source(Face& face) const {
  if (source_from_result_) move_face(face, *source_from_result_);
}

void Scaling::move_to_result(Face& face) const {
  if (source_from_result_) move_face(face, source_from_result_->inverse());
}

}  // namespace mien::analysis

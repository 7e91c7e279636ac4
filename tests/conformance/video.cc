#include <gmock/gmock.h>

#include "compute/particles.h"
#include "conformance/conformance.h"
#include "support/random.h"
#include "track/multi_face_tracker.h"

namespace mien::test {
namespace {

using compute::Estimate;
using compute::FilterJob;
using compute::Queue;
using Bytes = std::vector<std::uint8_t>;

/// Waves in every plane, which drift by `shift` pixels.
Bytes scene(const FrameFormat& format, Point shift) {
  Bytes bytes;
  for (int plane = 0; plane < FrameFormat::kPlanes; ++plane) {
    const auto [width, height] = format.plane_size(plane);
    for (int row = 0; row < height; ++row) {
      for (int column = 0; column < width; ++column) {
        const double x = 1. * (column << (plane > 0 ? format.shift_x : 0)) - shift.x;
        const double y = 1. * (row << (plane > 0 ? format.shift_y : 0)) - shift.y;
        const double wave = std::sin(x / 7 + 2 * std::sin(y / 9) + plane) + std::cos(y / 5 + x * x / 900);
        bytes.push_back(static_cast<std::uint8_t>(128 + (plane == 0 ? 55 : 12) * wave));
      }
    }
  }
  return bytes;
}

TEST_P(Conformance, FrameToRgb) {
  MIEN_SKIP_IF_LACKING(why_no_particles);
  for (const FrameFormat& format : {FrameFormat{{70, 9}},
                                    {{67, 5}, 1, 0},
                                    {{33, 4}, 0, 0, 8, true},
                                    {{131, 7}, 0, 0, 8, true},
                                    {{5, 3}, 2, 0}}) {
    const auto convert_on = [&](Queue& queue) {
      const Bytes poison(compute::bytes_of(format.size), 0xA5);
      const compute::Address picture = put(queue, poison);
      queue.set_threads(3);
      queue.video().to_rgb({put(queue, Random(1).bytes(format.bytes())), format}, picture);
      return get<std::uint8_t>(queue, picture, poison.size());
    };
    EXPECT_EQ(convert_on(*queue_), convert_on(*reference_));
  }
}

TEST_P(Conformance, LumaIsSampledAtTheCentresOfAGrid) {
  MIEN_SKIP_IF_LACKING(why_no_particles);
  for (const FrameFormat& format : {FrameFormat{{201, 150}}, {{5, 3}}}) {
    const Bytes frame = Random(2).bytes(format.bytes());
    const compute::LumaGrid grid = queue_->video().sample_luma({put(*queue_, frame), format});
    const auto [width, height] = format.size;
    for (int y = 0; y < compute::kLumaGridSide; ++y) {
      for (int x = 0; x < compute::kLumaGridSide; ++x) {
        const int row = static_cast<int>((y + 0.5) * height / compute::kLumaGridSide);
        const int column = static_cast<int>((x + 0.5) * width / compute::kLumaGridSide);
        ASSERT_EQ(grid[y * compute::kLumaGridSide + x], frame[row * width + column]);
      }
    }
  }
}

TEST_P(Conformance, FilterStepsEqualTheReferencesAndFollowTheScene) {
  MIEN_SKIP_IF_LACKING(why_no_particles);
  constexpr FrameFormat kFormat = {{201, 150}};
  constexpr Point kDrift = {1.5F, -1};
  const std::vector<Box> boxes = {{60, 50, 40, 48}, {20, 15, 130, 120}, {-10, 120, 30, 45}, {150, 20, 5, 4}};
  for (const auto& [particles, plain] : {std::pair{300, false}, {17, true}}) {
    const compute::FilterSettings settings = track::filter_settings({.particles = particles, .plain = plain});
    std::vector<FilterJob> ours;
    std::vector<FilterJob> theirs;
    for (const Box& box : boxes) {
      ours.push_back({FilterJob::Kind::kStart, put(*queue_, Bytes(sizeof(compute::FilterState))), box});
      theirs.push_back({FilterJob::Kind::kStart, put(*reference_, Bytes(sizeof(compute::FilterState))), box});
    }
    std::vector<Estimate> found;
    for (int step = 0; step < 6; ++step) {
      const Bytes frame =
          scene(kFormat, {kDrift.x * static_cast<float>(step), kDrift.y * static_cast<float>(step)});
      queue_->set_threads(3);
      found = queue_->video().filter({put(*queue_, frame), kFormat}, ours, settings);
      const std::vector truth =
          reference_->video().filter({put(*reference_, frame), kFormat}, theirs, settings);
      for (std::size_t i = 0; i < boxes.size(); ++i) {
        SCOPED_TRACE(testing::Message() << "step " << step << ", box " << i << ", plain " << plain);
        // Rounding can move a particle's window by a pixel of the patch, which is a 32nd of the box.
        EXPECT_NEAR(found[i].box.x, truth[i].box.x, boxes[i].width / 200);
        EXPECT_NEAR(found[i].box.y, truth[i].box.y, boxes[i].height / 200);
        EXPECT_NEAR(found[i].box.width, truth[i].box.width, boxes[i].width / 200);
        EXPECT_NEAR(found[i].move.x, truth[i].move.x, boxes[i].width / 200);
        EXPECT_NEAR(found[i].similarity, truth[i].similarity, 2e-3);
        // Each step starts from the reference's state, so that such a difference does not grow.
        const auto state = get<compute::FilterState>(*queue_, ours[i].state, 1);
        const auto true_state = get<compute::FilterState>(*reference_, theirs[i].state, 1);
        EXPECT_THAT(std::span(state[0].roots[0]),
                    testing::Pointwise(testing::FloatNear(2e-3F), std::span(true_state[0].roots[0])));
        const int same = std::transform_reduce(
            state[0].particles, state[0].particles + particles, true_state[0].particles, 0, std::plus(),
            [](const auto& a, const auto& b) { return std::abs(a.centre.x - b.centre.x) < 0.01F ? 1 : 0; });
        EXPECT_GT(same, particles / 2);
        queue_->upload(std::as_bytes(std::span(true_state)), ours[i].state);
        const auto kind = step == 2 && i % 2 == 1 ? FilterJob::Kind::kCorrect : FilterJob::Kind::kAdvance;
        for (FilterJob* job : {&ours[i], &theirs[i]})
          *job = {kind, job->state, truth[i].box, 10 * step + i, 0.1F, 0.5F};
      }
    }
    if (plain) continue;
    EXPECT_NEAR(centre(found[0].box).x, centre(boxes[0]).x + 5 * kDrift.x, 1.5);
    EXPECT_NEAR(centre(found[0].box).y, centre(boxes[0]).y + 5 * kDrift.y, 1.5);
  }
}

}  // namespace
}  // namespace mien::test

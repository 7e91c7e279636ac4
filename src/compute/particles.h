#pragma once

// The particle filter: its contract, and the arithmetic of one pixel and one particle.
//
// Each step resamples the surroundings of a face into a small patch, in which the face always has the same
// size, and compares histograms there. So a particle costs the same whatever its box's area.

#include <cmath>

#include "base/random.h"
#include "compute/video_decoder.h"

namespace mien::compute {

/// 8-bit planes on a device.
struct DeviceFrame {
  Address planes;
  FrameFormat format;

  MIEN_PORTABLE const std::uint8_t* plane(int index) const {
    return planes.as<std::uint8_t>() + format.plane_start(index);
  }
};

/// A frame's luma at evenly spaced points: [kLumaGridSide][kLumaGridSide].
inline constexpr int kLumaGridSide = 64;
using LumaGrid = std::array<std::uint8_t, std::size_t{kLumaGridSide} * kLumaGridSide>;

MIEN_PORTABLE std::uint8_t grid_luma(const DeviceFrame& frame, int point) {
  const auto centre_of = [](int cell, int side) { return (2 * cell + 1) * side / (2 * kLumaGridSide); };
  const Size size = frame.format.size;
  return frame.plane(0)[static_cast<std::size_t>(centre_of(point / kLumaGridSide, size.height)) * size.width +
                        centre_of(point % kLumaGridSide, size.width)];
}

struct FilterSettings {
  static constexpr int kMaxParticles = 4096;

  int particles = 0;
  bool plain = false;     ///< One histogram of 16 greys for the whole box.
  float inertia = 0;      ///< The fraction of a particle's velocity that it keeps in the next frame.
  float wander = 0;       ///< The standard deviation of the position noise, as a fraction of the box.
  float growth = 0;       ///< The standard deviation of the size noise, as a fraction of the size.
  float selectivity = 0;  ///< A particle's weight is exp(selectivity * similarity).
  float edge_share = 0;   ///< The edges' weight in the similarity. Grey and colour each have half the rest.

  MIEN_PORTABLE int cells_across() const { return plain ? 1 : 4; }
};

struct Particle {
  Point centre;
  Point move;  ///< The displacement since the last frame.
  float width = 0;
};

/// A cell's bins: 8 directions of edges, 4 greys and 4 hues. Each kind is a histogram over all the cells.
inline constexpr int kBins = 16;
inline constexpr int kCells = 16;
MIEN_PORTABLE int kind_of(int bin, bool plain) { return plain || bin < 8 ? 0 : bin < 12 ? 1 : 2; }
MIEN_PORTABLE float share_of(int kind, const FilterSettings& settings) {
  return settings.plain ? (kind == 0 ? 1.F : 0.F)
         : kind == 0    ? settings.edge_share
                        : (1 - settings.edge_share) / 2;
}

/// One face's filter, on the device.
struct FilterState {
  float roots[kCells][kBins];  ///< The square roots of the target histograms.
  Particle particles[FilterSettings::kMaxParticles];
};

struct FilterJob {
  enum class Kind {
    kStart,    ///< Puts new particles at the box, and takes the target histograms there.
    kCorrect,  ///< Moves the particles to the box.
    kAdvance,  ///< Moves, weighs and resamples them. The box is where the face is expected.
  };

  Kind kind = Kind::kStart;
  Address state;
  Box box;
  std::uint64_t stream = 0;    ///< The seed of its random numbers.
  float adaptation = 0;        ///< How far the target histograms move toward those of the resulting box.
  float least_similarity = 0;  ///< The target adapts only if the similarity is at least this.
};

struct Estimate {
  Box box;
  Point move;
  float similarity = 0;  ///< The Bhattacharyya coefficient of the box and the target, before adapting.
};

namespace patch {

inline constexpr int kSide = 64;
inline constexpr int kFaceSide = 32;
inline constexpr int kGreySide = kSide + 2;  ///< With a border, for computing gradients.

// NOLINTNEXTLINE(bugprone-incorrect-roundings): what is negative is clamped to 0
MIEN_PORTABLE int nearest(float value) { return static_cast<int>(value + 0.5F); }

/// Where the patch's pixels lie along one axis of the frame, in 256ths of a pixel.
struct Axis {
  int first;
  int step;
  int last;

  MIEN_PORTABLE Axis(float start, float length, int frame_length)
      : first(static_cast<int>(256 * (start - length / 2) + 128 * length / kFaceSide) - 128),
        step(nearest(256 * length / kFaceSide)),
        last(256 * (frame_length - 1)) {}

  /// Positions are clamped to the frame.
  MIEN_PORTABLE int at(int pixel, int quarters = 0) const {
    return std::clamp(first + pixel * step + quarters * step / 4, 0, int{last});
  }
};

/// A box of whole pixels of the patch.
struct Window {
  int edges[2][5];  ///< The boundaries of its cells: in x, and in y.
};

struct View {
  Box box;
  Axis across;
  Axis down;

  MIEN_PORTABLE View(const Box& expected, Size frame)
      : box(expected), across(box.x, box.width, frame.width), down(box.y, box.height, frame.height) {}

  /// Blends two samples on each axis. They are adjacent pixels, or half a step apart if that is further.
  MIEN_PORTABLE int grey(const DeviceFrame& frame, int x, int y) const {
    const auto taps = [](const Axis& axis, int pixel, int(&places)[2]) {
      const bool wide = axis.step > 512;
      const int at = axis.at(pixel);
      places[0] = (wide ? axis.at(pixel, -1) + 128 : at) >> 8;
      places[1] = (wide ? axis.at(pixel, 1) + 128 : at + 255) >> 8;
      return wide ? 128 : at & 255;
    };
    int columns[2];
    int rows[2];
    const int right = taps(across, x, columns);
    const int lower = taps(down, y, rows);
    const auto along = [&](int row) {
      const std::uint8_t* line = frame.plane(0) + static_cast<std::size_t>(row) * frame.format.size.width;
      return line[columns[0]] * (256 - right) + line[columns[1]] * right;
    };
    return (along(rows[0]) * (256 - lower) + along(rows[1]) * lower + 32768) >> 16;
  }

  /// Cr minus Cb, which distinguishes skin.
  MIEN_PORTABLE int hue(const DeviceFrame& frame, int x, int y) const {
    const FrameFormat& format = frame.format;
    const std::size_t place =
        static_cast<std::size_t>((down.at(y) + 128) >> (8 + format.shift_y)) * format.plane_size(1).width +
        ((across.at(x) + 128) >> (8 + format.shift_x));
    return frame.plane(2)[place] - frame.plane(1)[place];
  }

  /// Keeps a particle within the patch.
  MIEN_PORTABLE void confine(Particle& particle) const {
    particle.width = std::clamp(particle.width, 0.75F * box.width, 1.33F * box.width);
    const float room = 1 - particle.width / box.width / 2;
    particle.centre.x =
        std::clamp(particle.centre.x, box.x + (0.5F - room) * box.width, box.x + (0.5F + room) * box.width);
    particle.centre.y =
        std::clamp(particle.centre.y, box.y + (0.5F - room) * box.height, box.y + (0.5F + room) * box.height);
  }

  MIEN_PORTABLE Window window_of(const Particle& particle, int cells) const {
    const float side = kFaceSide * particle.width / box.width;
    const float middles[2] = {(particle.centre.x - box.x) / box.width + 0.5F,
                              (particle.centre.y - box.y) / box.height + 0.5F};
    Window window{};
    for (int axis = 0; axis < 2; ++axis) {
      for (int edge = 0; edge < 5; ++edge) {
        const float share = static_cast<float>(edge) / static_cast<float>(cells) - 0.5F;
        window.edges[axis][edge] =
            std::clamp(nearest(kFaceSide * middles[axis] + side * share), 0, int{kSide});
      }
    }
    return window;
  }

  MIEN_PORTABLE Box box_of(const Particle& particle) const {
    const float height = particle.width * box.height / box.width;
    return {particle.centre.x - particle.width / 2, particle.centre.y - height / 2, particle.width, height};
  }
};

/// Calls `add(bin, votes)` for a pixel's few bins. `grey` points at the pixel, in rows of kGreySide. The
/// votes are whole numbers under 256, so that their sums are exact in any order.
template <typename Add>
MIEN_PORTABLE void vote(const std::uint8_t* grey, int hue, bool plain, const Add& add) {
  if (plain) return add(*grey / kBins, 1);
  const int right = grey[1] - grey[-1];
  const int down = grey[kGreySide] - grey[-kGreySide];
  const int flat = std::abs(right);
  const int steep = std::abs(down);
  // A gradient is split into a component along an axis and one along a diagonal.
  add(flat > steep ? (right > 0 ? 0 : 1) : (down > 0 ? 2 : 3), std::abs(flat - steep));
  add(4 + (right < 0 ? 1 : 0) + (down < 0 ? 2 : 0), std::min(std::min(flat, steep) * 181 / 128, 255));
  const auto split = [&](int first_bin, int level) {
    const int within = std::clamp(level, 0, 3 * 64 - 1);
    add(first_bin + within / 64, 64 - within % 64);
    add(first_bin + within / 64 + 1, within % 64);
  };
  split(8, *grey - 32);
  split(12, 3 * hue + 64);
}

/// Added to each bin of a cell, so that a flat area has a uniform edge histogram and no histogram is empty.
MIEN_PORTABLE float floor_of(int bin, bool plain) { return !plain && bin < 8 ? 16.F : 0.F; }

}  // namespace patch

/// Approximately normal, as the sum of four uniform numbers. It gives the same bits on every device.
MIEN_PORTABLE float random_normal(std::uint64_t stream, std::uint64_t counter) {
  const std::uint64_t bits = random_bits(stream, counter);
  const auto sum =
      static_cast<int>((bits & 0xFFFF) + (bits >> 16U & 0xFFFF) + (bits >> 32U & 0xFFFF) + (bits >> 48U));
  return static_cast<float>(sum - 2 * 0xFFFF) * (1.7320508F / 0x10000);
}

/// Autoregressive motion with Gaussian noise. Every fourth particle gets more noise, to follow sudden moves.
MIEN_PORTABLE Particle moved(Particle particle, int index, const FilterJob& job,
                             const FilterSettings& settings) {
  const float wander = settings.wander * (index % 4 == 0 ? 3.F : 1.F);
  const auto noise = [&](int which) { return random_normal(job.stream, 1 + 3 * index + which); };
  particle.move = {settings.inertia * particle.move.x + wander * job.box.width * noise(0),
                   settings.inertia * particle.move.y + wander * job.box.height * noise(1)};
  particle.centre = {particle.centre.x + particle.move.x, particle.centre.y + particle.move.y};
  particle.width *= 1 + settings.growth * noise(2);
  return particle;
}

/// A whole number, so that sums of weights are exact in any order.
MIEN_PORTABLE int weight_of(float similarity, float best, const FilterSettings& settings) {
  return static_cast<int>(std::exp(settings.selectivity * (similarity - best)) * (1 << 18));
}

/// Systematic resampling: the old particle that new particle `index` copies. `sums` are the weights' prefix
/// sums.
MIEN_PORTABLE int parent_of(int index, const int* sums, int count, const FilterJob& job) {
  const std::int64_t total = sums[count - 1];
  const std::int64_t mark =
      (index * total + (total * static_cast<int>(random_bits(job.stream, 0) >> 40U) >> 24U)) / count;
  int low = 0;
  for (int high = count - 1; low < high;) {
    const int middle = (low + high) / 2;
    if (sums[middle] > mark) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

MIEN_PORTABLE float adapted_root(float root, float share, float adaptation) {
  return std::sqrt((1 - adaptation) * root * root + adaptation * share);
}

/// These run in order with their queue's other work.
class VideoOperations {
 public:
  virtual ~VideoOperations() = default;

  /// Null if the device has no video engines. Throws if it cannot use them. The decoder works through this
  /// queue, and must not outlive it.
  virtual std::unique_ptr<VideoDecoder> open_decoder(const CodedVideo& /*video*/) { return nullptr; }

  virtual void to_rgb(const DeviceFrame& frame, Address picture) = 0;
  virtual LumaGrid sample_luma(const DeviceFrame& frame) = 0;

  /// Runs one filter step for all the jobs at once. Each must have its own state, and a box of at least a
  /// pixel.
  virtual std::vector<Estimate> filter(const DeviceFrame& frame, std::span<const FilterJob> jobs,
                                       const FilterSettings& settings) = 0;
};

}  // namespace mien::compute

#include "detect/eyes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace mien::detect {
namespace {

// Eyes are searched for in the box's upper two thirds, resized so that an eye is about as large as the
// cascade's window.
constexpr Size kView = {96, 64};
constexpr SearchRange kEyeSizes = {.largest = 32};
constexpr std::array<Point, 2> kUsualEyes = {
    {{0.32F * kView.width, 0.395F * kView.width}, {0.68F * kView.width, 0.395F * kView.width}}};

Transform picture_from_view(const Box& box) {
  const float across = box.width / kView.width;
  const float down = box.height / kView.width;
  return {across, 0, box.x + (across - 1) / 2, 0, down, box.y + (down - 1) / 2};
}

float median_of(std::vector<float> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

/// The median of the windows near the eye's usual position. Brows and nostrils also match, but farther away.
std::optional<Point> find_eye(std::span<const Cluster> windows, Point usual) {
  constexpr float kReach = 14;
  // The pupil's position, as a fraction of a window's side. The windows sit a little up and to the left.
  constexpr float kPupil = 0.52F;
  std::vector<float> xs;
  std::vector<float> ys;
  for (const Cluster& window : windows) {
    const Box box = window.box();
    const Point eye = {box.x + kPupil * box.width, box.y + kPupil * box.height};
    if (std::hypot(eye.x - usual.x, eye.y - usual.y) >= kReach) continue;
    xs.push_back(eye.x);
    ys.push_back(eye.y);
  }
  return xs.empty() ? std::nullopt : std::optional<Point>({median_of(xs), median_of(ys)});
}

std::array<Point, 2> eyes_in_view(std::span<const Cluster> windows) {
  std::array<Point, 2> eyes = kUsualEyes;
  const std::array found = {find_eye(windows, eyes[0]), find_eye(windows, eyes[1])};
  for (const int side : {0, 1}) {
    if (found[side]) {
      eyes[side] = *found[side];
    } else if (found[1 - side]) {
      // Half of the other eye's offset is from the box, half from tilt.
      eyes[side].y = (eyes[side].y + found[1 - side]->y) / 2;
    }
  }
  // A face cascade finds no face that is tilted by 30 degrees, nor one with its eyes this close.
  constexpr float kSteepest = 0.58F;
  constexpr float kClosest = 0.2F * kView.width;
  const float gap = eyes[1].x - eyes[0].x;
  return gap > kClosest && std::abs(eyes[1].y - eyes[0].y) < kSteepest * gap ? eyes : kUsualEyes;
}

}  // namespace

void locate_eyes(compute::Workspace& workspace, const std::optional<CascadeSearch>& search,
                 std::span<const FoundFace> faces) {
  constexpr std::size_t kBatch = 256;
  for (std::size_t first = 0; first < faces.size(); first += kBatch) {
    const std::span batch = faces.subspan(first, std::min(kBatch, faces.size() - first));
    std::vector<compute::WarpJob> jobs;
    for (const FoundFace& found : batch) jobs.push_back({found.picture, picture_from_view(found.face->box)});

    std::vector<std::vector<Cluster>> windows(batch.size());
    if (search) {
      const compute::Address room =
          workspace.inputs.reserve(*workspace.queue, batch.size() * compute::bytes_of(kView));
      workspace.queue->warp(jobs, kView, room);
      std::vector<compute::DeviceImage> views;
      for (std::size_t i = 0; i < batch.size(); ++i)
        views.push_back({room + i * compute::bytes_of(kView), kView});
      windows = search->find_windows(workspace, views, kEyeSizes);
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::array<Point, 2> eyes = eyes_in_view(windows[i]);
      batch[i].face->landmarks = {jobs[i].source_from_target(eyes[0]), jobs[i].source_from_target(eyes[1])};
    }
  }
}

}  // namespace mien::detect

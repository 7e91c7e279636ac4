#include "classify/view.h"

#include "embed/alignment.h"
#include "embed/features.h"

namespace mien::classify {
namespace {

Transform picture_from_view(const View& view, const embed::FaceInPicture& item) {
  const auto stretched_over = [&](Size size) {
    const Face whole = {.box = {0, 0, static_cast<float>(size.width), static_cast<float>(size.height)}};
    return embed::picture_from_frame(whole, {view.size});
  };
  if (view.input == AttributeInput::kPicture) return stretched_over(item.picture.size);
  return embed::picture_from_crop(*item.face).after(stretched_over(kCropSize));
}

}  // namespace

float View::gain() const {
  constexpr float kPapersInputs = 32 * 30;
  constexpr float kEmbeddingGain = 6;  // About a 32x30 picture's distance from the mean.
  if (!has_pixels()) return plain ? 1 : kEmbeddingGain;
  return plain ? 1.F / 255 : std::sqrt(kPapersInputs / static_cast<float>(inputs()));
}

compute::Matrix look_at(compute::Workspace& workspace, const View& view,
                        std::span<const embed::FaceInPicture> faces) {
  compute::Queue& queue = *workspace.queue;
  const compute::Matrix rows = {workspace.inputs.reserve(queue, sizeof(float) * faces.size() * view.inputs()),
                                static_cast<int>(faces.size()), view.inputs()};
  if (!view.has_pixels()) {
    std::vector<float> embeddings;
    for (const embed::FaceInPicture& item : faces)
      embeddings.insert(embeddings.end(), item.face->embedding.begin(), item.face->embedding.end());
    embeddings.resize(floats_of(rows));
    queue.upload(std::as_bytes(std::span(embeddings)), rows.values);
    queue.subspace().normalise(rows);
    return rows;
  }
  std::vector<compute::WarpJob> jobs;
  for (const embed::FaceInPicture& item : faces)
    jobs.push_back({item.picture, picture_from_view(view, item)});
  workspace.sample(jobs, view.size, rows.values);
  if (!view.plain) queue.subspace().minmax_normalise(rows);
  return rows;
}

std::vector<float> shifted(std::span<const float> picture, Size size, int which) {
  const int distance = std::max((size.width + 16) / 32, 1) * (which % 2 == 0 ? 1 : -1);
  const int across = which < 2 ? distance : 0;
  const int down = which < 2 ? 0 : distance;
  std::vector<float> copy;
  copy.reserve(picture.size());
  for (int y = 0; y < size.height; ++y) {
    const float* row =
        &picture[static_cast<std::size_t>(std::clamp(y - down, 0, size.height - 1)) * size.width];
    for (int x = 0; x < size.width; ++x) copy.push_back(row[std::clamp(x - across, 0, size.width - 1)]);
  }
  return copy;
}

}  // namespace mien::classify

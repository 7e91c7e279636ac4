#include "api/train/training_set_loader.h"

#include "base/error.h"
#include "base/unicode.h"
#include "engine/pictures/picture_reader.h"
#include "engine/runtime/model_files.h"
#include "mien/outputs.h"
#include "store/spelling.h"

namespace mien::engine {
namespace {

void attempt(Item& item, const std::function<void()>& work) {
  try {
    if (item.photo.error.empty()) work();
  } catch (const Error& error) {
    item.photo.error = error.what();
  }
}

Job job_for(std::span<const Portrait> portraits) {
  return {.count = portraits.size(),
          .picture = [portraits](std::size_t index) -> const Picture& { return portraits[index].picture; },
          .reads_images = true};
}

}  // namespace

void check_training_outputs(const std::filesystem::path& model,
                            std::span<const std::filesystem::path> pictures,
                            std::span<const std::span<const Portrait>> sets, const EngineOptions& options) {
  std::vector<Output> outputs = {{model, Output::Kind::kModel}};
  for (const std::filesystem::path& path : pictures) {
    if (!path.empty()) outputs.push_back({path});
  }
  for (const Output& output : outputs) {
    const std::filesystem::path& path = output.path;
    std::error_code ignored;
    if (!path.has_filename() || std::filesystem::is_directory(path, ignored))
      fail("{}: this is a folder, not a file", path.string());
    if (path.has_parent_path() && !std::filesystem::is_directory(path.parent_path(), ignored))
      fail(kNotFound, "{}: there is no such folder", path.parent_path().string());
  }
  std::vector<std::filesystem::path> inputs;
  for (const std::span<const Portrait> portraits : sets) {
    for (const Portrait& portrait : portraits) inputs.push_back(PictureReader::path(portrait.picture));
  }
  check_outputs(outputs, inputs, options);
}

std::optional<Size> commonest_size(std::span<const Portrait> portraits, ModelSet& models) {
  std::map<std::pair<int, int>, int> counts;
  Job job = job_for(portraits);
  job.on_result = [&](const Item& item) {
    if (item.photo.error.empty()) ++counts[{item.photo.width, item.photo.height}];
  };
  run_pipeline(models, job);
  if (counts.empty()) return std::nullopt;
  // Among equally common sizes the larger wins, so that a stray thumbnail does not blur the rest.
  const auto [width, height] = std::ranges::max_element(counts, {}, [](const auto& entry) {
                                 return std::pair(entry.second, 1. * entry.first.first * entry.first.second);
                               })->first;
  if (counts.size() > 1)
    models.notice(fmt::format("the pictures come in {} sizes; all are stretched to {}x{}", counts.size(),
                              width, height));
  return Size{width, height};
}

void load_training_set(std::span<const Portrait> portraits, ModelSet& models, bool embeds,
                       const std::function<void(compute::Workspace&, Item&)>& measure,
                       const std::function<void(std::size_t, const std::string&)>& keep,
                       const PhotoSink& sink) {
  constexpr float kCroppedShare = 0.5F;
  std::size_t cropped = 0;
  std::map<std::string, std::string> spellings;  // The first of each label, by its NFC form.
  Job job = job_for(portraits);
  job.embeds = embeds;
  job.dominant_only = true;
  job.device_stage = [&](const compute::Device& /*device*/, compute::Workspace& workspace,
                         std::span<Item> items) {
    for (Item& item : items) {
      attempt(item, [&] {
        if (item.tied) fail("several faces are equally large and central; crop the picture to one");
        if (!item.photo.faces.empty()) measure(workspace, item);
      });
    }
  };
  job.on_result = [&](Item& item) {
    const Photo& photo = item.photo;
    attempt(item, [&] {
      const float picture_area = static_cast<float>(photo.width) * static_cast<float>(photo.height);
      if (photo.faces.empty() || area(photo.faces[0].box) > kCroppedShare * picture_area) ++cropped;
      if (photo.faces.empty()) fail("no face was found");
      const std::string label = store::checked_name(portraits[photo.index].name);
      keep(photo.index, spellings.try_emplace(composed(label), label).first->second);
    });
    if (sink) sink(std::move(item.photo));
  };
  run_pipeline(models, job);
  if (models.detector() != kNoDetector && 2 * cropped > portraits.size())
    models.notice(
        "most pictures show no face, or little else. If they are cropped faces, try --detector none");
}

}  // namespace mien::engine

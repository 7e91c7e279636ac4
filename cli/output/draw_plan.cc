#include "output/draw_plan.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "fail.h"
#include "mien/outputs.h"
#include "text.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

bool is_file(const Picture& picture) {
  std::error_code ignored;
  return picture.name() != kStandardInput && fs::is_regular_file(picture.name(), ignored);
}

fs::path full_path(const fs::path& path) { return fs::absolute(path).lexically_normal(); }

/// Absolute, without links, dots or a final slash, as far as the path exists.
fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  if (error) real = fs::absolute(path).lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

/// True if `path` is `folder` or lies below it. Links are not followed.
bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

fs::path common_folder(const Inputs& inputs) {
  fs::path common;
  const auto include = [&](const fs::path& path) {
    const fs::path folder = full_path(path).parent_path();
    if (common.empty()) common = folder;
    while (!is_within(folder, common)) common = common.parent_path();
  };
  for (const fs::path& folder : inputs.folders()) include(folder / "");
  for (const Picture& picture : inputs.pictures()) {
    if (is_file(picture)) include(picture.name());
  }
  return common;
}

/// Copies are JPEG or PNG, so a.webp becomes a.webp.jpg.
fs::path mirrored_path(const Picture& picture, const fs::path& common) {
  fs::path path = is_file(picture) ? full_path(picture.name()).lexically_relative(common) : "stdin";
  const std::string extension = lower_case(path.extension());
  if (extension != ".jpg" && extension != ".jpeg" && extension != ".png") path += ".jpg";
  return path;
}

std::vector<std::string> distinct_paths(const Inputs& inputs, const fs::path& folder) {
  const fs::path common = common_folder(inputs);
  std::vector<std::string> paths;
  paths.reserve(inputs.pictures().size());  // `taken` points into it.
  std::set<std::string_view> taken;
  for (const Picture& picture : inputs.pictures()) {
    const fs::path wanted = folder / mirrored_path(picture, common);
    std::string path = wanted;
    for (int copy = 2; taken.contains(path); ++copy) {
      path = fs::path(wanted).replace_extension(fmt::format("{}{}", copy, wanted.extension().string()));
    }
    taken.insert(paths.emplace_back(std::move(path)));
  }
  return paths;
}

void check_copies(const Inputs& inputs, std::span<const std::string> paths, const EngineOptions& options) {
  std::vector<Output> copies;
  for (const std::string& path : paths) copies.push_back({.path = path, .in_folder = true});
  std::vector<fs::path> originals;
  for (const Picture& picture : inputs.pictures())
    originals.emplace_back(picture.name() == kStandardInput ? "/dev/stdin" : picture.name());
  check_outputs(copies, originals, options);
}

/// Marks an output folder inside an input folder, so that later searches skip the copies. Throws if the mark
/// would hide any original.
void mark_as_drawn(const Inputs& inputs, const fs::path& folder) {
  const fs::path real = real_path(folder);
  for (const Picture& picture : inputs.pictures()) {
    if (is_file(picture) && is_within(real_path(full_path(picture.name()).parent_path()), real)) {
      fail("{}: the folder holds inputs, such as {}. Choose another folder.", folder.string(),
           picture.name());
    }
  }
  make_folder(folder);
  const fs::path marker = folder / kDrawnMarker;
  if (!(std::ofstream(marker) << "mien leaves this folder out when it looks for pictures.\n" << std::flush)) {
    fail("{}: the file cannot be written ({})", marker.string(), errno_message());
  }
}

}  // namespace

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("{}: the folder cannot be made ({})", folder.string(), error.message());
}

std::vector<std::string> plan_drawing(const Inputs& inputs, const fs::path& folder,
                                      const EngineOptions& options) {
  std::vector<std::string> paths = distinct_paths(inputs, folder);
  check_copies(inputs, paths, options);
  const fs::path real = real_path(folder);
  if (std::ranges::any_of(inputs.folders(),
                          [&](const fs::path& input) { return is_within(real, real_path(input)); })) {
    mark_as_drawn(inputs, folder);
  }
  make_folder(folder);
  return paths;
}

}  // namespace mien::cli

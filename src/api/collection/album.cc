#include "api/collection/album.h"

#include <functional>
#include <set>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/file.h"
#include "base/stop.h"
#include "mien/picture.h"
#include "video/excerpt.h"

namespace mien::collection {
namespace {

namespace fs = std::filesystem;

bool is_taken(const fs::path& name) { return fs::exists(fs::symlink_status(name)); }

/// A copy is known by its size and time.
bool holds_file(const fs::path& target, const fs::path& source) {
  std::error_code error;
  return fs::equivalent(target, source, error) ||
         (!fs::is_symlink(target, error) && fs::file_size(target, error) == fs::file_size(source) &&
          fs::last_write_time(target, error) == fs::last_write_time(source));
}

void copy_whole(const fs::path& source, const fs::path& target) {
  const AtomicFile file(target);
  fs::copy_file(source, file.temporary(), fs::copy_options::overwrite_existing);
  fs::last_write_time(file.temporary(), fs::last_write_time(source));
  file.finish();
}

/// The first of `stem`, `stem`-2 and so on that no other file of this run has `used`, and that is free or
/// `is_own` already.
fs::path choose_name(const fs::path& stem, const fs::path& extension, std::set<fs::path>& used,
                     const std::function<bool(const fs::path&)>& is_own) {
  for (int number = 1;; ++number) {
    fs::path target = fmt::format("{}{}{}", stem.native(), number == 1 ? "" : fmt::format("-{}", number),
                                  extension.native());
    if ((!is_taken(target) || is_own(target)) && used.insert(target).second) return target;
  }
}

/// Returns false if the file was there already.
bool place_file(const fs::path& folder, const fs::path& source, bool copies, std::set<fs::path>& used) {
  const fs::path target = choose_name(folder / source.stem(), source.extension(), used,
                                      [&](const fs::path& taken) { return holds_file(taken, source); });
  if (copies && fs::is_symlink(target)) fs::remove(target);
  if (is_taken(target)) return false;
  copies ? copy_whole(source, target) : fs::create_symlink(fs::absolute(source), target);
  return true;
}

/// The same for a scene, which is known by its name and by having its video's time.
bool place_scene(const fs::path& folder, const fs::path& source, const Scene& scene,
                 std::set<fs::path>& used) {
  const auto clock = [](double seconds) {
    return fmt::format("{}m{:02}s", static_cast<int>(seconds) / 60, static_cast<int>(seconds) % 60);
  };
  const fs::file_time_type time = fs::last_write_time(source);
  const fs::path target = choose_name(
      folder / fmt::format("{}-{}-{}", source.stem().native(), clock(scene.start), clock(scene.end)), ".mp4",
      used, [&](const fs::path& taken) { return fs::last_write_time(taken) == time; });
  if (is_taken(target)) return false;
  video::write_excerpt(source, scene.start, scene.end, target);
  fs::last_write_time(target, time);
  return true;
}

}  // namespace

ExportSummary fill_album(const fs::path& folder, std::span<const AlbumEntry> entries,
                         const ExportOptions& options, const Reporting& reporting) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail(kResource, "{}: the folder cannot be made ({})", folder.native(), error.message());
  // So that `index` does not store the album's photos a second time.
  if (fs::is_empty(folder, error)) write_file(folder / kDrawnMarker, {});

  ExportSummary summary;
  std::set<fs::path> used;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    throw_if_stopped();
    const auto& [file, scene] = entries[i];
    std::string cause;
    try {
      if (!fs::is_regular_file(file)) fail(kNotFound, "the file is missing");
      const bool is_new =
          scene ? place_scene(folder, file, *scene, used) : place_file(folder, file, options.copy, used);
      ++(is_new ? summary.added : summary.unchanged);
    } catch (const Error& failure) {
      cause = failure.what();
    } catch (const fs::filesystem_error& failure) {
      cause = fmt::format("it cannot be {} ({})", options.copy ? "copied" : "linked; copies may work",
                          failure.code().message());
    }
    summary.failed += cause.empty() ? 0 : 1;
    if (!cause.empty() && reporting.failure) reporting.failure(file, cause);
    if (reporting.progress) reporting.progress(i + 1, entries.size());
  }
  return summary;
}

}  // namespace mien::collection

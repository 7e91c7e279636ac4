#include "api/watch/snapshot_folder.h"

#include <fmt/chrono.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/text.h"
#include "media/image/encode.h"

namespace mien::engine {
namespace {

namespace fs = std::filesystem;

std::string snapshot_name(const WatchEvent& event) {
  return fmt::format("{:%Y%m%dT%H%M%S}Z.{}.{}.{}.jpg",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(event.time)), event.camera, event.visit,
                     event.identity ? fmt::format("person{}", event.identity->person) : "stranger");
}

/// The person in a snapshot, or 0 for a stranger. Empty if the file is no snapshot.
std::optional<std::int64_t> person_in(const fs::path& file) {
  constexpr std::string_view kPerson = ".person";
  if (fnmatch("2???????T??????Z.*.[0-9]*.*.jpg", file.filename().c_str(), 0) != 0) return std::nullopt;
  const std::string who = file.stem().extension();
  if (who == ".stranger") return 0;
  return who.starts_with(kPerson) ? parse_number<std::int64_t>(who.substr(kPerson.size())) : std::nullopt;
}

}  // namespace

bool has_named_snapshots(const fs::path& folder) {
  std::error_code ignored;
  return std::any_of(fs::directory_iterator(folder, ignored), {}, [](const fs::directory_entry& entry) {
    return person_in(entry.path()).value_or(0) != 0;
  });
}

SnapshotFolder::SnapshotFolder(const fs::path& folder, double keep_days)
    : folder_(real_path(folder)), lifetime_(keep_days * std::chrono::days(1)) {
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  if (mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    fail(kResource, "{}: the folder cannot be made ({})", folder.string(), errno_message());
  scratch_file_beside(folder_ / "snapshot.jpg");
}

void SnapshotFolder::attach(WatchEvent& event, const Image& picture) {
  constexpr int kQuality = 88;
  std::error_code ignored;
  if (const auto earlier = by_visit_.extract(event.visit)) {
    if (event.kind == WatchEvent::Kind::kNamed) fs::remove(earlier.mapped(), ignored);
    if (fs::exists(earlier.mapped(), ignored)) event.snapshot = earlier.mapped();
  }
  const bool is_forgotten = event.kind == WatchEvent::Kind::kNamed && !event.identity;
  if (event.kind == WatchEvent::Kind::kLeft || is_forgotten) return;
  const fs::path path = folder_ / snapshot_name(event);
  event.jpeg = media::encode_compact_jpeg(picture, kQuality);
  const AtomicFile file(path);
  fs::permissions(file.temporary(), fs::perms::owner_read | fs::perms::owner_write, ignored);
  file.write(event.jpeg);
  file.finish();
  event.snapshot = by_visit_[event.visit] = path;
}

void SnapshotFolder::sweep(const std::optional<std::set<std::int64_t>>& people) const {
  constexpr std::size_t kMostSnapshots = 10'000;
  const auto now = fs::file_time_type::clock::now();
  std::vector<fs::path> kept;
  std::error_code failure;
  std::error_code ignored;
  for (fs::directory_iterator entry(folder_, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::optional<std::int64_t> person = person_in(entry->path());
    if (!person) continue;
    const fs::file_time_type written = entry->last_write_time(ignored);
    if (ignored || now - written > lifetime_ || (*person != 0 && people && !people->contains(*person))) {
      fs::remove(entry->path(), ignored);
    } else {
      kept.push_back(entry->path());
    }
  }
  if (kept.size() <= kMostSnapshots) return;
  std::ranges::sort(kept, std::greater());
  for (const fs::path& file : std::span(kept).subspan(kMostSnapshots)) fs::remove(file, ignored);
}

}  // namespace mien::engine

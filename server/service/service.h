#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "http/events.h"
#include "log.h"
#include "mien/engine.h"
#include "mien/gallery.h"
#include "options.h"
#include "service/background_indexer.h"

namespace mien::server {

/// The library's objects for the gallery, all with its models and in one session.
struct Handles {
  EngineOptions options;
  Collection collection;
  Gallery gallery;
  Engine engine;
};

/// The gallery that is served, as every protocol's routes share it.
class Service {
 public:
  /// Checks the folders and opens the device.
  Service(const cli::Options& options, Log& log);

  /// Makes the gallery if need be, loads its models, starts indexing and watches the file for changes by
  /// any program. `handles` needs this first.
  void start();

  /// Ends the indexing and the watching.
  void stop();

  /// A request keeps those that it got, even if the gallery is replaced meanwhile. Throws a Refusal while the
  /// gallery cannot be opened.
  std::shared_ptr<Handles> handles();
  const std::filesystem::path& gallery_path() const { return path_; }
  /// The user's, in the handles' session, for calls that open the gallery themselves.
  const EngineOptions& given_options() const { return options_; }
  bool uses_a_gpu() const { return uses_a_gpu_; }
  Events& events() { return events_; }
  BackgroundIndexer& indexer() { return indexer_; }

  /// Stores a portrait, and has the indexed faces named after it. Throws if it cannot be enrolled.
  Enrollment enroll(const Portrait& portrait);
  /// Held during a correction and the checks before it.
  std::mutex& corrections() { return corrections_; }

 private:
  void open_handles(const EngineOptions& options);
  void look_for_changes();
  void follow_gallery(std::uint64_t inode);

  Log& log_;
  std::filesystem::path path_;
  EngineOptions options_;
  bool uses_a_gpu_ = false;
  std::atomic<bool> has_started_ = false;
  std::mutex mutex_;
  std::shared_ptr<Handles> handles_;
  std::string fault_;  // Why there are none.
  std::mutex corrections_;
  std::uint64_t inode_ = 0;
  std::filesystem::file_time_type changed_at_;
  std::int64_t revision_ = 0;
  Events events_;
  BackgroundIndexer indexer_;
  std::jthread watcher_;
};

/// The result for one picture from a call that takes many, since that has its size too. Throws its error.
Photo photo_of(const Picture& picture,
               const std::function<void(std::span<const Picture>, const PhotoSink&)>& call);

}  // namespace mien::server

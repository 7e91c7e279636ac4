#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mien/export.h"
#include "mien/face.h"
#include "mien/options.h"

namespace mien {

struct Camera {
  std::string name;  ///< Up to 64 ASCII letters, digits, - and _.
  /// A stream's address, a device under /dev, or a file, which is played once at its own pace.
  std::string address;
};

struct WatchOptions {
  std::optional<float> threshold;  ///< As in IdentifyOptions.
  /// As in IdentifyOptions, for one look at a face. With neither: 1e-4, if the embedder knows its rates.
  std::optional<double> false_accept;
  double absence = 10;              ///< Someone has left after so many seconds out of sight.
  std::filesystem::path snapshots;  ///< The folder for a picture of each visitor; empty for no pictures.
  double keep_days = 7;             ///< Snapshots are then deleted.
};

struct WatchEvent {
  enum class Kind : std::uint8_t {
    kArrived,
    kNamed,  ///< Someone who has arrived has got a name or another one, or has lost it.
    kLeft,
    kConnected,  ///< The camera's first frame has come, or its first since it was lost.
    kLost,
  };

  Kind kind = Kind::kArrived;
  /// For kArrived, when the face was first seen. For kLeft, when it was last seen.
  std::chrono::system_clock::time_point time;
  std::string camera;
  /// Why a camera is lost. For kLeft, "lost" or "stopped" if the person may still be there.
  std::string reason;

  // The rest is only for events about a person.
  std::int64_t visit = 0;          ///< From 1. The events of one stay before one camera share it.
  std::optional<Match> identity;   ///< Empty for a stranger, and in doubt.
  Box box;                         ///< Where the face was last seen, with square pixels.
  std::filesystem::path snapshot;  ///< The visit's picture, if there is one.
  std::vector<std::uint8_t> jpeg;  ///< Its content, in the event for which it was written.
};

/// Tells who arrives at each camera and who leaves, until a StopScope ends it or every camera is a file that
/// has ended. A camera that fails is tried again for ever. The gallery is made if need be, by default with
/// the accurate preset, and changes to it apply within a second. `sink` is called on the caller's thread,
/// and no frame is searched meanwhile. An exception from it ends the work.
MIEN_API void watch(const std::filesystem::path& gallery, std::span<const Camera> cameras,
                    const std::function<void(const WatchEvent&)>& sink, const WatchOptions& watching = {},
                    const EngineOptions& options = {});

}  // namespace mien

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mien/error.h"

namespace mien {

/// Pixels from the top left of the picture as displayed, after any EXIF rotation.
struct Point {
  float x = 0;
  float y = 0;
};

/// A point of a face mesh.
struct MeshPoint {
  float x = 0;
  float y = 0;
  float z = 0;  ///< Depth behind the head's centre, in the same pixels.
};

struct Box {
  float x = 0;  ///< The left edge.
  float y = 0;  ///< The top edge.
  float width = 0;
  float height = 0;
};

/// A person of a gallery, and how much a face looks like them.
struct Match {
  std::string name;
  std::int64_t person = 0;  ///< A lasting handle within the gallery.
  float similarity = 0;     ///< To the person's nearest enrolled face; higher is closer, at most 1.
  std::string uid;          ///< From an address book, as is `email`.
  std::string email;
};

/// Left and right are the subject's.
enum class Direction { kStraight, kLeft, kRight, kUp };

/// Where a head points, in degrees.
struct Pose {
  float yaw = 0;    ///< Toward the subject's left, which is the picture's right.
  float pitch = 0;  ///< Upward.
  float roll = 0;   ///< Clockwise in the picture.
  Direction direction = Direction::kStraight;
};

/// What a trained classifier says of a face.
struct Attribute {
  std::string name;  ///< The model's file name, without its extension.
  std::string label;
  float score = 0;  ///< From 0 to 1.
};

/// One appearance of a face in a video, in seconds from its start.
struct Scene {
  double start = 0;
  double end = 0;
  double time = 0;  ///< Of the frame that the face's box belongs to.
};

struct Face {
  static constexpr int kMeshPoints = 468;
  static constexpr int kCropSide = 112;
  static constexpr float kLive = 0.5F;  ///< The least `liveness` of a live face.

  Box box;
  float score = 0;  ///< The detector's confidence, from 0 to 1.
  /// Eye, eye, nose, mouth corner, mouth corner, picture left first. Only the eyes from a cascade; or none.
  std::vector<Point> landmarks;
  std::vector<float> embedding;  ///< Of unit length, except from eigenfaces. Empty after `detect`.
  /// With an embedding: from 0 to 1. Under 0.3 the face is too poor to name or group.
  float quality = 1;
  std::optional<Match> identity;  ///< From `identify`; empty for a stranger.
  /// From `identify`: that of `identity`, or of a stranger's nearest person.
  std::optional<float> similarity;
  std::vector<Match> matches;         ///< From `identify` with `top`: the nearest people, nearest first.
  std::optional<Pose> pose;           ///< For a face with five landmarks.
  std::vector<Attribute> attributes;  ///< One for each of `EngineOptions::attributes`.
  std::int64_t id = 0;                ///< From a Collection: a lasting handle to the stored face.
  std::int64_t group = 0;             ///< A lasting handle to its group; 0 until it is grouped.
  std::vector<MeshPoint> mesh;    ///< With `EngineOptions::mesh`: 468 points; empty if the mesh sees no face.
  std::optional<float> liveness;  ///< With `EngineOptions::liveness`: from 0 to 1. From 0.5 on it is live.
  /// With `EngineOptions::crops`: the aligned face, as RGB bytes of [kCropSide][kCropSide][3].
  std::vector<std::uint8_t> crop;
  std::optional<Scene> scene;  ///< From a Collection, for a face in a video.
};

/// What was found in one picture of a batch.
struct Photo {
  std::size_t index = 0;  ///< The picture's position in the batch.
  int width = 0;
  int height = 0;
  std::vector<Face> faces;       ///< Highest score first.
  std::string error;             ///< Why the picture could not be read, without its name; empty on success.
  std::vector<Face> left_clear;  ///< From `blur_pictures`: the faces that are not covered.
  Error::Kind error_kind = Error::Kind::kBadInput;  ///< Of `error`, if there is one.
  std::int64_t id = 0;  ///< From a Collection: a lasting handle to an indexed photo or video.
  std::string taken;    ///< For those: the local time, as in 2020-05-17T14:30:00; empty if it is not stored.
};

/// Receives a batch's results one at a time and in input order, possibly on a worker thread.
/// An exception thrown here ends the batch and reaches its caller.
using PhotoSink = std::function<void(Photo)>;

}  // namespace mien

#include "mien/gallery.h"

#include <array>
#include <chrono>
#include <cmath>

#include "base/crop_template.h"
#include "base/error.h"
#include "base/sha256.h"
#include "base/stop.h"
#include "engine/pictures/picture_reader.h"
#include "engine/pipeline/face_choice.h"
#include "engine/pipeline/given_faces.h"
#include "engine/pipeline/mixed_inputs.h"
#include "engine/pipeline/recognizer.h"
#include "engine/pipeline/video_faces.h"
#include "engine/runtime/model_signature.h"
#include "media/image/content_digest.h"
#include "media/image/encode.h"
#include "media/image/file_kinds.h"
#include "search/knn_vote.h"
#include "store/roster.h"

namespace mien {
namespace {

using engine::Item;
using store::GalleryFile;

/// Prepares the record of a computed portrait, or throws why it cannot be enrolled.
store::NewFace record_of(const Portrait& portrait, const Item& item) {
  if (!item.photo.error.empty()) fail("{}", item.photo.error);
  std::string name = store::checked_name(portrait.name);
  if (item.photo.faces.empty()) fail("no face was found");
  if (item.tied)
    fail("several faces are equally large and central; crop the picture to {}, or choose the face by its box",
         name);
  std::string digest = media::pixel_digest(item.image);
  // Several people may be enrolled from one picture.
  const Point middle = centre(item.photo.faces[0].box);
  if (item.minor) digest += fmt::format(" at {:.0f},{:.0f}", middle.x, middle.y);
  return {std::move(name),
          portrait.picture.name(),
          std::move(digest),
          item.photo.faces[0],
          media::encode_png(item.crops[0]),
          media::content_digest(item.file, item.image, {item.photo.width, item.photo.height}),
          {portrait.uid, portrait.email}};
}

/// The same for a face without a picture, whose embedding then identifies it.
store::NewFace record_of(const NamedFace& named, engine::ModelSet& models) {
  std::string name = store::checked_name(named.name);
  Face face = engine::checked_face(models, named.face);
  if (!std::isfinite(face.box.x + face.box.y + area(face.box) + face.score))
    fail("the face's box or score is not finite");
  if (face.landmarks.size() > kCropLandmarks.size())
    fail("the face has {} landmarks; it can have at most {}", face.landmarks.size(), kCropLandmarks.size());
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(face.embedding.data()),
                        std::span(face.embedding).size_bytes());
  std::string digest = "0x0 " + sha256(bytes);
  return {.name = std::move(name),
          .source = "embedding",
          .picture_digest = std::move(digest),
          .face = std::move(face),
          .contact = {named.uid, named.email}};
}

}  // namespace

class Gallery::State : public engine::Recognizer {
 public:
  State(const std::filesystem::path& path, GalleryFile::Mode mode, const EngineOptions& options)
      : Recognizer(GalleryFile(path, mode), options) {
    models();  // Another embedder is refused at once.
  }

  /// A connection for one call, which keeps no other waiting.
  GalleryFile connect() { return file().new_connection(); }

  void enroll_portraits(std::span<const Portrait> portraits, const EnrollmentSink& sink) {
    // Each commit waits for the disk, so faces are stored in groups.
    constexpr auto kCommitInterval = std::chrono::milliseconds(250);
    bool has_box = false;
    for (const Portrait& portrait : portraits) {
      if (portrait.box) with_context(portrait.picture.name(), [&] { engine::check_box(*portrait.box); });
      has_box = has_box || portrait.box;
    }
    Pending pending;
    auto last_commit = std::chrono::steady_clock::now();
    const auto prepare = [&](Item& item) {
      try {
        item.result = record_of(portraits[item.photo.index], item);
      } catch (const Error& error) {
        item.photo.error = error.what();
      }
    };
    const auto collect = [&](Item& item) {
      const Photo& photo = item.photo;
      pending.outcomes.push_back({.index = photo.index,
                                  .width = photo.width,
                                  .height = photo.height,
                                  .error = photo.error,
                                  .error_kind = photo.error_kind});
      if (photo.error.empty())
        pending.records.push_back(std::any_cast<store::NewFace>(std::move(item.result)));
      if (std::chrono::steady_clock::now() - last_commit < kCommitInterval) return;
      commit(std::exchange(pending, {}), sink);
      last_commit = std::chrono::steady_clock::now();
    };
    run_pipeline(models(),
                 {.count = portraits.size(),
                  .picture = [&](std::size_t index) -> const Picture& { return portraits[index].picture; },
                  .embeds = true,
                  .search = engine::search_for_naming(has_box),
                  .dominant_only = true,
                  .box = [&](std::size_t index) { return portraits[index].box; },
                  .keeps_crops = true,
                  .keeps_file = true,
                  .reads_images = true,
                  .host_stage = prepare,
                  .on_result = collect});
    commit(std::move(pending), sink);
  }

  void enroll_video(const Portrait& portrait, const EnrollmentSink& sink) {
    const std::string file = PictureReader::path(portrait.picture);
    Pending pending = {.outcomes = {{}}};
    Enrollment& outcome = pending.outcomes[0];
    std::error_code unreadable;
    const std::uintmax_t bytes = std::filesystem::file_size(file, unreadable);
    const engine::VideoResources resources = {
        models(), engine::prepare_for_videos(models(), unreadable ? 0 : static_cast<double>(bytes)),
        models().runtime().threads()};
    try {
      if (portrait.box) fail("a box chooses a face in a picture, and cannot go with a video");
      std::string name = store::checked_name(portrait.name);
      const std::string digest = media::sampled_digest(file);
      auto [seen, size] = engine::find_main_person(resources, file);
      outcome = {.width = size.width, .height = size.height};
      pending.records.push_back({.name = std::move(name),
                                 .source = file,
                                 .picture_digest = fmt::format("{}x{} {}", size.width, size.height, digest),
                                 .face = std::move(seen.face),
                                 .crop = media::encode_png(seen.crop),
                                 .contact = {portrait.uid, portrait.email}});
    } catch (const Error& error) {
      throw_if_stopped();
      outcome = {.error = error.what(), .error_kind = error.kind()};
    }
    commit(std::move(pending), sink);
  }

  void enroll_faces(std::span<const NamedFace> faces, const EnrollmentSink& sink) {
    Pending pending;
    models().embedder();  // A missing model is no fault of one face.
    for (const NamedFace& face : faces) {
      Enrollment outcome = {.index = pending.outcomes.size()};
      try {
        pending.records.push_back(record_of(face, models()));
      } catch (const Error& error) {
        outcome.error = error.what();
        outcome.error_kind = error.kind();
      }
      pending.outcomes.push_back(std::move(outcome));
    }
    commit(std::move(pending), sink);
  }

  engine::Job identify_job(const IdentifyOptions& options) {
    analysis::check_options(options);
    engine::Job job = {.embeds = true,
                       .search = engine::search_for_naming(options.box.has_value()),
                       .gives_crops = models().options().crops,
                       .identifier = identifier(),
                       .naming = options};
    if (options.box) {
      engine::check_box(*options.box);
      job.box = [box = options.box](std::size_t /*index*/) { return box; };
    }
    return job;
  }

  std::vector<Face> identify_faces(std::span<const Face> given, const IdentifyOptions& options) {
    constexpr double kCoreSecondsToMultiplyAValue = 2e-10;
    analysis::check_options(options);
    if (options.box) fail("a box chooses a face in a picture, and cannot go with an embedding");
    const std::shared_ptr<analysis::Identifier> names = identifier();
    std::vector<Face> faces;
    for (const Face& each : given) {
      const auto check = [&] { return engine::checked_face(models(), each); };
      Face& face = faces.emplace_back(
          given.size() == 1 ? check() : with_context(fmt::format("face {}", faces.size()), check));
      face.identity.reset();
      face.similarity.reset();
      face.matches.clear();
    }
    if (faces.empty()) return faces;
    analysis::FaceBatch batch;
    for (Face& face : faces) batch.add({}, {&face, 1});
    const auto products = static_cast<double>(faces.size() * names->enrolled().embeddings.values().size());
    engine::WorkspacePool& pool = models().device_for(kCoreSecondsToMultiplyAValue * products);
    const analysis::FaceStage stage = names->stage(pool.device(), options);
    engine::Runtime& runtime = models().runtime();
    runtime.execute([&] { (*stage)(*pool.acquire(runtime.threads()), batch); });
    return faces;
  }

 private:
  /// Portraits that are computed but not yet stored. Each outcome without an error has a record.
  struct Pending {
    std::vector<Enrollment> outcomes;
    std::vector<store::NewFace> records;
  };

  void commit(Pending pending, const EnrollmentSink& sink) {
    const std::vector<store::StoredFace> stored = enroll(pending.records);
    std::size_t next = 0;
    for (Enrollment& outcome : pending.outcomes) {
      if (outcome.error.empty()) {
        const store::StoredFace& face = stored[next];
        store::NewFace& record = pending.records[next++];
        outcome.face = std::move(record.face);
        outcome.id = face.id;
        outcome.person = face.person;
        outcome.added = face.added;
        outcome.face.identity = {face.name, face.person, 1, record.contact.uid, record.contact.email};
        if (face.clashes)
          outcome.error = fmt::format("this {} is already enrolled as {}",
                                      record.crop.empty() ? "embedding" : "picture", face.name);
        if (face.clashes) outcome.error_kind = kConflict;
      }
      sink(std::move(outcome));
    }
  }
};

Gallery::Gallery(std::shared_ptr<State> state) : state_(std::move(state)) {}

Gallery Gallery::open(const std::filesystem::path& path, const EngineOptions& options) {
  return Gallery(std::make_shared<State>(path, GalleryFile::Mode::kMustExist, options));
}

Gallery Gallery::open_or_create(const std::filesystem::path& path, const EngineOptions& options) {
  return Gallery(std::make_shared<State>(path, GalleryFile::Mode::kCreate, options));
}

void Gallery::enroll(std::span<const Portrait> portraits, const EnrollmentSink& sink) {
  const auto is_video = [](const Portrait& portrait) {
    return media::has_video_extension(PictureReader::path(portrait.picture));
  };
  const auto numbered_from = [&](std::size_t first) {
    return [&sink, first](Enrollment outcome) {
      outcome.index += first;
      sink(std::move(outcome));
    };
  };
  engine::for_photos_and_videos(
      portraits, is_video,
      [&](std::size_t first, std::span<const Portrait> run) {
        state_->enroll_portraits(run, numbered_from(first));
      },
      [&](std::size_t index) { state_->enroll_video(portraits[index], numbered_from(index)); });
}

Enrollment Gallery::enroll(const Portrait& portrait) {
  Enrollment result;
  enroll({&portrait, 1}, [&](Enrollment outcome) { result = std::move(outcome); });
  if (!result.error.empty()) fail(result.error_kind, "{}: {}", portrait.picture.name(), result.error);
  return result;
}

std::vector<Enrollment> Gallery::enroll(std::span<const NamedFace> faces) {
  std::vector<Enrollment> results;
  state_->enroll_faces(faces, [&](Enrollment outcome) { results.push_back(std::move(outcome)); });
  return results;
}

Enrollment Gallery::enroll(const std::string& name, const Face& face) {
  Enrollment result = std::move(enroll(std::array{NamedFace{name, face}})[0]);
  if (!result.error.empty()) fail(result.error_kind, "{}", result.error);
  return result;
}

void Gallery::identify(std::span<const Picture> pictures, const PhotoSink& sink,
                       const IdentifyOptions& options) const {
  run_pipeline(state_->models(), state_->identify_job(options), pictures, sink);
}

std::vector<Face> Gallery::identify(const Picture& picture, const IdentifyOptions& options) const {
  return faces_of_one(state_->models(), state_->identify_job(options), picture);
}

std::vector<Face> Gallery::identify(std::span<const Face> faces, const IdentifyOptions& options) const {
  return state_->identify_faces(faces, options);
}

Face Gallery::identify(const Face& face, const IdentifyOptions& options) const {
  return std::move(state_->identify_faces({&face, 1}, options)[0]);
}

std::vector<float> Gallery::thresholds(const Face& face) const {
  return search::thresholds_of_matches(engine::checked_face(state_->models(), face),
                                       state_->identifier()->enrolled(), state_->matching());
}

std::vector<Match> Gallery::people(const std::optional<std::string>& name) const {
  return state_->connect().fetch(
      [&](store::Database& database) { return store::read_roster(database, name); });
}

Match Gallery::add_person(const std::string& name) {
  Match added;
  state_->connect().write(engine::signature_of(state_->models()),
                          [&](store::Database& database) { added = store::add_to_roster(database, name); });
  return added;
}

std::vector<Face> Gallery::enrolled(const std::optional<std::string>& name) const {
  return state_->connect().fetch(
      [&](store::Database& database) { return store::list_enrolled(database, name); });
}

std::optional<Face> Gallery::enrolled_face(std::int64_t id) const {
  return state_->connect().fetch(
      [&](store::Database& database) { return store::read_enrolled(database, id); });
}

std::vector<Face> Gallery::unenroll(std::span<const std::int64_t> faces) {
  std::vector<Face> erased;
  if (!faces.empty())
    state_->connect().write(
        [&](store::Database& database) { erased = store::erase_enrolled(database, faces); });
  return erased;
}

void Gallery::remove_people(std::span<const Match> people) {
  if (!people.empty())
    state_->connect().write([&](store::Database& database) { store::erase_people(database, people); });
}

bool Gallery::has_contacts() const { return !state_->identifier()->enrolled().contacts.empty(); }

}  // namespace mien

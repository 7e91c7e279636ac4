#include "mien/gallery.h"

#include <chrono>

#include "base/error.h"
#include "base/sha256.h"
#include "engine/pipeline/recognizer.h"
#include "media/image/content_digest.h"
#include "media/image/encode.h"

namespace mien {
namespace {

using engine::Item;
using store::GalleryFile;

/// Prepares the record of a computed portrait, or throws why it cannot be enrolled.
store::NewFace record_of(const Portrait& portrait, const Item& item) {
  if (!item.photo.error.empty()) fail("{}", item.photo.error);
  std::string name = store::checked_name(portrait.name);
  if (item.photo.faces.empty()) fail("no face was found");
  if (item.tied) fail("several faces are equally large and central; crop the picture to {}", name);
  return {std::move(name),
          portrait.picture.name(),
          fmt::format("{}x{} {}", item.photo.width, item.photo.height, sha256(item.image.bytes())),
          item.photo.faces[0],
          media::encode_png(item.crops[0]),
          media::content_digest(item.file, item.image, {item.photo.width, item.photo.height}),
          {portrait.uid, portrait.email}};
}

}  // namespace

class Gallery::State : public engine::Recognizer {
 public:
  State(const std::filesystem::path& path, GalleryFile::Mode mode, const EngineOptions& options)
      : Recognizer(GalleryFile(path, mode), options) {
    models();  // Another embedder is refused at once.
  }

  void enroll_portraits(std::span<const Portrait> portraits, const EnrollmentSink& sink) {
    // Each commit waits for the disk, so faces are stored in groups.
    constexpr auto kCommitInterval = std::chrono::milliseconds(250);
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
                  .search = detect::Search::kCoarseToFine,
                  .dominant_only = true,
                  .keeps_crops = true,
                  .keeps_file = true,
                  .reads_images = true,
                  .host_stage = prepare,
                  .on_result = collect});
    commit(std::move(pending), sink);
  }

  engine::Job identify_job(const IdentifyOptions& options) {
    analysis::check_options(options);
    return {.embeds = true,
            .search = detect::Search::kCoarseToFine,
            .identifier = identifier(),
            .naming = options};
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
        if (face.clashes) outcome.error = fmt::format("this picture is already enrolled as {}", face.name);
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
  state_->enroll_portraits(portraits, sink);
}

Enrollment Gallery::enroll(const Portrait& portrait) {
  Enrollment result;
  enroll({&portrait, 1}, [&](Enrollment outcome) { result = std::move(outcome); });
  if (!result.error.empty()) fail(result.error_kind, "{}: {}", portrait.picture.name(), result.error);
  return result;
}

void Gallery::identify(std::span<const Picture> pictures, const PhotoSink& sink,
                       const IdentifyOptions& options) const {
  run_pipeline(state_->models(), state_->identify_job(options), pictures, sink);
}

std::vector<Face> Gallery::identify(const Picture& picture, const IdentifyOptions& options) const {
  return faces_of_one(state_->models(), state_->identify_job(options), picture);
}

bool Gallery::has_contacts() const { return !state_->identifier()->enrolled().contacts.empty(); }

}  // namespace mien

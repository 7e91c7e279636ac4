#include "mien/gallery.h"

#include <chrono>

#include "base/error.h"
#include "base/sha256.h"
#include "engine/pipeline/open_gallery.h"
#include "media/image/content_digest.h"
#include "media/image/encode.h"

namespace mien {
namespace {

using engine::Item;
using store::EnrollmentStore;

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
          media::encode_png(item.crop),
          media::content_digest(item.file, item.image, {item.photo.width, item.photo.height}),
          {portrait.uid, portrait.email}};
}

}  // namespace

class Gallery::State : engine::OpenGallery {
 public:
  using OpenGallery::has_contacts;
  using OpenGallery::OpenGallery;

  void enroll(std::span<const Portrait> portraits, const EnrollmentSink& sink) {
    // Each commit waits for the disk, so faces are stored in groups.
    constexpr auto kCommitInterval = std::chrono::milliseconds(250);
    Pending pending;
    auto last_commit = std::chrono::steady_clock::now();
    std::mutex mutex;
    std::map<std::size_t, store::NewFace> records;

    const auto prepare = [&](Item& item) {
      try {
        store::NewFace record = record_of(portraits[item.photo.index], item);
        const std::lock_guard lock(mutex);
        records[item.photo.index] = std::move(record);
      } catch (const Error& error) {
        item.photo.error = error.what();
      }
    };
    const auto deliver = [&](std::span<Item> items) {
      for (const Item& item : items) {
        const Photo& photo = item.photo;
        pending.outcomes.push_back(
            {.index = photo.index, .width = photo.width, .height = photo.height, .error = photo.error});
        const std::lock_guard lock(mutex);
        if (auto record = records.extract(photo.index)) pending.records.push_back(std::move(record.mapped()));
      }
      if (std::chrono::steady_clock::now() - last_commit < kCommitInterval) return;
      commit(std::exchange(pending, {}), sink);
      last_commit = std::chrono::steady_clock::now();
    };
    pipeline().run({.count = portraits.size(),
                    .picture = [&](std::size_t index) -> const Picture& { return portraits[index].picture; },
                    .goal = engine::Goal::kPortrait,
                    .deliver = deliver,
                    .finish = prepare});
    commit(std::move(pending), sink);
  }

  void identify(std::span<const Picture> pictures, const PhotoSink& sink, const IdentifyOptions& options) {
    engine::check_options(options);
    engine::Job job = engine::face_job(pictures, engine::Goal::kEmbed, sink);
    job.extend = [&, people = identifier()](engine::Backend& backend, compute::Workspace& workspace,
                                            std::span<Item> items) {
      people->name(backend, workspace, engine::faces_of(items), options);
    };
    pipeline().run(job);
  }

 private:
  /// Portraits that are computed but not yet stored. Each outcome without an error has a record.
  struct Pending {
    std::vector<Enrollment> outcomes;
    std::vector<store::NewFace> records;
  };

  void commit(Pending pending, const EnrollmentSink& sink) {
    const std::vector<store::StoredFace> stored = add(pending.records);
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
      }
      sink(std::move(outcome));
    }
  }
};

Gallery::Gallery(std::shared_ptr<State> state) : state_(std::move(state)) {}

Gallery Gallery::open(const std::filesystem::path& path, const EngineOptions& options) {
  return Gallery(std::make_shared<State>(path, EnrollmentStore::Mode::kMustExist, options));
}

Gallery Gallery::open_or_create(const std::filesystem::path& path, const EngineOptions& options) {
  return Gallery(std::make_shared<State>(path, EnrollmentStore::Mode::kCreate, options));
}

void Gallery::enroll(std::span<const Portrait> portraits, const EnrollmentSink& sink) {
  state_->enroll(portraits, sink);
}

Enrollment Gallery::enroll(const Portrait& portrait) {
  Enrollment result;
  enroll({&portrait, 1}, [&](Enrollment outcome) { result = std::move(outcome); });
  if (!result.error.empty()) fail("{}: {}", portrait.picture.name(), result.error);
  return result;
}

void Gallery::identify(std::span<const Picture> pictures, const PhotoSink& sink,
                       const IdentifyOptions& options) const {
  state_->identify(pictures, sink, options);
}

std::vector<Face> Gallery::identify(const Picture& picture, const IdentifyOptions& options) const {
  return engine::faces_of_one(picture,
                              [&](auto one, const PhotoSink& sink) { identify(one, sink, options); });
}

bool Gallery::has_contacts() const { return state_->has_contacts(); }

}  // namespace mien

#include "mien/collection.h"

#include "api/collection/album.h"
#include "api/collection/contact_sheet.h"
#include "api/collection/indexer.h"
#include "api/collection/marked_face.h"
#include "api/collection/previews.h"
#include "api/collection/query.h"
#include "api/collection/reembed.h"
#include "api/collection/scenes.h"
#include "api/collection/suggest.h"
#include "api/collection/xmp_sync.h"
#include "base/atomic_file.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/pictures/picture_reader.h"
#include "engine/runtime/model_signature.h"
#include "mien/outputs.h"
#include "models/preset.h"
#include "store/browsing.h"
#include "store/corrections.h"
#include "store/faces.h"
#include "store/history.h"
#include "store/people.h"
#include "store/video_faces.h"

namespace mien {

using store::GalleryFile;
using store::Subject;
using store::sqlite::Database;

/// Each call has a connection of its own, and they all share the session that keeps the models.
class Collection::State {
 public:
  State(const std::filesystem::path& path, GalleryFile::Mode mode, EngineOptions options)
      : file_(path, mode), options_(engine::with_session(std::move(options))) {}

  GalleryFile file() const { return file_.new_connection(); }
  const EngineOptions& options() const { return options_; }
  engine::Recognizer recognizer() const { return {file(), options_}; }

  void stream(const FaceQuery& wanted, const StoredPhotoSink& sink) const {
    engine::Recognizer own = recognizer();
    collection::Query(own, wanted).stream(sink);
  }

  std::vector<Someone> people(bool hidden) const {
    std::vector<Someone> people = file().fetch(store::list_people);
    std::erase_if(people, [&](const Someone& someone) { return someone.hidden != hidden; });
    return people;
  }

  /// One transaction, which `undo` can take back. The correction returns whom it was about, if anyone.
  Someone correct(std::string_view action, const std::function<Subject(Database&)>& correction) const {
    Someone result;
    file().write([&](Database& database) {
      Subject subject;
      store::record_step(database, action, [&] {
        subject = correction(database);
        return subject.person != 0 ? subject.person : subject.group;
      });
      result = describe_subject(database, subject);
    });
    return result;
  }

 private:
  GalleryFile file_;
  EngineOptions options_;
};

Collection::Collection(std::shared_ptr<State> state) : state_(std::move(state)) {}

Collection Collection::open(const std::filesystem::path& path, const EngineOptions& options) {
  return Collection(std::make_shared<State>(path, GalleryFile::Mode::kMustExist, options));
}

Collection Collection::open_or_create(const std::filesystem::path& path, const EngineOptions& options) {
  return Collection(std::make_shared<State>(path, GalleryFile::Mode::kCreate, options));
}

void Collection::create(Preset usual) {
  if (state_->file().signature()) return;
  EngineOptions options = state_->options();
  options.preset = models::named_preset(options.preset).value_or(usual);
  engine::Recognizer recognizer(state_->file(), options);
  recognizer.models();
  recognizer.write([](Database& /*database*/) {});
}

EngineOptions Collection::engine_options() const {
  return engine::with_remembered_models(state_->options(), state_->file().signature());
}

IndexSummary Collection::index(std::span<const std::filesystem::path> inputs, const Reporting& reporting,
                               const StoredPhotoSink& sink, const Delegate& delegate,
                               const IndexOptions& indexing) {
  engine::Recognizer recognizer = state_->recognizer();
  return collection::index_photos(recognizer, inputs, reporting, sink, delegate, indexing);
}

bool Collection::reads_videos() const { return state_->file().fetch(store::reads_videos); }

std::vector<Someone> Collection::people() const { return state_->people(/*hidden=*/false); }

std::vector<Someone> Collection::hidden_people() const { return state_->people(/*hidden=*/true); }

Someone Collection::find(const std::string& who) const {
  GalleryFile file = state_->file();
  if (!file.signature()) fail(kNotFound, "{}: the gallery is empty", file.name());
  return file.fetch(
      [&](Database& database) { return describe_subject(database, store::find_subject(database, who)); });
}

std::vector<Suggestion> Collection::suggest(const std::string& who, std::size_t top) const {
  engine::Recognizer recognizer = state_->recognizer();
  return collection::suggest_merges(recognizer, who, top);
}

void Collection::faces(const FaceQuery& query, const StoredPhotoSink& sink) const {
  state_->stream(query, sink);
}

StoredPhoto Collection::photo(std::int64_t id, bool with_hidden) const {
  GalleryFile file = state_->file();
  return collection::find_photo(file, id, with_hidden);
}

std::vector<Face> Collection::least_likely_first(const std::string& who) const {
  return state_->file().fetch(
      [&](Database& database) { return store::rank_faces(database, store::find_subject(database, who)); });
}

std::vector<std::int64_t> Collection::best_faces(std::span<const Someone> people) const {
  std::vector<std::int64_t> faces(people.size());
  state_->file().read([&](Database& database) {
    for (std::size_t i = 0; i < people.size(); ++i) faces[i] = store::choose_portrait(database, people[i]);
  });
  return faces;
}

std::vector<std::uint8_t> Collection::preview(std::int64_t photo, int max_side) const {
  GalleryFile file = state_->file();
  return collection::encode_preview(file, photo, max_side);
}

std::vector<std::uint8_t> Collection::portrait(std::int64_t face, int max_side) const {
  GalleryFile file = state_->file();
  std::optional<std::vector<std::uint8_t>> bytes = collection::encode_portrait(file, face, max_side);
  return bytes ? std::move(*bytes) : crop(face);
}

std::vector<std::uint8_t> Collection::clip(std::int64_t face, ClipFormat format) const {
  GalleryFile file = state_->file();
  return collection::encode_clip(file, face, format);
}

std::vector<std::uint8_t> Collection::crop(std::int64_t face) const {
  std::optional<std::vector<std::uint8_t>> bytes = state_->file().fetch(
      [&](Database& database) { return std::optional(store::read_crop(database, face)); });
  if (!bytes) fail(kNotFound, "there is no face {}", face);
  if (bytes->empty()) fail(kNotFound, "face {} has no crop, since it was enrolled without its picture", face);
  return std::move(*bytes);
}

void Collection::write_html(const std::filesystem::path& output, const FaceQuery& query) const {
  engine::Recognizer recognizer = state_->recognizer();
  const std::filesystem::path& gallery = recognizer.file().path();
  check_outputs(std::array{Output{output, Output::Kind::kData}},
                std::array{query.like ? PictureReader::path(*query.like) : ""}, state_->options());
  const collection::Query wanted(recognizer, query);
  const std::string html = recognizer.file().fetch([&](Database& database) {
    return collection::contact_sheet(database, gallery.filename().native(), wanted.answer(database));
  });
  if (html.empty()) fail("{}: the gallery is empty", recognizer.file().name());
  const AtomicFile file(output);
  std::error_code ignored;
  using std::filesystem::perms;
  permissions(file.temporary(), perms::owner_read | perms::owner_write,
              ignored);  // As private as the gallery.
  file.write(bytes_of(html));
  file.finish();
}

XmpSummary Collection::write_xmp(const FaceQuery& query, const Reporting& reporting) {
  std::vector<std::string> paths;
  FaceQuery wider = query;
  wider.hidden = true;  // A face that is hidden now may have a region from before.
  state_->stream(wider, [&](const std::string& file, const Photo& photo) {
    if (!photo.faces.empty() && !photo.faces[0].scene) paths.push_back(file);
  });
  engine::Recognizer recognizer = state_->recognizer();
  return collection::write_tags(recognizer, paths, reporting);
}

ExportSummary Collection::export_album(const std::filesystem::path& folder, const FaceQuery& query,
                                       const ExportOptions& options, const Reporting& reporting) const {
  engine::Recognizer recognizer = state_->recognizer();
  // The scenes of several people need the faces of them all.
  FaceQuery together = query;
  if (!query.who.empty() && !query.with.empty()) together.with.push_back(std::exchange(together.who, {}));
  const collection::Query wanted(recognizer, together);
  const auto people =
      recognizer.file().fetch([&](Database& database) { return wanted.wanted_people(database); });
  std::vector<collection::AlbumEntry> entries;
  wanted.stream([&](const std::string& file, const Photo& photo) {
    // An enrolled picture may have had no file, or a path that held only in another folder.
    if (std::error_code ignored; !file.starts_with('/') && !std::filesystem::exists(file, ignored)) return;
    if (people.empty() || photo.faces.empty() || !photo.faces[0].scene) return entries.push_back({file});

    for (const Scene& scene : collection::shared_scenes(photo.faces, people))
      entries.push_back({file, scene});
  });
  return collection::fill_album(folder, entries, options, reporting);
}

Someone Collection::name(std::int64_t group, const std::string& name) {
  return state_->correct("name", [&](Database& database) {
    return name_group(database, store::find_subject(database, fmt::format("#{}", group)), name);
  });
}

Someone Collection::rename(const std::string& who, const std::string& name) {
  return state_->correct("rename", [&](Database& database) {
    return rename_person(database, store::find_subject(database, who), name);
  });
}

Someone Collection::merge(std::span<const std::string> who) {
  if (who.size() < 2) fail("a merge needs two people or groups");
  return state_->correct("merge", [&](Database& database) {
    std::vector<Subject> subjects;
    for (const std::string& one : who) subjects.push_back(store::find_subject(database, one));
    return store::merge_subjects(database, subjects);
  });
}

std::vector<std::int64_t> Collection::detach(std::span<const std::int64_t> faces) {
  std::vector<std::int64_t> groups;
  state_->correct("detach", [&](Database& database) {
    for (const std::int64_t face : faces) groups.push_back(store::detach_face(database, face));
    return Subject();
  });
  return groups;
}

Someone Collection::move(std::span<const std::int64_t> faces, const std::string& who) {
  if (faces.empty()) fail("a move needs a face");
  return state_->correct("move", [&](Database& database) { return store::move_faces(database, faces, who); });
}

std::vector<Someone> Collection::unname(const std::string& who) {
  std::vector<Someone> groups;
  state_->correct("unname", [&](Database& database) {
    const Subject subject = store::find_subject(database, who);
    for (const store::Id group : store::unname_subject(database, subject))
      groups.push_back(describe_subject(database, Subject{.group = group}));
    return subject;
  });
  std::erase_if(groups, [](const Someone& group) { return group.faces == 0; });
  return groups;
}

Someone Collection::hide(const std::string& who) {
  return state_->correct("hide", [&](Database& database) {
    const Subject subject = store::find_subject(database, who);
    store::hide_subject(database, subject);
    return subject;
  });
}

Someone Collection::unhide(const std::string& who) {
  return state_->correct("unhide", [&](Database& database) {
    const Subject subject = store::find_subject(database, who);
    store::unhide_subject(database, subject);
    return subject;
  });
}

void Collection::reject(std::span<const std::int64_t> faces) {
  state_->correct("reject", [&](Database& database) {
    for (const std::int64_t face : faces) store::reject_face(database, face);
    return Subject();
  });
}

Face Collection::add(const std::filesystem::path& photo, const Box& box, const std::string& who) {
  engine::Recognizer recognizer = state_->recognizer();
  const std::optional<store::PhotoRecord> stored = recognizer.file().fetch([&](Database& database) {
    return store::read_photo(database, collection::stored_place(database, photo));
  });
  if (!stored || !stored->error.empty()) fail(kNotFound, "{} is not indexed", photo.native());
  const store::DetectedFace marked = collection::read_marked_face(recognizer, *stored, box);
  Face added;
  state_->correct("add", [&](Database& database) {
    const std::array face = {store::add_marked_face(database, *stored, marked)};
    const Subject owner = who.empty() ? Subject() : store::move_faces(database, face, who);
    added = store::list_faces(database, face, {.with_hidden = true}).at(0).photo.faces.at(0);
    return owner;
  });
  return added;
}

void Collection::dismiss(std::span<const std::string> others, const std::string& who) {
  if (others.empty()) fail("a dismissal needs two people or groups");
  state_->correct("dismiss", [&](Database& database) {
    const Subject subject = store::find_subject(database, who);
    for (const std::string& other : others)
      store::separate_subjects(database, store::find_subject(database, other), subject);
    return subject;
  });
}

std::int64_t Collection::last_correction() const { return state_->file().fetch(store::last_step); }

std::string Collection::undo() {
  std::string action;
  Someone concerned;
  state_->file().write([&](Database& database) {
    concerned = describe_subject(database, store::subject_of_last_step(database));
    action = store::undo_step(database);
  });
  if (concerned.faces > 0 || concerned.person != 0)
    state_->recognizer().notice(
        fmt::format("took back the `{}` that concerned {}", action,
                    concerned.person != 0 ? concerned.name : fmt::format("group {}", concerned.groups[0])));
  return action;
}

std::size_t Collection::forget(const std::string& who) {
  GalleryFile file = state_->file();
  file.vacuum_if_requested();  // An earlier call may have been cut short.
  std::size_t faces = 0;
  std::vector<store::NamedPerson> others;
  file.write([&](Database& database) {
    store::request_vacuum(database);
    // A name that was merged or taken away is still in the history.
    const std::vector<store::Id> remembered = store::people_only_in_history(database, who);
    if (!remembered.empty() && store::subjects_of(database, who).empty())
      fail(kNotFound,
           "{} was merged or unnamed. Undo that first, or forget the person or group that has those faces "
           "now.",
           who);
    const Subject subject = store::find_subject(database, who);
    store::erase_steps(database, remembered, {});
    others = store::other_spellings(database, subject.person);
    faces = forget_subject(database, subject);
  });
  for (const auto& [person, name] : others) {
    state_->recognizer().notice(
        fmt::format("{0} (person {1}) has another spelling of that name, and is still stored. If that is the "
                    "same person, forget {1} too.",
                    name, person));
  }
  try {
    file.vacuum_if_requested();
  } catch (const Error& error) {
    fail(error.kind(),
         "{}. They are forgotten, but traces may be in the file until the next `index` or `forget`.",
         error.what());
  }
  return faces;
}

std::size_t Collection::reembed(const Reporting& reporting) {
  GalleryFile file = state_->file();
  return collection::reembed_faces(file, state_->options(), reporting);
}

}  // namespace mien

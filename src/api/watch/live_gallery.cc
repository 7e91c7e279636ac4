#include "api/watch/live_gallery.h"

#include "base/error.h"
#include "base/file.h"
#include "models/preset.h"

namespace mien::engine {

LiveGallery::LiveGallery(std::filesystem::path path, const WatchOptions& watching,
                         const EngineOptions& options)
    : path_(std::move(path)),
      naming_{.threshold = watching.threshold, .top = 2, .false_accept = watching.false_accept},
      options_(with_session(options)) {
  analysis::check_options(naming_);
  open();
  recognizer_->matching().check_rate(naming_.false_accept);
  if (!recognizer_->file().signature()) {
    // Whoever is enrolled later then gets the same preset.
    recognizer_->write([](store::Database& /*database*/) {});
    inode_ = inode_of(path_);
    recognizer_->notice(
        fmt::format("{} is new, so everyone is a stranger until they are enrolled", path_.string()));
  }
  identifier_ = recognizer_->identifier();
}

void LiveGallery::open() {
  const std::uint64_t inode = inode_of(path_);
  store::GalleryFile file(path_, store::GalleryFile::Mode::kCreate);
  EngineOptions options = options_;
  if (!file.signature()) options.preset = models::named_preset(options.preset).value_or(Preset::kAccurate);
  auto recognizer = std::make_shared<Recognizer>(std::move(file), options);
  recognizer->matching();  // Loads the embedder, which may fail.
  recognizer_ = std::move(recognizer);
  inode_ = inode;
}

LiveGallery::Change LiveGallery::refresh() {
  const std::shared_ptr<Recognizer> recognizer = recognizer_;
  const std::shared_ptr<analysis::Identifier> identifier = std::exchange(identifier_, nullptr);
  try {
    const std::optional<store::ModelSignature> stored = recognizer_->file().signature();
    if (inode_of(path_) != inode_ || (stored && stored->fingerprint != models()->embedder().fingerprint()))
      open();
    identifier_ = recognizer_->identifier();
  } catch (const Error& error) {
    if (identifier) recognizer_->notice(fmt::format("nobody is named for now: {}", error.what()));
  }
  if (recognizer_ != recognizer && inode_ == 0)
    recognizer_->notice(fmt::format("{} is missing, so everyone is a stranger for now", path_.string()));
  if (recognizer_ != recognizer) return Change::kModels;
  return identifier_ == identifier ? Change::kNone : Change::kPeople;
}

WorkspacePool& LiveGallery::pool() const {
  constexpr double kCoreSeconds = 3600;  // The job has no end, and so repays starting a GPU.
  return models()->device_for(kCoreSeconds);
}

VisitRules LiveGallery::rules() const {
  constexpr float kShareOfTheThreshold = 0.8F;
  const embed::Matching matching = recognizer_->matching();
  const std::size_t faces = identifier_ ? identifier_->enrolled().owners.size() : 0;
  return {matching, kShareOfTheThreshold * matching.threshold(faces)};
}

std::optional<std::set<std::int64_t>> LiveGallery::people() const {
  if (!identifier_ || inode_ == 0) return std::nullopt;
  std::set<std::int64_t> ids;
  for (const search::NamedPerson& person : identifier_->enrolled().people) ids.insert(person.id);
  return ids;
}

void LiveGallery::name(compute::Workspace& workspace, const analysis::FaceBatch& batch) const {
  // A stranger gets many looks, each of which is a chance to be taken for someone.
  constexpr double kFalseAccept = 1e-4;
  constexpr float kLeastLead = 0.05F;
  for (const embed::FaceInPicture& item : batch.faces) {
    item.face->identity.reset();
    item.face->similarity.reset();
    item.face->matches.clear();
  }
  if (!identifier_ || batch.faces.empty()) return;
  IdentifyOptions naming = naming_;
  if (!naming.threshold && !naming.false_accept && recognizer_->matching().strangers.slope != 0)
    naming.false_accept = kFalseAccept;
  (*identifier_->stage(pool().device(), naming))(workspace, batch);
  for (const embed::FaceInPicture& item : batch.faces) {
    Face& face = *item.face;
    const auto is_rival = [&](const Match& match) {
      return match.person != face.identity->person &&
             match.similarity > face.identity->similarity - kLeastLead;
    };
    if (face.identity && std::ranges::any_of(face.matches, is_rival)) face.identity.reset();
  }
}

}  // namespace mien::engine

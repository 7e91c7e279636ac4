#include "api/redact/redaction_policy.h"

#include "base/error.h"
#include "engine/pipeline/face_choice.h"
#include "engine/runtime/detectors.h"
#include "engine/runtime/model_files.h"

namespace mien::engine {
namespace {

using redact::Decision;

// Similarities, as shares of the way from the pair threshold to a perfect match.
constexpr float kSurelyListed = 0.24F;       // On top of what a name needs, for an exception to stay clear.
constexpr float kProbablyNotListed = 0.14F;  // Under this, a face may be a look-alike of an exception.
constexpr float kSurelyNotListed = -0.08F;   // Under this, a face is not the only person to cover.

/// Each portrait's main face, as a person who is named after the file.
std::shared_ptr<analysis::Identifier> identifier_of(std::span<const Picture> portraits,
                                                    Recognizer& recognizer, float min_score) {
  const auto enrolled = std::make_shared<search::EnrolledFaces>();
  run_pipeline(recognizer.models(), {.embeds = true}, portraits, [&](Photo photo) {
    const std::string& name = portraits[photo.index].name();
    if (!photo.error.empty()) fail(photo.error_kind, "{}: {}", name, photo.error);
    std::erase_if(photo.faces, [&](const Face& face) { return face.score < min_score; });
    if (photo.faces.empty()) fail("{}: there is no face in it to leave clear", name);
    Item item = {std::move(photo)};
    keep_dominant_face(item);
    const Face& face = item.photo.faces[0];
    if (item.tied)
      fail("{}: it shows several people alike in size. Crop it to the one who stays clear", name);
    if (face.quality < embed::kPoorQuality) fail("{}: its face is too poor to recognise anyone by", name);
    const search::Id id = std::ssize(enrolled->people) + 1;
    if (id == 1) enrolled->embeddings = search::VectorIndex(static_cast<int>(face.embedding.size()));
    enrolled->embeddings.add(id, face.embedding);
    enrolled->owners.push_back(static_cast<int>(id - 1));
    enrolled->qualities.push_back(face.quality);
    enrolled->people.push_back({id, std::filesystem::path(name).filename()});
  });
  return std::make_shared<analysis::Identifier>(enrolled, recognizer.matching());
}

}  // namespace

RedactionPolicy::RedactionPolicy(const BlurOptions& blur, Recognizer& recognizer, float min_score)
    : identifier_(recognizer.has_gallery() ? recognizer.identifier() : nullptr),
      covers_listed_(!blur.only.empty()),
      threshold_(blur.threshold) {
  if (!blur.only.empty() && !blur.except.empty())
    fail("name either the only people to cover or the exceptions, not both");
  if (!blur.except_photos.empty() && (identifier_ || covers_listed_ || !blur.except.empty()))
    fail("give people either by their portraits or by a gallery, not both");
  if (threshold_ && blur.only.empty() && blur.except.empty() && blur.except_photos.empty())
    fail("a threshold needs people to compare with: give --except or --only");
  if (threshold_ && !(*threshold_ >= -1 && *threshold_ <= 1))
    fail("the threshold must be a similarity from -1 to 1, or anyone could stay clear");
  // One person may be stored under two spellings, and is covered under both.
  for (const std::int64_t person :
       covers_listed_ ? recognizer.people_named(identifier_.get(), blur.only, store::Spellings::kAll)
                      : recognizer.people_named(identifier_.get(), blur.except))
    listed_[person];
  if (!blur.except_photos.empty()) {
    identifier_ = identifier_of(blur.except_photos, recognizer, min_score);
    for (const search::NamedPerson& person : identifier_->enrolled().people) listed_[person.id];
  }
  if (!needs_names()) return;
  const search::EnrolledFaces& contents = identifier_->enrolled();
  for (std::size_t row = 0; row < contents.owners.size(); ++row) {
    if (const auto owner = listed_.find(contents.people[contents.owners[row]].id); owner != listed_.end())
      owner->second.push_back(contents.embeddings.row(row));
  }
  matching_ = recognizer.matching();
  // YuNet gives 99 in 100 clear faces more than this, and less to one whose landmarks it has turned the wrong
  // way.
  constexpr float kSureOfYunet = 0.9F;
  const std::string detector = recognizer.models().detector();
  if (covers_listed_ && (detector == kDefaultDetector || detector == kYunetAndCenterFace))
    sure_score_ = kSureOfYunet;
  likely_ = covers_listed_ ? threshold_.value_or(matching_.pair_threshold) : matching_.pair_threshold;
}

redact::Judgement RedactionPolicy::judge(const Face& face, Size picture, bool is_vouched_for) const {
  if (!needs_names()) return {};
  const float similarity = similarity_to_listed(face);
  const bool is_named_otherwise = face.identity && !listed_.contains(face.identity->person);
  const auto is_someone_else = [&](float share) {
    return is_named_otherwise ? similarity < likely_
                              : similarity < std::lerp(likely_, 1.F, share) &&
                                    ((is_vouched_for && covers_listed_) || is_seen_well(face, picture));
  };
  if (covers_listed_) {
    if (is_someone_else(threshold_ ? 0 : kSurelyNotListed)) return {Decision::kClear};
    return {similarity >= likely_ ? Decision::kCover : Decision::kUndecided,
            !face.identity || is_named_otherwise};
  }
  const Decision decision = is_surely_listed(face)                ? Decision::kClear
                            : is_someone_else(kProbablyNotListed) ? Decision::kCover
                                                                  : Decision::kUndecided;
  return {decision, similarity >= likely_, similarity};
}

bool RedactionPolicy::covers_track_like(std::span<const Match> nearest) const {
  return covers_listed_ && std::ranges::any_of(nearest, [&](const Match& match) {
           return listed_.contains(match.person) && match.similarity >= likely_;
         });
}

float RedactionPolicy::similarity_to_listed(const Face& face) const {
  float best = -INFINITY;
  for (const auto& [person, embeddings] : listed_) {
    for (const std::span embedding : embeddings)
      best = std::max(best, matching_.similarity(face.embedding, embedding));
  }
  return best;
}

/// Whether a low similarity means another person. It may also mean a face that is small, blurred, turned,
/// masked or cut off.
bool RedactionPolicy::is_seen_well(const Face& face, Size picture) const {
  constexpr float kLeastQuality = 0.75F;
  constexpr float kLeastInside = 0.9F;
  constexpr float kLeastSize = 32;
  const Box whole = {0, 0, static_cast<float>(picture.width), static_cast<float>(picture.height)};
  return face.quality >= kLeastQuality && face.score >= sure_score_ && longer_side(face.box) >= kLeastSize &&
         overlap_area(face.box, whole) >= kLeastInside * area(face.box);
}

bool RedactionPolicy::is_surely_listed(const Face& face) const {
  const auto person = face.identity ? listed_.find(face.identity->person) : listed_.end();
  if (person == listed_.end()) return false;
  float crowding = 0;
  for (const std::span embedding : person->second)
    crowding = std::max(crowding, matching_.crowding(face.embedding, embedding));
  const float usual = matching_.threshold(person->second.size(), face.quality) + crowding +
                      kSurelyListed * (1 - matching_.pair_threshold);
  return face.identity->similarity >= threshold_.value_or(std::min(usual, embed::Matching::kMaxThreshold));
}

}  // namespace mien::engine

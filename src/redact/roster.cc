#include "redact/roster.h"

namespace mien::redact {

bool Roster::Piece::meets(const Piece& other) const {
  auto a = spans.begin();
  for (auto b = other.spans.begin(); a != spans.end() && b != other.spans.end();) {
    if (a->first <= b->second && b->first <= a->second) return true;
    ++(a->second < b->second ? a : b);
  }
  return false;
}

void Roster::add(std::int64_t frame, const Cover& cover) {
  const auto [entry, is_new] = by_track_.try_emplace(cover.track, pieces_.size());
  Piece& piece = is_new ? pieces_.emplace_back(Piece{cover.track}) : pieces_[entry->second];
  if (is_new || piece.spans.back().second != frame - 1) piece.spans.emplace_back(frame, frame);
  piece.spans.back().second = frame;
  if (keeps_places_) piece.places.push_back({frame, cover.box, cover.is_clear});
  if (cover.merit > piece.merit) std::tie(piece.merit, piece.best_frame) = std::pair(cover.merit, frame);
  piece.is_ever_covered |= !cover.is_clear;
}

/// Leaving a joined track clear must not expose a stranger, so joining takes more than naming does.
std::map<int, int> Roster::join(const Likenesses& likenesses, const embed::Matching& matching) const {
  constexpr std::size_t kMostCandidates = 512;  // The latest people.
  constexpr float kSurely = 0.15F;              // Of the way from the pair threshold to a perfect match.
  struct Person {
    std::vector<const Piece*> pieces;
    const Face* best = nullptr;
  };
  std::vector<Person> people;
  std::map<int, int> numbers;
  for (const Piece& piece : pieces_) {
    const auto known = likenesses.find(piece.track);
    const Face* face =
        known != likenesses.end() && known->second.quality >= embed::kPoorQuality ? &known->second : nullptr;
    const std::size_t candidates = face == nullptr ? 0 : std::min(people.size(), kMostCandidates);
    Person* match = nullptr;
    float most = 0;
    for (Person& person : std::span(people).last(candidates)) {
      if (person.best == nullptr) continue;
      const float similarity = matching.similarity(face->embedding, person.best->embedding);
      if (similarity < matching.pair_threshold) continue;
      const float lead =
          similarity - kSurely * (1 - matching.pair_threshold) -
          matching.threshold_between(embed::likeness_of(*face), embed::likeness_of(*person.best), candidates);
      if (lead > most &&
          std::ranges::none_of(person.pieces, [&](const Piece* other) { return piece.meets(*other); }))
        std::tie(most, match) = std::pair(lead, &person);
    }
    if (match == nullptr) match = &people.emplace_back();
    match->pieces.push_back(&piece);
    if (face != nullptr && (match->best == nullptr || face->quality > match->best->quality))
      match->best = face;
    numbers[piece.track] = static_cast<int>(match - people.data()) + 1;
  }
  return numbers;
}

int Roster::count_covered(const std::map<int, int>& numbers) const {
  std::set<int> covered;
  for (const Piece& piece : pieces_) {
    if (piece.is_ever_covered) covered.insert(numbers.at(piece.track));
  }
  return static_cast<int>(covered.size());
}

std::vector<RedactionPlan::Track> Roster::take_tracks(const std::map<int, int>& numbers) {
  std::vector<RedactionPlan::Track> tracks;
  std::vector<float> merits;
  for (Piece& piece : pieces_) {
    const int id = numbers.at(piece.track);
    if (id > std::ssize(tracks)) {
      tracks.push_back({id});
      merits.push_back(-1);
    }
    RedactionPlan::Track& track = tracks[id - 1];
    track.places.insert(track.places.end(), piece.places.begin(), piece.places.end());
    piece.places = {};
    if (piece.merit > merits[id - 1])
      std::tie(merits[id - 1], track.best_frame) = std::pair(piece.merit, piece.best_frame);
  }
  for (RedactionPlan::Track& track : tracks)
    std::ranges::sort(track.places, {}, &RedactionPlan::Place::frame);
  return tracks;
}

}  // namespace mien::redact

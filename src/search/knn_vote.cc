#include "search/knn_vote.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace mien::search {
namespace {

/// A person's claim on a face.
struct NameCandidate {
  std::size_t face = 0;
  int person = 0;  ///< An index into EnrolledFaces::people.
  float similarity = 0;
  float votes = 0;
  float strength = 0;  ///< Its rank among all the claims in a picture.
  int row = 0;         ///< That of the person's nearest face.
};

/// The people among a face's neighbours, nearest first. A vote weighs e times less for each step of
/// kVoteStep below the nearest, so several good likenesses outvote a slightly better one, but not a far
/// better one.
std::vector<NameCandidate> count_votes(std::size_t face, const Neighbors& neighbors,
                                       const EnrolledFaces& contents) {
  constexpr float kVoteStep = 0.04F;
  std::vector<NameCandidate> claims;
  for (int rank = 0; rank < std::ssize(neighbors); ++rank) {
    const int person = contents.owners[neighbors[rank].row];
    const float similarity = std::clamp(neighbors[rank].similarity, -1.F, 1.F);
    auto claim = std::ranges::find(claims, person, &NameCandidate::person);
    if (claim == claims.end())
      claim = claims.insert(
          claim, {.face = face, .person = person, .similarity = similarity, .row = neighbors[rank].row});
    if (rank < kVoters) claim->votes += std::exp((similarity - claims[0].similarity) / kVoteStep);
  }
  return claims;
}

/// Whether a face clearly shows the same person as one that has the name already. A sibling may resemble the
/// enrolled face or the other one, but seldom both so closely, and never more than their own.
bool is_double(const Face& face, const NameCandidate& claim, const Face& named,
               const embed::Matching& matching) {
  if (face.embedding.empty() || claim.similarity < face.similarity) return false;
  const float bar = matching.threshold_for_doubles() + embed::margin_for(face.quality) +
                    matching.crowding(face.embedding, named.embedding);
  return std::min(claim.similarity, matching.similarity(face.embedding, named.embedding)) >=
         std::min(bar, embed::Matching::kMaxThreshold);
}

float threshold_for_row(const Face& face, int row, const EnrolledFaces& contents,
                        const embed::Matching& matching, std::optional<double> false_accept = {}) {
  return matching.threshold_to_name(embed::likeness_of(face),
                                    {contents.embeddings.row(row), contents.qualities[row]},
                                    contents.owners.size(), false_accept);
}

}  // namespace

void name_faces(std::span<Face> faces, std::span<const Neighbors> neighbors, const EnrolledFaces& contents,
                const embed::Matching& matching, const IdentifyOptions& options) {
  const auto match_of = [&](const NameCandidate& claim) {
    const auto& [id, name] = contents.people[claim.person];
    const auto contact = contents.contacts.find(id);
    if (contact == contents.contacts.end()) return Match{name, id, claim.similarity};
    return Match{name, id, claim.similarity, contact->second.uid, contact->second.email};
  };
  const auto give_name = [&](const NameCandidate& claim) {
    faces[claim.face].identity = match_of(claim);
    faces[claim.face].similarity = claim.similarity;
  };

  std::vector<NameCandidate> contest;
  for (std::size_t face = 0; face < faces.size(); ++face) {
    std::vector<NameCandidate> claims = count_votes(face, neighbors[face], contents);
    if (claims.empty()) continue;
    faces[face].similarity = claims[0].similarity;
    for (int i = 0; i < std::min<int>(options.top, static_cast<int>(claims.size())); ++i) {
      faces[face].matches.push_back(match_of(claims[i]));
    }
    if (options.threshold && *options.threshold <= IdentifyOptions::kNoThreshold) {
      give_name(claims[0]);
      continue;
    }
    std::erase_if(claims, [&](const NameCandidate& claim) {
      if (claim.votes == 0) return true;
      if (options.threshold) return claim.similarity < *options.threshold;
      return claim.similarity <
             threshold_for_row(faces[face], claim.row, contents, matching, options.false_accept);
    });
    std::ranges::stable_sort(claims, std::greater(), &NameCandidate::votes);
    // A face's later choices must stay behind its earlier ones when all the picture's claims are ranked.
    float strength = INFINITY;
    for (NameCandidate& claim : claims) {
      claim.strength = strength = std::min(strength, claim.similarity);
      contest.push_back(claim);
    }
  }

  // Two faces in one picture are two people: the strongest claim takes the name, and the other face its next
  // choice.
  std::ranges::stable_sort(contest, std::greater(), &NameCandidate::strength);
  std::vector<NameCandidate> granted;
  for (const NameCandidate& claim : contest) {
    if (faces[claim.face].identity) continue;
    const auto first = std::ranges::find(granted, claim.person, &NameCandidate::person);
    if (first != granted.end() && !is_double(faces[claim.face], claim, faces[first->face], matching))
      continue;
    give_name(claim);
    granted.push_back(claim);
  }
}

std::vector<float> thresholds_of_matches(const Face& face, const EnrolledFaces& contents,
                                         const embed::Matching& matching) {
  std::unordered_map<Id, NameCandidate> nearest;
  for (const Match& match : face.matches) nearest[match.person] = {.similarity = -INFINITY, .row = -1};
  for (int row = 0; row < std::ssize(contents.owners); ++row) {
    const auto claim = nearest.find(contents.people[contents.owners[row]].id);
    if (claim == nearest.end()) continue;
    const float similarity = matching.similarity(face.embedding, contents.embeddings.row(row));
    if (similarity > claim->second.similarity) claim->second = {.similarity = similarity, .row = row};
  }
  std::vector<float> thresholds;
  for (const Match& match : face.matches) {
    const int row = nearest[match.person].row;  // The person may have gone since the face was matched.
    thresholds.push_back(row < 0 ? embed::Matching::kMaxThreshold
                                 : threshold_for_row(face, row, contents, matching));
  }
  return thresholds;
}

}  // namespace mien::search

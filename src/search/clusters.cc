#include "search/clusters.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace mien::search {

Clusters::Clusters(int dimensions, std::size_t expected) : dimensions_(dimensions) {
  means_.reserve(expected * dimensions);
}

int Clusters::add(std::int64_t person, bool is_clean) {
  const int set = count();
  parents_.push_back(set);
  rows_.push_back(static_cast<int>(means_.size() / dimensions_));
  sets_of_rows_.push_back(set);
  unread_.push_back(-1);
  traits_.push_back({.person = person, .is_clean = is_clean});
  means_.resize(means_.size() + dimensions_);
  rivalries_.emplace_back();
  return set;
}

void Clusters::add_face(int set, std::span<const float> embedding, float quality) {
  add_faces(set, embedding, 1, quality);
}

void Clusters::add_faces(int set, std::span<const float> mean, int faces, float quality) {
  blend_into(set, mean.data(), {.faces = faces, .quality = quality});
}

void Clusters::keep_apart(std::span<const int> sets, std::span<const int> individuals) {
  if (sets.size() < 2) return;
  const int begin = static_cast<int>(rivals_.size());
  const int count = static_cast<int>(sets.size());
  for (int i = 0; i < count; ++i) {
    rivals_.push_back({sets[i], individuals.empty() ? i : individuals[i]});
    rivalries_[root(sets[i])].push_back({begin, begin + count, rivals_.back().individual});
  }
}

void Clusters::defer_rivals(int sets, std::function<void(int)> read) {
  std::iota(unread_.begin(), unread_.begin() + sets, 0);
  read_rivals_ = std::move(read);
}

void Clusters::read_rivals(int root) {
  if (unread_[root] >= 0) read_rivals_(std::exchange(unread_[root], -1));
}

int Clusters::root(int set) const {
  while (parents_[set] != set) set = parents_[set];
  return set;
}

void Clusters::prefetch(int set) const {
  __builtin_prefetch(&traits_[set]);
  __builtin_prefetch(&rivalries_[set]);
  __builtin_prefetch(&unread_[set]);
  if (parents_[set] != set) return;
  constexpr int kFloatsInALine = 16;
  for (int d = 0; d < dimensions_; d += kFloatsInALine) __builtin_prefetch(mean(set) + d);
}

int Clusters::root(int set) {
  while (parents_[set] != set) set = parents_[set] = parents_[parents_[set]];
  return set;
}

bool Clusters::join(int a, int b) {
  if (!may_join(a, b)) return false;
  if (b < a) std::swap(a, b);
  parents_[b] = a;
  blend_into(a, mean(b), traits_[b]);
  rivalries_[a].splice(rivalries_[a].end(), rivalries_[b]);
  unread_[a] = std::max(unread_[a], unread_[b]);
  Traits& joined = traits_[a];
  joined.person = std::max(joined.person, traits_[b].person);
  joined.is_clean = joined.is_duplicate_in_photo = false;
  return true;
}

std::span<const int> Clusters::pack() {
  const auto is_spare = [&](int set) { return parents_[set] != set || traits_[set].faces == 0; };
  // The last row fills each gap, so a pass that joins few sets moves few means.
  for (std::size_t row = 0; row < sets_of_rows_.size();) {
    if (!is_spare(sets_of_rows_[row])) {
      ++row;
      continue;
    }
    const int last = sets_of_rows_[row] = sets_of_rows_.back();
    sets_of_rows_.pop_back();
    if (is_spare(last)) continue;
    std::copy_n(mean(last), dimensions_, &means_[row * dimensions_]);
    rows_[last] = static_cast<int>(row);
  }
  means_.resize(sets_of_rows_.size() * dimensions_);
  return sets_of_rows_;
}

bool Clusters::may_join(int a, int b) {
  const auto person_of = [&](int root) { return traits_[root].person; };
  if (person_of(a) != 0 && person_of(b) != 0 && person_of(a) != person_of(b)) return false;
  // The set that would gain a name must be asked; otherwise either will do.
  const bool passes_name = person_of(a) != person_of(b);
  if (passes_name ? person_of(a) != 0 : rivalries_[b].size() < rivalries_[a].size()) std::swap(a, b);
  return !is_kept_from(a, b);
}

bool Clusters::is_kept_from(int a, int b) {
  const std::int64_t name = traits_[b].person;
  const bool passes_name = name != 0 && name != traits_[a].person;
  // Either side's rivals show a rivalry between the two, but only a's show one with a name.
  if (passes_name || std::min(unread_[a], unread_[b]) >= 0)
    read_rivals(passes_name || traits_[a].faces <= traits_[b].faces ? a : b);
  for (const auto [begin, end, individual] : rivalries_[a]) {
    for (int rival = begin; rival < end; ++rival) {
      if (rivals_[rival].individual == individual) continue;
      const int other = root(rivals_[rival].set);
      if (other == b || (passes_name && traits_[other].person == name)) return true;
    }
  }
  return false;
}

void Clusters::blend_into(int root, const float* mean, const Traits& other) {
  Traits& own = traits_[root];
  if (own.faces > 0 && other.is_weak() && !own.is_weak()) return;
  const bool outranked = own.is_weak() && !other.is_weak();
  own.faces = (outranked ? 0 : own.faces) + other.faces;
  const float share = static_cast<float>(other.faces) / static_cast<float>(own.faces);
  // Rounding must not carry the mean out of the class of its faces.
  const auto [least, most] = std::minmax(own.quality, other.quality);
  own.quality = std::clamp((1 - share) * own.quality + share * other.quality, least, most);
  float* const values = &means_[std::size_t{1} * rows_[root] * dimensions_];
  for (int d = 0; d < dimensions_; ++d) values[d] = (1 - share) * values[d] + share * mean[d];
}

}  // namespace mien::search

#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <span>
#include <vector>

namespace mien::search {

/// Sets of faces that can only be joined, and the rules that keep some apart. A set is known by the number of
/// any set that went into it, but most calls take its root.
class Clusters {
 public:
  /// Below this quality a face is weak: it may join others, but does not count towards the mean of a set that
  /// has a strong face.
  static constexpr float kStrong = 0.75F;

  /// A summary of the faces that count towards a set's mean.
  struct Traits {
    int faces = 0;
    float quality = 0;        ///< Their mean.
    std::int64_t person = 0;  ///< 0 if it has no name.
    bool is_clean = false;    ///< Whether it has been compared with the others since it last changed.
    bool is_duplicate_in_photo = false;  ///< Whether its one face has a look-alike in its photo.

    bool is_weak() const { return quality < kStrong; }
  };

  explicit Clusters(int dimensions, std::size_t expected = 0);

  /// Adds an empty set, and returns its number, counted from 0.
  int add(std::int64_t person = 0, bool is_clean = false);
  void add_face(int set, std::span<const float> embedding, float quality);
  /// Adds faces by their mean, as `mean` and `traits` gave it.
  void add_faces(int set, std::span<const float> mean, int faces, float quality);
  /// No two of these, such as the faces of one photo, are joined or come to have one name. Those with the
  /// same number in `individuals`, if that is given, may.
  void keep_apart(std::span<const int> sets, std::span<const int> individuals = {});

  /// Puts off the calls of `keep_apart` for the first `sets` sets. `read(set)` must make them, and is called
  /// only when a rule needs them. So a large set can take in small ones without being read.
  void defer_rivals(int sets, std::function<void(int)> read);

  int count() const { return static_cast<int>(parents_.size()); }
  int dimensions() const { return dimensions_; }
  int root(int set);
  /// The same, for threads that share the clusters.
  int root(int set) const;
  /// Starts to load what a join of this set will read.
  void prefetch(int set) const;
  Traits& traits(int root) { return traits_[root]; }
  const Traits& traits(int root) const { return traits_[root]; }
  const float* mean(int root) const { return &means_[std::size_t{1} * rows_[root] * dimensions_]; }

  /// Whether `keep_apart` parts root `a` from root `b`, or from the name that `b` would give it.
  bool is_kept_from(int a, int b);
  /// Joins two roots, unless a rule forbids it. The lower number is the new root.
  bool join(int a, int b);

  /// Moves the means of the roots that have faces together, and returns those roots, in any order.
  /// Row i of `means` is then that of the ith.
  std::span<const int> pack();
  std::span<const float> means() const { return means_; }

 private:
  /// The sets of one call of keep_apart, as a range of `rivals_`.
  struct Rivalry {
    int begin = 0;
    int end = 0;
    int individual = 0;  ///< That of the set that it belongs to.
  };
  struct Rival {
    int set = 0;
    int individual = 0;
  };

  bool may_join(int a, int b);
  void read_rivals(int root);
  void blend_into(int root, const float* mean, const Traits& other);

  int dimensions_;
  std::vector<int> parents_;
  std::vector<int> rows_;  // Of `means_`, for each set.
  std::vector<int> sets_of_rows_;
  std::vector<Traits> traits_;
  std::vector<float> means_;
  std::vector<Rival> rivals_;
  std::vector<std::list<Rivalry>> rivalries_;  // For each root, those of the sets that went into it.
  std::vector<int> unread_;  // For each root, the one set in it whose rivals are still deferred; or -1.
  std::function<void(int)> read_rivals_;
};

}  // namespace mien::search

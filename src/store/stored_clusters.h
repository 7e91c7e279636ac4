#pragma once

#include <functional>
#include <span>
#include <unordered_set>
#include <vector>

#include "embed/matching.h"
#include "search/clusters.h"
#include "store/gallery_file.h"

namespace mien::store {

/// A gallery's groups and loose faces as clusters. A group comes from its stored mean. Its faces are read
/// only if that is missing, and its photos only if a rule of grouping asks for them.
///
/// Reading takes many short transactions, so others may change the gallery meanwhile. Each origin says what
/// was seen, for ClusterWriter to check.
class StoredClusters {
 public:
  static constexpr Id kChecksumModulus = Id{1} << 32;

  /// The group or face that a set was made from.
  struct Origin {
    Id group = 0;
    Id face = 0;  ///< Set for a face that had no group.
    /// A hidden group has its own number here, so that it takes in new faces but never joins a person.
    Id person = 0;
    Id checksum = 0;  ///< The sum of its faces' ids, each modulo kChecksumModulus.
    int faces = 0;
    int refused_names = 0;
    bool is_hidden = false;
    bool is_rejected = false;  ///< Whether it holds things that are no face, which are left out.
    bool is_settled = false;
    bool has_mean = false;  ///< Whether that was stored.
  };
  /// Each number rises with a change that a comparison of origins would miss.
  struct Revision {
    Id groupings = 0;
    Id embeddings = 0;

    static Revision read(Database& database);
    bool operator==(const Revision&) const = default;
  };

  /// The file must outlive this, and the clusters may use it whenever they are asked about a join.
  StoredClusters(GalleryFile& file, const embed::Matching& matching);
  StoredClusters(const StoredClusters&) = delete;
  StoredClusters& operator=(const StoredClusters&) = delete;
  ~StoredClusters() = default;

  search::Clusters& clusters() { return clusters_; }
  /// One for each set of the clusters.
  std::span<const Origin> origins() const { return origins_; }
  Revision revision() const { return revision_; }

 private:
  void read_groups();
  /// Those of the group that this set stands for; or with -1, those of no group, each as a set.
  /// Returns whether there may be more after `last_face`.
  bool read_some_faces(Database& database, int set, Id& last_face);
  void read_refusals(Database& database);
  /// Calls `share` with the sets of each photo that has not been read yet, or of each moment of a video.
  void read_photos(std::span<const Id> photos, const std::function<void(std::span<const int>)>& share);
  std::vector<Id> photos_of(int set);

  int add(const Origin& origin);
  /// These are -1 if there is none.
  int set_of_group(Id group) const;
  int set_of_face(Id face, Id group) const;

  GalleryFile& file_;
  embed::Matching matching_;
  search::Clusters clusters_{1};
  Revision revision_;
  bool by_yunet_ = false;
  // The groups come first, and then the loose faces, both in the order of their ids.
  std::vector<Origin> origins_;
  int groups_ = 0;
  int loose_faces_ = 0;
  std::vector<Id> photos_of_loose_faces_;
  std::unordered_set<Id> read_photos_;
};

}  // namespace mien::store

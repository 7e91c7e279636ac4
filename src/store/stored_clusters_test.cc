#include "store/stored_clusters.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "backends/cpu/cpu.h"
#include "search/grouping.h"
#include "store/cluster_writer.h"
#include "store/corrections.h"
#include "store/faces.h"
#include "store/groups.h"
#include "store/history.h"
#include "store/photo_faces.h"
#include "store/sqlite.h"
#include "support/files.h"

namespace mien::store {
namespace {

/// A gallery of generated people, in families that look alike and share photos.
class StoredClustersTest : public testing::Test {
 protected:
  static constexpr int kDimensions = 32;
  static constexpr int kPeople = 24;
  static constexpr embed::Matching kMatching = {compute::Metric::kDot, 0.28F, 0.066F};

  StoredClustersTest() {
    for (int family = 0; family < kPeople / 2; ++family) {
      const std::vector<float> parents = near(std::vector<float>(kDimensions), 1);
      people_.insert(people_.end(), {near(parents, 0.5F), near(parents, 0.5F)});
    }
  }

  std::vector<float> near(std::vector<float> point, float distance) {
    std::normal_distribution<float> normal(0, distance / std::sqrt(float{kDimensions}));
    for (float& value : point) value += normal(random_);
    const float length = std::sqrt(std::inner_product(point.begin(), point.end(), point.begin(), 0.F));
    for (float& value : point) value /= length;
    return point;
  }

  void add_photos(int count) {
    file_.write({"other", "embedder", "fingerprint"}, [&](Database& database) {
      for (int i = 0; i < count; ++i) {
        const std::size_t person = random_() % kPeople;
        std::vector<DetectedFace> faces(random_() % 4 == 0 ? 2 : 1);
        for (std::size_t seat = 0; seat < faces.size(); ++seat) {
          faces[seat].face = {.box = {100.F * static_cast<float>(seat), 0, 50, 50}, .score = 0.9F};
          faces[seat].face.embedding = near(people_[person ^ seat], 0.9F);
          faces[seat].face.quality = random_() % 5 == 0 ? 0.6F : 0.9F;
        }
        const std::string path = "/" + std::to_string(++photos_);
        store_photo(database, {.path = path, .content = path, .width = 200}, faces, kMatching, false);
      }
    });
  }

  /// Each set's root.
  std::vector<int> group(StoredClusters& stored) {
    search::group(stored.clusters(), kMatching, workspace_);
    std::vector<int> roots(stored.origins().size());
    for (int set = 0; set < std::ssize(roots); ++set) roots[set] = stored.clusters().root(set);
    return roots;
  }

  /// Whether all of it was written.
  bool write(StoredClusters& stored) {
    ClusterWriter writer(stored);
    file_.write([&](Database& database) { EXPECT_FALSE(writer.write_some(database)); });
    return !writer.has_skipped();
  }

  void regroup() {
    StoredClusters stored(file_, kMatching);
    group(stored);
    EXPECT_TRUE(write(stored));
  }

  Id ask(const char* sql) {
    return file_.fetch([&](Database& database) { return database.integer(sql); });
  }

  void change_something(Database& database) {
    const std::vector<Id> faces = database.integers("SELECT face FROM sightings WHERE face_group NOTNULL");
    const Id face = faces[random_() % faces.size()];
    const Subject subject = find_subject(database, "face:" + std::to_string(face));
    const auto correct = [&](const std::function<void()>& correction) {
      record_step(database, "correction", [&] { return correction(), Id{0}; });
    };
    switch (random_() % 9) {
      case 0: return correct([&] { detach_face(database, face); });
      case 1: return correct([&] { reject_face(database, face); });
      case 2: return correct([&] { move_faces(database, {&face, 1}, "Ada"); });
      case 3: return correct([&] { name_group(database, subject, "Person " + std::to_string(face)); });
      case 4: return correct([&] { hide_subject(database, subject); });
      case 5: return remove_photo(database, "/" + std::to_string(1 + random_() % photos_));
      case 6: return void(forget_subject(database, subject));
      case 7:
        return replace_embeddings(database, std::vector{Face{.embedding = near(people_[0], 1), .id = face}});
      default:
        if (database.integer("SELECT 1 FROM history") != 0) undo_step(database);
    }
  }

  std::mt19937 random_{1};
  std::vector<std::vector<float>> people_;
  int photos_ = 0;
  test::TemporaryFolder folder_;
  GalleryFile file_{folder_ / "a.db", GalleryFile::Mode::kCreate};
  std::shared_ptr<compute::Device> device_ = cpu::open_device();
  compute::Workspace workspace_{device_->make_queue()};
};

TEST_F(StoredClustersTest, StoredMeansAndDeferredRivalsGiveWhatReadingEverythingGives) {
  add_photos(60);
  regroup();
  int joins_of_groups = 0;
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    file_.write([&](Database& database) { change_something(database); });
    add_photos(5);
    copy_file(folder_ / "a.db", folder_ / "b.db", std::filesystem::copy_options::overwrite_existing);
    GalleryFile copy(folder_ / "b.db", GalleryFile::Mode::kMustExist);
    copy.write([](Database& database) { database.run("DELETE FROM group_means"); });
    StoredClusters whole(copy, kMatching);
    StoredClusters stored(file_, kMatching);
    const int sets = stored.clusters().count();
    ASSERT_EQ(whole.clusters().count(), sets);
    EXPECT_GT(std::ranges::count(stored.origins(), true, &StoredClusters::Origin::has_mean), 5);
    // The question whether a set may take a name reads all its rivals.
    const int stranger = whole.clusters().add(/*person=*/1'000'000, /*is_clean=*/true);
    for (int set = 0; set < sets; ++set) {
      whole.clusters().is_kept_from(set, stranger);
      ASSERT_EQ(stored.clusters().traits(set).faces, whole.clusters().traits(set).faces);
      EXPECT_NEAR(stored.clusters().traits(set).quality, whole.clusters().traits(set).quality, 1e-5);
      for (int d = 0; d < kDimensions; ++d)
        ASSERT_NEAR(stored.clusters().mean(set)[d], whole.clusters().mean(set)[d], 1e-5);
    }
    const std::vector<int> roots = group(stored);
    ASSERT_EQ(roots, group(whole));
    for (int set = 0; set < sets; ++set)
      joins_of_groups += stored.origins()[set].group != 0 && roots[set] != set ? 1 : 0;
    ASSERT_TRUE(write(stored));
    EXPECT_FALSE(file_.fetch(needs_grouping));
  }
  EXPECT_GT(joins_of_groups, 0);
}

TEST_F(StoredClustersTest, AMeanGoesWithAnyOfItsFaces) {
  add_photos(1);
  regroup();
  EXPECT_GT(ask("SELECT count(*) FROM group_means"), 0);
  file_.write([](Database& database) { remove_photo(database, "/1"); });
  EXPECT_EQ(ask("SELECT count(*) FROM group_means"), 0);
}

TEST_F(StoredClustersTest, AChangeDuringGroupingHoldsUpOnlyItsOwnCluster) {
  add_photos(60);
  regroup();
  add_photos(60);
  StoredClusters stored(file_, kMatching);
  const std::vector<int> roots = group(stored);
  // A group that has just taken in a new face.
  int loose = 0;
  while (stored.origins()[loose].face == 0 || stored.origins()[roots[loose]].group == 0) ++loose;
  const Id named = stored.origins()[roots[loose]].group;
  file_.new_connection().write([&](Database& database) { name_group(database, {.group = named}, "Ada"); });
  EXPECT_FALSE(write(stored));
  EXPECT_THAT(ask("SELECT count(*) FROM sightings WHERE face_group ISNULL"),
              testing::AllOf(testing::Gt(0), testing::Le(std::ranges::count(roots, roots[loose]))));
  regroup();
  EXPECT_FALSE(file_.fetch(needs_grouping));
  EXPECT_EQ(ask("SELECT id FROM face_groups WHERE person NOTNULL"), named);
}

TEST_F(StoredClustersTest, AGroupingThatAnotherHasOvertakenIsNotWritten) {
  add_photos(20);
  StoredClusters stored(file_, kMatching);
  group(stored);
  regroup();
  const Id groups = ask("SELECT count(*) FROM face_groups");
  EXPECT_FALSE(write(stored));
  EXPECT_EQ(ask("SELECT count(*) FROM face_groups"), groups);
}

}  // namespace
}  // namespace mien::store

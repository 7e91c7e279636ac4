#include "store/enrollment.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include "base/file.h"
#include "store/corrections.h"
#include "store/faces.h"
#include "store/listing.h"
#include "store/people.h"
#include "store/photo_faces.h"
#include "store/rows.h"
#include "store/sqlite.h"
#include "store/tombstones.h"
#include "support/files.h"

namespace mien::store {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using test::FailsWith;
using testing::ElementsAre;
using testing::FieldsAre;

const ModelSignature kRecipe = {"yunet", "mobilefacenet", "f1"};

NewFace portrait(const std::string& name, int number) {
  return {.name = name,
          .source = fmt::format("{}.jpg", number),
          .picture_digest = fmt::format("digest {}", number),
          .face = {.box = {1, 2, 3, 4},
                   .score = 0.5F,
                   .landmarks = {{5, 6}},
                   .embedding = {static_cast<float>(number), 1}},
          .crop = std::vector<std::uint8_t>(5000, number)};
}

StoredFace add(EnrollmentStore& store, const NewFace& face) { return store.add(kRecipe, {&face, 1}).at(0); }

std::vector<std::uint8_t> stored_crop(EnrollmentStore& store, Id face) {
  std::vector<std::uint8_t> crop;
  store.file().read_as_stored([&](sqlite::Database& database) { crop = read_crop(database, face); });
  return crop;
}

/// Matches an index of vectors with two dimensions.
auto holds_pairs(const std::vector<float>& values) {
  return testing::AllOf(testing::Property(&search::VectorIndex::dimensions, 2),
                        testing::Property(&search::VectorIndex::values, testing::ElementsAreArray(values)));
}

class StoreTest : public testing::Test {
 protected:
  EnrollmentStore open(EnrollmentStore::Mode mode = EnrollmentStore::Mode::kCreate) const {
    return {path_, mode};
  }
  StoredFace enroll(const NewFace& face) const {
    EnrollmentStore store = open();
    return add(store, face);
  }
  void run_sql(const char* sql) const {
    if (!fs::exists(path_)) write_text("");
    sqlite::Database(path_, 0ms).run_script(sql);
  }
  void write_text(std::string_view text) const { std::ofstream(path_) << text; }
  std::vector<std::uint8_t> file_bytes() const { return read_file(path_, 1 << 24); }

  const test::TemporaryFolder folder_;
  const fs::path path_ = folder_ / "family.db";
};

TEST_F(StoreTest, KeepsFacesBetweenConnections) {
  EXPECT_THAT(open().add(kRecipe, std::array{portrait("Ada", 7), portrait("Bob", 8), portrait(" Ada ", 9),
                                             portrait("Eve", 8)}),
              ElementsAre(FieldsAre(1, 1, "Ada", true, false), FieldsAre(2, 2, "Bob", true, false),
                          FieldsAre(3, 1, "Ada", true, false), FieldsAre(2, 2, "Bob", false, true)));
  EnrollmentStore store = open(EnrollmentStore::Mode::kMustExist);
  EXPECT_THAT(store.signature(),
              testing::Optional(FieldsAre("yunet", "mobilefacenet", "f1", "", "", Preset::kFast, "")));
  EXPECT_THAT(*store.contents(), FieldsAre(ElementsAre(FieldsAre(1, "Ada"), FieldsAre(2, "Bob")),
                                           holds_pairs({7, 1, 8, 1, 9, 1}), ElementsAre(0, 1, 0),
                                           testing::IsEmpty(), testing::Each(1)));
  EXPECT_EQ(stored_crop(store, 2), portrait("Bob", 8).crop);
  EXPECT_THAT([&] { stored_crop(store, 4); }, FailsWith("family.db: there is no face 4"));
}

TEST_F(StoreTest, MakesOnePrivateFileWithTheFirstFace) {
  EnrollmentStore store = open();
  EXPECT_TRUE(store.add(kRecipe, {}).empty());
  EXPECT_THAT([&] { add(store, portrait("", 1)); }, FailsWith("name is empty"));
  EXPECT_FALSE(store.signature());
  EXPECT_TRUE(store.contents()->owners.empty());
  EXPECT_TRUE(fs::is_empty(folder_.path()));

  add(store, portrait("Ada", 1));
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 1);
}

TEST_F(StoreTest, ARepeatedOrRefusedBatchLeavesTheBytesAlone) {
  EnrollmentStore store = open();
  add(store, portrait("Ada", 1));
  const auto before = file_bytes();
  const auto contents = store.contents();

  EXPECT_THAT(add(store, portrait("Bob", 1)), FieldsAre(1, 1, "Ada", false, true));
  std::array faces = {portrait("Bob", 2), portrait("Eve", 3)};
  EXPECT_THAT(
      [&] {
        store.add({"yunet", "sface.onnx", "f2"}, faces);
      },
      FailsWith("built with mobilefacenet, not sface.onnx"));
  EXPECT_THAT([&] { store.add({"yunet", "mobilefacenet", "f2"}, faces); }, FailsWith("another version"));
  faces[1].face.embedding = {1, 2, 3};
  EXPECT_THAT([&] { store.add(kRecipe, faces); }, FailsWith("has 3 values"));
  faces[1].face.embedding = {1, NAN};
  EXPECT_THAT([&] { store.add(kRecipe, faces); }, FailsWith("not finite"));

  EXPECT_EQ(file_bytes(), before);
  EXPECT_EQ(store.contents(), contents);
}

TEST_F(StoreTest, ConnectionsSeeEachOthersWrites) {
  EnrollmentStore first = open();
  EnrollmentStore second = open();
  add(first, portrait("Ada", 1));
  const auto earlier = second.contents();
  EXPECT_EQ(first.contents()->owners.size(), 1);
  add(second, portrait("Bob", 2));
  EXPECT_EQ(first.contents()->owners.size(), 2);
  EXPECT_EQ(second.contents()->owners.size(), 2);
  EXPECT_EQ(earlier->owners.size(), 1);
}

TEST_F(StoreTest, ReadsNamedFacesAgainOnlyWhenOneChanges) {
  EnrollmentStore store = open();
  add(store, portrait("Ada", 1));
  const auto before = store.contents();
  run_sql("INSERT INTO markers VALUES ('no face or name')");
  EXPECT_EQ(store.contents(), before);

  run_sql("UPDATE people SET name = 'Bob'");
  EXPECT_THAT(store.contents()->people, ElementsAre(FieldsAre(1, "Bob")));
  open().file().write([](sqlite::Database& database) {
    replace_embeddings(database, std::array{Face{.embedding = {5, 6}, .id = 1}});
  });
  EXPECT_THAT(store.contents()->embeddings, holds_pairs({5, 6}));
}

TEST_F(StoreTest, WritersThatStartTogetherStoreEachPictureOnce) {
  const auto write = [&] {
    for (int i = 0; i < 10; ++i) EXPECT_NO_THROW(enroll(portrait("Ada", i)));
  };
  std::thread other(write);
  write();
  other.join();
  EXPECT_EQ(open().contents()->owners, std::vector(10, 0));
}

TEST_F(StoreTest, NamesAreOnlyData) {
  int number = 0;
  for (const char* name : {"x'); DROP TABLE faces; --", "\"?1\" %", "007", "7", "김민준", "Ren\xE9"}) {
    enroll(portrait(name, ++number));
    EXPECT_THAT(open().contents()->people.back(), FieldsAre(number, name));
  }
}

TEST_F(StoreTest, PathsAreOnlyPaths) {
  const fs::path previous = fs::current_path();
  fs::current_path(folder_.path());
  for (const char* name : {":memory:", "file:a.db?mode=memory"}) {
    EXPECT_NO_THROW(
        EnrollmentStore(name, EnrollmentStore::Mode::kCreate).add(kRecipe, std::array{portrait("Ada", 1)}));
    EXPECT_NO_THROW(EXPECT_GT(fs::file_size(folder_ / name), 0));
  }
  fs::current_path(previous);
}

TEST_F(StoreTest, SaysWhyAPathIsUnusable) {
  EXPECT_THAT([&] { open(EnrollmentStore::Mode::kMustExist); },
              FailsWith("family.db: there is no such gallery"));
  EXPECT_THAT([&] { EnrollmentStore(folder_ / "no/a.db", EnrollmentStore::Mode::kCreate); },
              FailsWith("there is no folder"));
  EXPECT_THAT([&] { EnrollmentStore(folder_.path(), EnrollmentStore::Mode::kCreate); },
              FailsWith("this is a folder"));
  EXPECT_THAT([] { EnrollmentStore("", EnrollmentStore::Mode::kCreate); }, FailsWith("path is empty"));
}

TEST_F(StoreTest, LeavesOtherFilesAlone) {
  const auto expect_refused = [&] {
    const auto before = file_bytes();
    EXPECT_THAT([&] { enroll(portrait("Ada", 1)); }, FailsWith("not a mien gallery"));
    EXPECT_EQ(file_bytes(), before);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 1);
    fs::remove(path_);
  };
  for (const std::string& text : {std::string("x"), std::string("notes"), std::string(5000, 'x')}) {
    write_text(text);
    expect_refused();
  }
  for (const char* sql :
       {"CREATE TABLE faces (id)", "PRAGMA application_id = 7", "PRAGMA journal_mode = WAL"}) {
    run_sql(sql);
    expect_refused();
  }
}

TEST_F(StoreTest, AnEmptyFileIsAnEmptyGallery) {
  write_text("");
  EnrollmentStore store = open(EnrollmentStore::Mode::kMustExist);
  EXPECT_FALSE(store.signature());
  EXPECT_TRUE(store.contents()->people.empty());
  EXPECT_TRUE(add(store, portrait("Ada", 1)).added);
}

TEST_F(StoreTest, ReportsDamageAndNewerFormats) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"PRAGMA user_version = 4", "has format 4"},
      {"UPDATE faces SET embedding = x'0000803F'", "face 1 has 4 bytes, not 8"},
      {"UPDATE faces SET embedding = x'0000803F0000C07F'", "face 1 is not finite"},
      {"DELETE FROM people", "a person who is not there"},
      {"DELETE FROM meta WHERE key = 'fingerprint'", "does not record its fingerprint"},
      {"UPDATE meta SET value = -1 WHERE key = 'dimensions'", "embeddings of -1 values"},
      {"DROP TABLE faces", "damaged (no such table"}};
  for (const auto& [sql, message] : cases) {
    enroll(portrait("Ada", 1));
    run_sql(sql);
    EXPECT_THAT([&] { open().contents(); }, FailsWith(message));
    fs::remove(path_);
  }
  enroll(portrait("Ada", 1));
  fs::resize_file(path_, fs::file_size(path_) / 2);
  EXPECT_THAT([&] { open().contents(); }, FailsWith("damaged"));
}

TEST_F(StoreTest, ReadsAReadOnlyFile) {
  enroll(portrait("Ada", 1));
  fs::permissions(folder_.path(), fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
  fs::permissions(path_, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
  // Permissions do not bind root.
  constexpr uid_t kNobody = 65534;
  const uid_t user = geteuid();
  if (user == 0 && seteuid(kNobody) != 0) GTEST_SKIP() << "cannot run as an ordinary user";
  EXPECT_NO_THROW(EXPECT_EQ(open().contents()->owners.size(), 1));
  EXPECT_THAT([&] { enroll(portrait("Bob", 2)); }, FailsWith("the file is read-only"));
  ASSERT_EQ(seteuid(user), 0);
}

TEST_F(StoreTest, AFailedWriteLosesNothing) {
  EnrollmentStore store = open();
  add(store, portrait("Ada", 1));
  NewFace large = portrait("Bob", 2);
  large.crop.resize(1 << 20);

  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit tight{.rlim_cur = 1 << 19, .rlim_max = limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const auto failure = [&]() -> std::string {
    try {
      return add(store, large).name;
    } catch (const Error& error) {
      return error.what();
    }
  }();
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);

  EXPECT_THAT(failure, testing::HasSubstr("cannot be read or written"));
  EXPECT_EQ(store.contents()->owners.size(), 1);
  EXPECT_TRUE(add(store, large).added);
}

TEST_F(StoreTest, NamesALockAndAFullDisk) {
  enroll(portrait("Ada", 1));
  sqlite::Database holder(path_, 0ms);
  sqlite::Database waiter(path_, 5ms);
  const sqlite::Transaction held(holder, sqlite::Transaction::Kind::kWrite);
  EXPECT_THAT([&] { sqlite::Transaction(waiter, sqlite::Transaction::Kind::kWrite); }, FailsWith("locked"));
  holder.run_script("PRAGMA max_page_count = 1");
  EXPECT_THAT([&] { holder.run_script("UPDATE crops SET image = zeroblob(100000)"); },
              FailsWith("disk is full"));
}

constexpr int kBatch = 3;

/// Adds batches for ever, and writes a byte to `progress` after each commit.
[[noreturn]] void keep_enrolling(const fs::path& path, int next, int progress) {
  try {
    EnrollmentStore store(path, EnrollmentStore::Mode::kCreate);
    do {
      std::vector<NewFace> faces;
      for (int i = 0; i < kBatch; ++i, ++next) faces.push_back(portrait(std::to_string(next % 5), next));
      store.add(kRecipe, faces);
    } while (write(progress, "+", 1) == 1);
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  _exit(1);
}

TEST_F(StoreTest, SurvivesAWriterKilledAtAnyMoment) {
  std::mt19937 random(1);
  int held = 0;
  for (int round = 0; round < 40; ++round) {
    // The first rounds strike while the file is being created, and the rest after a first commit.
    const bool fresh = round < 15;
    if (fresh) {
      fs::remove(path_);
      held = 0;
    }
    std::array<int, 2> progress{};
    ASSERT_EQ(pipe(progress.data()), 0);
    const pid_t writer = fork();
    ASSERT_GE(writer, 0);
    if (writer == 0) keep_enrolling(path_, held, progress[1]);
    close(progress[1]);
    char byte = 0;
    if (!fresh && read(progress[0], &byte, 1) == 1) held += kBatch;
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 6000));
    kill(writer, SIGKILL);
    int status = 0;
    waitpid(writer, &status, 0);
    while (read(progress[0], &byte, 1) == 1) held += kBatch;
    close(progress[0]);
    ASSERT_TRUE(WIFSIGNALED(status));

    EnrollmentStore store = open();
    const auto contents = store.contents();
    // The last batch may be committed but not yet reported.
    ASSERT_THAT(contents->owners.size(), testing::AnyOf(held, held + kBatch)) << "round " << round;
    held = static_cast<int>(contents->owners.size());
    for (std::size_t i = 0; i < contents->owners.size(); ++i) ASSERT_EQ(contents->embeddings.row(i)[0], i);
    if (held > 0) {
      ASSERT_EQ(stored_crop(store, held), portrait("", held - 1).crop);
    }
  }
  sqlite::Database database(path_, 0ms);
  EXPECT_EQ(database.integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}

// Every later version must open this. Do not edit it to follow a change of the schema.
constexpr const char* kFormat1 = R"sql(
PRAGMA application_id = 1835623790;
PRAGMA user_version = 1;
CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL);
CREATE TABLE faces (id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER REFERENCES people (id),
  picture TEXT NOT NULL, source TEXT NOT NULL, x REAL NOT NULL, y REAL NOT NULL, width REAL NOT NULL,
  height REAL NOT NULL, score REAL NOT NULL, landmarks BLOB NOT NULL, embedding BLOB NOT NULL);
CREATE TABLE crops (face INTEGER PRIMARY KEY REFERENCES faces (id) ON DELETE CASCADE, image BLOB NOT NULL);
CREATE INDEX people_by_name ON people (name);
CREATE INDEX faces_by_person ON faces (person);
CREATE INDEX faces_by_picture ON faces (picture);
INSERT INTO meta VALUES ('detector', 'yunet'), ('embedder', 'mobilefacenet'), ('fingerprint', 'f1'),
  ('dimensions', 2);
INSERT INTO people VALUES (2, 'Ada'), (3, 'Has no face'), (5, 'Ada');
INSERT INTO faces VALUES
  (1, 5, 'digest 1', 'a.jpg', 1, 2, 3, 4, 0.9, x'0000A0400000C040', x'0000803F00000000'),
  (4, NULL, 'digest 2', 'b.jpg', 1, 2, 3, 4, 0.9, x'', x'0000803F00000000'),
  (6, 2, 'digest 3', 'c.jpg', 1, 2, 3, 4, 0.9, x'', x'00000000000080BF');
INSERT INTO crops VALUES (1, x'0102'), (4, x'03'), (6, x'04');
UPDATE sqlite_sequence SET seq = 9 WHERE name = 'faces';
)sql";

TEST_F(StoreTest, OpensFormat1) {
  run_sql(kFormat1);
  EnrollmentStore store = open(EnrollmentStore::Mode::kMustExist);
  EXPECT_THAT(*store.contents(),
              FieldsAre(ElementsAre(FieldsAre(2, "Ada"), FieldsAre(5, "Ada")), holds_pairs({1, 0, 0, -1}),
                        ElementsAre(1, 0), testing::IsEmpty(), testing::Each(1)));
  EXPECT_THAT(stored_crop(store, 1), ElementsAre(1, 2));
  EXPECT_THAT(add(store, portrait("Ada", 1)), FieldsAre(1, 5, "Ada", false, false));
  EXPECT_THAT(add(store, portrait("Ada", 4)), FieldsAre(10, 2, "Ada", true, false));
  EXPECT_EQ(sqlite::Database(path_, 0ms)
                .integer("SELECT id FROM faces WHERE source = '4.jpg' AND (x, y, width, height, score) = (1, "
                         "2, 3, 4, 0.5) "
                         "AND landmarks = x'0000A0400000C040' AND embedding = x'000080400000803F'"),
            10);
}

TEST_F(StoreTest, ListsFormat1AsItIsAndUpgradesItWhole) {
  run_sql(kFormat1);
  const auto before = file_bytes();
  GalleryFile file(path_, GalleryFile::Mode::kMustExist);
  const auto check = [](sqlite::Database& database) {
    EXPECT_THAT(list_people(database),
                ElementsAre(FieldsAre("Ada", 2, "", "", ElementsAre(), 1, false),
                            FieldsAre("Ada", 5, "", "", ElementsAre(), 1, false),
                            FieldsAre("Has no face", 3, "", "", ElementsAre(), 0, false)));
    EXPECT_EQ(list_all_photos(database).size(), 3);
    EXPECT_THAT(read_crop(database, 4), ElementsAre(3));
  };
  file.read(check);
  EXPECT_EQ(file_bytes(), before);
  file.write(check);
  EXPECT_EQ(sqlite::Database(path_, 0ms).integer("PRAGMA user_version"), 3);
}

// What format 2 adds. Do not edit this either.
constexpr const char* kFormat2 = R"sql(
PRAGMA user_version = 2;
CREATE TABLE contacts (person INTEGER PRIMARY KEY REFERENCES people (id) ON DELETE CASCADE, uid TEXT NOT
  NULL, email TEXT NOT NULL);
CREATE TABLE former_names (name TEXT PRIMARY KEY, person INTEGER NOT NULL REFERENCES people (id) ON DELETE
  CASCADE) WITHOUT ROWID;
CREATE TABLE photos (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, volume TEXT NOT NULL,
  size INTEGER NOT NULL, modified INTEGER NOT NULL, sidecar TEXT NOT NULL, search TEXT NOT NULL, digest TEXT
  NOT NULL, content TEXT NOT NULL, glance INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
  error TEXT NOT NULL);
CREATE TABLE face_groups (id INTEGER PRIMARY KEY, person INTEGER REFERENCES people (id), settled INTEGER NOT
  NULL, successor INTEGER);
CREATE TABLE sightings (face INTEGER PRIMARY KEY REFERENCES faces (id) ON DELETE CASCADE, photo INTEGER
  REFERENCES photos (id), face_group INTEGER REFERENCES face_groups (id), quality REAL NOT NULL DEFAULT 1,
  pinned INTEGER NOT NULL DEFAULT 0, tag TEXT NOT NULL DEFAULT '', old_tags TEXT NOT NULL DEFAULT '',
  content TEXT);
CREATE TABLE refusals (face INTEGER NOT NULL, face_group INTEGER, person INTEGER REFERENCES people (id) ON
  DELETE CASCADE);
CREATE TABLE past_faces (content TEXT NOT NULL, face INTEGER NOT NULL, x REAL NOT NULL, y REAL NOT NULL,
  width REAL NOT NULL, height REAL NOT NULL, person INTEGER REFERENCES people (id), face_group INTEGER
  REFERENCES face_groups (id), tag TEXT NOT NULL, old_tags TEXT NOT NULL, PRIMARY KEY (content, face))
  WITHOUT ROWID;
CREATE TABLE markers (hash TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX contacts_by_uid ON contacts (uid);
CREATE INDEX photos_by_content ON photos (content);
CREATE INDEX face_groups_by_person ON face_groups (person);
CREATE INDEX unsettled_face_groups ON face_groups (id) WHERE NOT settled;
CREATE INDEX sightings_by_photo ON sightings (photo);
CREATE INDEX sightings_by_group ON sightings (face_group);
CREATE INDEX sightings_by_content ON sightings (content) WHERE content NOTNULL;
CREATE INDEX refusals_by_face ON refusals (face);
CREATE INDEX past_faces_by_group ON past_faces (face_group);
INSERT INTO contacts VALUES (5, 'uid', 'ada@example.org');
INSERT INTO former_names VALUES ('Augusta', 5);
INSERT INTO photos VALUES (1, '/b.jpg', '/', 10, 20, '', '', 'f1', 'd1', -5, 64, 48, '');
INSERT INTO face_groups VALUES (6, 5, 1, NULL), (7, NULL, 1, 6), (8, 2, 1, NULL);
UPDATE sqlite_sequence SET seq = 8 WHERE name = 'people';
INSERT INTO sightings VALUES (1, NULL, 6, 1, 0, '', '', 'd0'), (4, 1, 6, 0.5, 0, '', '', NULL),
  (6, NULL, 8, 1, 0, '', '', NULL);
INSERT INTO refusals VALUES (4, 8, 2);
INSERT INTO past_faces VALUES ('d2', 3, 1, 2, 3, 4, 2, 8, '', '');
INSERT INTO markers VALUES ('54fdbba90aef00eea8d143f14367f067'), ('972e2259193320ce2e3848a4dc2c9b6b'),
  ('8bc03f6d72cbe2d7583acc4248f21832');
)sql";

TEST_F(StoreTest, OpensFormat2) {
  run_sql(kFormat1);
  run_sql(kFormat2);
  GalleryFile(path_, GalleryFile::Mode::kMustExist).write([](sqlite::Database& database) {
    EXPECT_THAT(describe_subject(database, {.person = 5}),
                FieldsAre("Ada", 5, "uid", "ada@example.org", ElementsAre(6), 2, false));
    EXPECT_THAT(read_photos_of_size(database, 10),
                ElementsAre(FieldsAre("/b.jpg", "/", FieldsAre(10, 20), FieldsAre("", 0), "", "f1", "d1", -5,
                                      64, 48, "", "")));
    EXPECT_TRUE(has_name_tombstone(database, "Eve"));
    EXPECT_TRUE(has_face_tombstone(database, "d3", {20, 30, 80, 70}));
    EXPECT_FALSE(has_face_tombstone(database, "d3", {120, 30, 80, 70}));

    const DetectedFace detected = {portrait("", 1).face, {1}, Tag()};
    store_photo(database, {.path = "/back.jpg", .content = "d2", .width = 64}, {&detected, 1}, {}, false);
    EXPECT_EQ(describe_subject(database, {.person = 2}).faces, 2);
    EXPECT_EQ(detach_face(database, 4), 9);
  });
}

TEST(CheckedName, TrimsAndRefuses) {
  EXPECT_EQ(checked_name("\uFEFFAda\u00A0King\u200B\u00A0"), "Ada King");
  EXPECT_EQ(checked_name("\t Ada  Lovelace \n"), "Ada  Lovelace");
  EXPECT_EQ(checked_name(std::string(1000, 'a')).size(), 1000);
  EXPECT_THAT([] { checked_name(std::string(1001, 'a')); }, FailsWith("too long"));
  EXPECT_THAT([] { checked_name(" \n"); }, FailsWith("empty"));
  for (const std::string& name : {std::string("a\nb"), std::string("a\0b", 3), std::string("a\u009B")}) {
    EXPECT_THAT([&] { checked_name(name); }, FailsWith("control character"));
  }
}

}  // namespace
}  // namespace mien::store

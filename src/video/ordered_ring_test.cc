#include "video/ordered_ring.h"

#include <latch>
#include <numeric>
#include <set>

#include "base/error.h"
#include "support/files.h"
#include "video/write_behind.h"

namespace mien::video {
namespace {

/// Submits the numbers from 0 up to `count`, and then closes the ring.
std::jthread produce_numbers(OrderedRing<int>& ring, int count, const std::exception_ptr& error = nullptr) {
  return std::jthread([&ring, count, error] {
    for (int number = 0; number < count; ++number) {
      int* slot = ring.next_free();
      if (slot == nullptr) return;
      *slot = number;
      ring.submit();
    }
    ring.close(error);
  });
}

TEST(OrderedRingThreads, KeepTheOrderAndReuseTheSlots) {
  for (const RingShape shape : {RingShape{1, 0}, {1, 1}, {5, 3}, {9, 2, 4}}) {
    OrderedRing<int> ring(shape, [&](int worker, std::span<int* const> batch) {
      EXPECT_LT(worker, shape.workers);
      EXPECT_LE(std::ssize(batch), shape.batch);
      if (*batch[0] % 7 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
      for (int* number : batch) *number *= 3;
    });
    const std::jthread producer = produce_numbers(ring, 500);
    std::set<const int*> slots;
    int count = 0;
    while (const int* number = ring.take()) {
      EXPECT_EQ(*number, count++ * (shape.workers > 0 ? 3 : 1));
      slots.insert(number);
    }
    EXPECT_EQ(count, 500);
    EXPECT_EQ(std::ssize(slots), shape.slots);
  }
}

TEST(OrderedRingThreads, WorkAtTheSameTime) {
  std::latch all_have_begun(3);
  OrderedRing<int> ring({3, 3}, [&](int /*worker*/, auto /*batch*/) { all_have_begun.arrive_and_wait(); });
  const std::jthread producer = produce_numbers(ring, 3);
  for (int number = 0; number < 3; ++number) EXPECT_EQ(*ring.take(), number);
  EXPECT_EQ(ring.unfinished(), 0U);
}

TEST(OrderedRingThreads, GiveAnErrorAfterTheSlotsBeforeIt) {
  for (const auto& [count, cause] : {std::pair{100, "the worker's"}, {10, "the producer's"}}) {
    OrderedRing<int> ring({4, 2}, [](int /*worker*/, std::span<int* const> batch) {
      if (*batch[0] == 10) fail("the worker's");
    });
    const std::jthread producer =
        produce_numbers(ring, count, std::make_exception_ptr(Error("the producer's")));
    for (int number = 0; number < 10; ++number) EXPECT_EQ(*ring.take(), number);
    EXPECT_THAT([&] { ring.take(); }, test::FailsWith(cause));
    ring.cancel();
  }
}

/// Notes each frame's first byte, and -1 when it is finished.
class RecordingSink final : public Sink {
 public:
  RecordingSink(std::vector<int>& written, std::size_t room) : written_(written), room_(room) {}

  bool write(const Frame& frame) override {
    if (written_.size() == room_) fail("the disk is full");
    written_.push_back(frame.bytes[0]);
    return true;
  }
  void finish() override { written_.push_back(-1); }

 private:
  std::vector<int>& written_;
  std::size_t room_;
};

void write_numbered_frames(std::vector<int>& written, std::size_t room) {
  WriteBehind writer(std::make_unique<RecordingSink>(written, room), 3);
  Frame frame;
  for (int number = 0; number < 100; ++number) {
    frame.bytes = {0};
    writer.write(frame, [number](Frame& edited) { edited.bytes[0] = number; });
  }
  writer.finish();
}

TEST(WriteBehindThreads, WriteEveryFrameEditedAndInOrder) {
  std::vector<int> expected(100);
  std::iota(expected.begin(), expected.end(), 0);
  expected.push_back(-1);
  std::vector<int> written;
  write_numbered_frames(written, 100);
  EXPECT_EQ(written, expected);
}

TEST(WriteBehindThreads, ReportAFailedWriteAndDoNotFinish) {
  for (const std::size_t room : {0, 50, 99}) {
    std::vector<int> written;
    EXPECT_THAT([&] { write_numbered_frames(written, room); }, test::FailsWith("the disk is full"));
    EXPECT_EQ(written.size(), room);
  }
}

}  // namespace
}  // namespace mien::video

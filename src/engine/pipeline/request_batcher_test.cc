#include "engine/pipeline/request_batcher.h"

#include <gtest/gtest.h>

#include <atomic>
#include <set>
#include <thread>

#include "backends/reference/reference.h"
#include "base/error.h"
#include "engine/runtime/workspace_pool.h"

namespace mien::engine {
namespace {

TEST(RequestBatcher, GivesConcurrentCallersTheirOwnResultsAndErrors) {
  constexpr int kCallers = 12;
  constexpr int kCalls = 50;
  const auto nothing = [](compute::Workspace&, const analysis::FaceBatch&) {};
  const std::array<analysis::FaceAnalyzer, 2> analyzers = {{{}, {.embed = analysis::make_stage(nothing)}}};
  RequestBatcher batcher(2, {.batch_pictures = 4, .batch_pixels = 1000});
  std::atomic<int> running = 0;
  std::atomic<int> shared_batches = 0;
  const auto call = [&](int caller) {
    Item item{{.width = caller, .height = 1 + caller % 3 * 32}};
    const RequestBatcher::Compute compute = [&](std::span<Item> batch) {
      EXPECT_LE(++running, 2);
      EXPECT_LE(batch.size(), 4);
      std::set<int> heights;
      for (const Item& each : batch) heights.insert(each.photo.height);
      EXPECT_LE(heights.size(), 2);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      --running;
      if (caller == 0) fail("this caller was stopped");
      shared_batches += batch.size() > 1 ? 1 : 0;
      for (Item& each : batch) each.result = each.photo.width * 10 + caller % 2;
    };
    try {
      batcher.submit(item, analyzers[caller % 2], compute);
      EXPECT_EQ(std::any_cast<int>(item.result), caller * 10 + caller % 2);
    } catch (const Error&) {
      EXPECT_EQ(caller, 0);
    }
  };
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < kCallers; ++caller) {
    callers.emplace_back([&, caller] {
      for (int i = 0; i < kCalls; ++i) call(caller);
    });
  }
  callers.clear();
  EXPECT_GT(shared_batches, 0);
}

TEST(WorkspacePool, KeepsALoweredLimitWhileAConcurrentJobRuns) {
  WorkspacePool pool(reference::open_device());
  std::shared_ptr<void> first = pool.begin_job();
  pool.halve_limit();
  pool.begin_job();
  EXPECT_TRUE(pool.is_at_minimum());
  const std::shared_ptr<void> later = pool.begin_job();
  first.reset();
  EXPECT_FALSE(pool.is_at_minimum());
}

}  // namespace
}  // namespace mien::engine

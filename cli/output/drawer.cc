#include "output/drawer.h"

#include <algorithm>
#include <thread>

#include "mien/error.h"
#include "output/draw_plan.h"

namespace mien::cli {
namespace {

std::size_t count_threads(int wanted) {
  const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  return wanted == 0 ? cores : std::min<std::size_t>(wanted, cores);
}

}  // namespace

Drawer::Drawer(const Inputs& inputs, const Options& options, Console& console)
    : inputs_(inputs),
      console_(console),
      paths_(plan_drawing(inputs, options.draw, options.engine)),
      threads_(count_threads(options.engine.compute.threads)) {}

void Drawer::draw(std::size_t index, std::vector<Face> faces) {
  if (running_.size() == threads_) finish_oldest();
  const auto policy = threads_ == 1 ? std::launch::deferred : std::launch::async;
  running_.push_back(std::async(policy, [this, index, faces = std::move(faces)] {
    const std::filesystem::path path = paths_[index];
    make_folder(path.parent_path());
    draw_faces(inputs_.pictures()[index], faces, path, /*force=*/true);  // plan_drawing checked it.
  }));
}

bool Drawer::finish() {
  while (!running_.empty()) finish_oldest();
  return all_written_;
}

void Drawer::finish_oldest() {
  try {
    running_.front().get();
  } catch (const Error& error) {
    console_.error(error.what());
    all_written_ = false;
  }
  running_.pop_front();
}

}  // namespace mien::cli

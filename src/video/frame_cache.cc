#include "video/frame_cache.h"

namespace mien::video {
namespace {

constexpr std::size_t kCacheBytes = std::size_t{512} << 20U;

}  // namespace

FrameCache::FrameCache(const Seeker& seeker, std::size_t frame_bytes)
    : seeker_(seeker),
      behind_(
          std::clamp<std::int64_t>(static_cast<std::int64_t>(kCacheBytes / frame_bytes) * 2 / 3, 4, 120)) {}

std::shared_ptr<const Frame> FrameCache::get(std::int64_t index) {
  const std::lock_guard turn(turn_);
  Lock lock(mutex_);
  current_ = index;
  std::erase_if(frames_, [&](const auto& entry) {
    return entry.first < index - behind_ || entry.first > index + behind_ / 2;
  });
  changed_.notify_all();
  changed_.wait(lock, [&] { return frames_.contains(index); });
  if (frames_.at(index)) return frames_.at(index);
  frames_.erase(index);  // It is tried again.
  std::rethrow_exception(error_);
}

void FrameCache::read_ahead(const std::stop_token& stop) {
  std::optional<Seeker::Cursor> cursor;
  Lock lock(mutex_);
  std::int64_t wanted = -1;
  const auto has_work = [&] {
    wanted = first_missing(current_, current_ + behind_ / 4);
    return wanted >= 0 && (wanted < coming_.first || wanted >= coming_.second);
  };
  while (changed_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    // After a jump, the frames just before come almost for nothing.
    if (!cursor || wanted < cursor->next() || wanted > cursor->next() + behind_)
      cursor.emplace(seeker_, wanted == current_ ? first_missing(wanted - behind_ / 8, wanted) : wanted);
    if (!take(*cursor, lock)) cursor.reset();
  }
}

void FrameCache::read_behind(const std::stop_token& stop) {
  Lock lock(mutex_);
  const auto has_work = [&] {
    return frames_.contains(current_) && first_missing(current_ - behind_ * 2 / 3, current_) >= 0;
  };
  while (changed_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    coming_ = {first_missing(current_ - behind_, current_), current_};
    while (frames_.contains(coming_.second - 1)) --coming_.second;
    Seeker::Cursor cursor(seeker_, coming_.first);
    const auto is_wanted = [&, began_at = current_] {
      return current_ > coming_.first - behind_ / 2 && current_ < began_at + behind_ / 2;
    };
    while (coming_.first < coming_.second && is_wanted() && !stop.stop_requested() && take(cursor, lock))
      ++coming_.first;
    coming_ = {};
    changed_.notify_all();
  }
}

bool FrameCache::take(Seeker::Cursor& cursor, Lock& lock) {
  const std::int64_t index = cursor.next();
  auto frame = std::make_shared<Frame>();
  lock.unlock();
  try {
    cursor.read(*frame);
    lock.lock();
  } catch (...) {
    lock.lock();
    error_ = std::current_exception();
    frame.reset();
  }
  frames_.try_emplace(index, frame);
  changed_.notify_all();
  return frame != nullptr;
}

std::int64_t FrameCache::first_missing(std::int64_t first, std::int64_t last) const {
  for (std::int64_t i = std::max<std::int64_t>(first, 0); i <= std::min(last, seeker_.frames() - 1); ++i) {
    if (!frames_.contains(i)) return i;
  }
  return -1;
}

}  // namespace mien::video

#include "service/background_indexer.h"

#include <algorithm>
#include <cmath>

#include "mien/stop.h"
#include "text.h"

namespace mien::server {

void Failures::add(const std::string& file, const std::string& cause) {
  constexpr std::size_t kMostKept = 100;
  if (++count_ <= kMostKept)
    first_.push_back(Value::object(
        {{"file", Value::text(file)}, {"error", Value::text(cli::without_file_prefix(cause, file))}}));
}

void Failures::add_to(Members& object) const {
  object.emplace_back("failed", count_value(count_));
  object.emplace_back("failures", Value::array(first_, std::identity()));
}

BackgroundIndexer::BackgroundIndexer(std::vector<std::filesystem::path> folders, IndexOptions options,
                                     Events& events, Log& log)
    : folders_(std::move(folders)), options_(std::move(options)), events_(events), log_(log) {
  options_.videos = !folders_.empty();
  options_.groups_early = true;
  publish();
}

void BackgroundIndexer::work_on(const std::filesystem::path& gallery, EngineOptions options) {
  thread_ = {};
  // A job keeps its session's threads until it ends, so in the requests' session it would starve them.
  options.session = Session(options.compute);
  options.notice = [this](const std::string& news) { tell_once(news); };
  thread_ = std::jthread([this, collection = Collection::open(gallery, options)](
                             const std::stop_token& stop) { keep_current(stop, collection); });
}

void BackgroundIndexer::ask_for_a_run() {
  const std::lock_guard lock(mutex_);
  is_asked_ = true;
  asked_.notify_one();
}

void BackgroundIndexer::keep_current(const std::stop_token& stop, Collection collection) {
  constexpr int kRestOverWork = 20;
  constexpr Clock::duration kShortestRest = std::chrono::seconds(2);
  constexpr Clock::duration kLongestRest = std::chrono::minutes(10);
  const StopScope scope(stop);
  while (!stop.stop_requested()) {
    const Clock::time_point start = Clock::now();
    run_once(stop, collection);
    std::unique_lock lock(mutex_);
    // Where files have just come, more may be on their way.
    const Clock::duration rest = total_ > 0 ? kShortestRest : kRestOverWork * (Clock::now() - start);
    asked_.wait_for(lock, stop, std::clamp(rest, kShortestRest, kLongestRest), [&] { return is_asked_; });
    is_asked_ = false;
  }
}

void BackgroundIndexer::run_once(const std::stop_token& stop, Collection& collection) {
  Failures failures;
  std::string error;
  bool has_read = false;
  const Reporting reporting = {
      .progress =
          [&](std::size_t done, std::size_t total) {
            std::unique_lock lock(mutex_);
            if (!std::exchange(has_read, true)) reading_since_ = Clock::now();
            if (failures.count() > failures_.count()) failures_ = failures;
            lock.unlock();
            note_progress(done, total);
          },
      .failure =
          [&](const std::string& file, const std::string& cause) {
            failures.add(file, cause);
            tell_once(fmt::format("{}: {}", file, cli::without_file_prefix(cause, file)));
          }};
  try {
    collection.index(folders_, reporting, {}, {}, options_);
  } catch (const std::exception& failure) {
    if (stop.stop_requested()) return;
    tell_once(error = failure.what());
  }
  std::unique_lock lock(mutex_);
  const bool is_news = state_ != "idle" || failures.count() != failures_.count() || error != error_;
  state_ = "idle";
  if (!has_read) done_ = total_ = 0;
  failures_ = std::move(failures);
  error_ = std::move(error);
  ++runs_;
  lock.unlock();
  if (is_news) publish();
}

void BackgroundIndexer::note_progress(std::size_t done, std::size_t total) {
  constexpr std::chrono::milliseconds kInterval{250};
  std::unique_lock lock(mutex_);
  state_ = done < total ? "reading" : "grouping";
  done_ = done;
  total_ = total;
  if (done < total && Clock::now() - published_at_ < kInterval) return;
  published_at_ = Clock::now();
  lock.unlock();
  publish();
}

/// Every run meets the same bad files again.
void BackgroundIndexer::tell_once(const std::string& message) {
  constexpr std::size_t kMostMessages = 10'000;
  std::unique_lock lock(mutex_);
  const bool is_new = told_.size() < kMostMessages && told_.insert(message).second;
  lock.unlock();
  if (is_new) log_.error(message);
}

void BackgroundIndexer::publish() { events_.publish("indexing", status()); }

Value BackgroundIndexer::status() {
  constexpr std::chrono::seconds kTimeToJudgeTheRate{1};
  const std::lock_guard lock(mutex_);
  const std::chrono::duration<double> spent = Clock::now() - reading_since_;
  const bool knows_rate = state_ == "reading" && done_ > 1 && spent > kTimeToJudgeTheRate;
  Members object = {
      {"state", Value::text(state_)},
      {"done", count_value(done_)},
      {"total", count_value(total_)},
      {"seconds_left", knows_rate
                           ? Value::integer(std::lround(spent.count() * static_cast<double>(total_ - done_) /
                                                        static_cast<double>(done_ - 1)))
                           : Value()},
      {"runs", count_value(runs_)},
      {"folders",
       Value::array(folders_,
                    [](const std::filesystem::path& folder) { return Value::text(folder.native()); })},
      {"error", Value::text_or_null(error_)}};
  failures_.add_to(object);
  return Value::object(object);
}

}  // namespace mien::server

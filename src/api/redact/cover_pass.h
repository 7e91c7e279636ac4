#pragma once

#include <map>

#include "track/redaction_plan.h"
#include "video/read_ahead.h"
#include "video/write_behind.h"

namespace mien::engine {

/// What the first pass of a blur has found so far.
struct Findings {
  track::TrackLog log;
  std::int64_t frames = 0;  ///< In the log.
  std::set<int> always_covered;
  std::map<std::int64_t, Match> people;  ///< Those who were named in any frame.
};

/// Joins the entries of neighbouring frames that have the same key. An Entry has a `moment`.
template <typename Key, typename Entry>
class MomentList {
 public:
  /// Returns the entry that now ends at this frame, which is `entry` unless one was extended.
  Entry& add(const Key& key, Entry entry, const Frame& frame) {
    constexpr double kLongestGap = 0.5;
    const auto [latest, is_new] = latest_.try_emplace(key);
    if (is_new || frame.time - entries_[latest->second].moment.end > kLongestGap) {
      latest->second = entries_.size();
      entries_.emplace_back(std::move(entry)).moment = {.first_frame = frame.index, .start = frame.time};
    }
    Entry& extended = entries_[latest->second];
    extended.moment.last_frame = frame.index;
    extended.moment.end = frame.time;
    return extended;
  }

  std::vector<Entry> finish() { return std::move(entries_); }

 private:
  std::vector<Entry> entries_;
  std::map<Key, std::size_t> latest_;
};

/// The second pass of a blur. The caller's thread only plans: others read, paint and write the frames.
class CoverPass {
 public:
  struct Options {
    std::string name;  ///< The video's, for errors.
    const BlurOptions& blur;
    int reach = 0;  ///< These two are as in RedactionPlan.
    float sure_score = 0;
    int threads = 1;  ///< The session's.
  };

  CoverPass(std::unique_ptr<video::Source> source, std::unique_ptr<video::Sink> sink, Findings& findings,
            Options options);

  const video::Source& source() const { return *source_; }
  std::int64_t frames() const { return frames_; }

  /// The log must be complete, or reach RedactionPlan::lookahead frames past this one. Returns false after
  /// the last frame.
  bool cover_next();
  BlurSummary finish();

 private:
  void note_clear(const track::TrackBox& seen);

  Options options_;
  const Findings& findings_;
  track::RedactionPlan plan_;
  std::unique_ptr<video::Source> source_;
  video::ReadAhead reader_;
  video::WriteBehind writer_;
  Frame frame_;
  std::int64_t frames_ = 0;
  std::set<int> covered_;
  MomentList<std::pair<int, Doubt::Kind>, Doubt> doubts_;
  MomentList<std::pair<int, std::int64_t>, Appearance> left_clear_;
};

}  // namespace mien::engine

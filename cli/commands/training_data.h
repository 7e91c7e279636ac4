#pragma once

#include "commands/commands.h"
#include "mien/gallery.h"

namespace mien::cli {

/// The labelled pictures of a `train` command. Set 0 is the training set, and the test sets follow.
/// It reports and counts the pictures that are skipped.
class TrainingData {
 public:
  /// Throws if a set is empty, or if a result would replace an input.
  TrainingData(const Options& options, Console& console);

  std::span<const std::vector<Portrait>> sets() const { return sets_; }
  const std::string& name(std::size_t set) const { return names_[set]; }
  int skipped(std::size_t set) const { return skipped_[set]; }

  PhotoSink sink();
  Status status() const;

 private:
  void skip(std::size_t set, const std::string& file, const std::string& cause);

  Console& console_;
  std::vector<std::string> names_;
  std::vector<std::vector<Portrait>> sets_;
  std::vector<int> skipped_;
  std::size_t total_ = 0;
};

Status train_attribute(const Options& options, Console& console);

}  // namespace mien::cli

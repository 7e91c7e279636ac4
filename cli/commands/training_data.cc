#include "commands/training_data.h"

#include <algorithm>

#include "fail.h"
#include "mien/datasets.h"
#include "mien/outputs.h"

namespace mien::cli {
namespace {

Dataset read_dataset(const std::string& data, const DatasetOptions& options) {
  std::error_code ignored;
  if (!std::filesystem::exists(data, ignored)) fail("{}: there is no such file or folder", data);
  return std::filesystem::is_directory(data, ignored) ? find_portraits(data, options)
                                                      : read_labelled_list(data, options);
}

}  // namespace

TrainingData::TrainingData(const Options& options, Console& console)
    : console_(console), names_{options.operands[1]} {
  if (options.output.empty()) fail("train needs --output MODEL. See `mien train --help`.");
  names_.insert(names_.end(), options.tests.begin(), options.tests.end());
  // Training protects the pictures from being overwritten, but never sees the lists that name them.
  check_outputs(std::array{Output{options.output, Output::Kind::kModel}, Output{options.picture},
                           Output{options.attribute.curve}},
                std::vector<std::filesystem::path>(names_.begin(), names_.end()), options.engine);
  skipped_.resize(names_.size());
  for (const std::string& data : names_) {
    Dataset dataset = read_dataset(data, {options.label_field, options.engine.notice});
    total_ += sets_.emplace_back(std::move(dataset.portraits)).size();
    for (const FoundFile& fault : dataset.faults) skip(sets_.size() - 1, fault.path, fault.error);
    if (sets_.back().empty()) fail("{} holds no labelled pictures", data);
  }
}

PhotoSink TrainingData::sink() {
  return [this](const Photo& photo) {
    std::size_t set = 0;
    std::size_t index = photo.index;
    while (index >= sets_[set].size()) index -= sets_[set++].size();
    if (!photo.error.empty()) skip(set, sets_[set][index].picture.name(), photo.error);
    console_.progress(photo.index + 1, total_);
  };
}

Status TrainingData::status() const {
  return std::ranges::max(skipped_) == 0 ? Status::kAllDone : Status::kSomeFailed;
}

void TrainingData::skip(std::size_t set, const std::string& file, const std::string& cause) {
  ++skipped_[set];
  console_.error(fmt::format("{}: {}", file, cause));
}

}  // namespace mien::cli

#include "training_data.h"

#include <algorithm>

#include "fail.h"
#include "labelled_inputs.h"

namespace mien::cli {
namespace {

void check_outputs(const Options& options, const std::string& data, const Inputs& inputs) {
  std::error_code ignored;
  for (const std::filesystem::path& output : {options.output, options.picture, options.attribute.curve}) {
    if (!std::filesystem::exists(output, ignored)) continue;
    const auto refuse = [&](const std::string& input) {
      if (std::filesystem::equivalent(output, input, ignored))
        fail("{} is an input, and would be replaced", input);
    };
    for (const std::string& file : {data, options.engine.embedder, options.engine.detector}) refuse(file);
    for (const Picture& picture : inputs.pictures()) refuse(picture.name());
  }
}

}  // namespace

TrainingData::TrainingData(const Options& options, Console& console)
    : console_(console), names_{options.operands[1]} {
  if (options.output.empty()) fail("train needs --output MODEL. See `mien train --help`.");
  names_.insert(names_.end(), options.tests.begin(), options.tests.end());
  skipped_.resize(names_.size());
  for (const std::string& data : names_) {
    Inputs inputs;
    total_ += sets_.emplace_back(add_labelled(data, options.label_field, inputs)).size();
    check_outputs(options, data, inputs);
    for (const Problem& problem : inputs.problems()) skip(sets_.size() - 1, problem.file, problem.cause);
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

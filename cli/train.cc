#include "commands.h"
#include "fail.h"
#include "labelled_inputs.h"
#include "listing.h"
#include "mien/training.h"

namespace mien::cli {
namespace {

TrainingOptions training_of(const Options& options) {
  const std::string& method = options.operands[0];
  if (method != "eigenfaces" && method != "gabor")
    fail("there is no method '{}'; choose eigenfaces or gabor", method);
  if (method == "gabor" && (options.distance || !options.picture.empty()))
    fail("{} applies only to eigenfaces", options.distance ? "--distance" : "--picture");
  TrainingOptions training;
  if (method == "gabor") training.method = TrainingMethod::kGabor;
  training.components = options.components.value_or(training.components);
  training.distance = options.distance.value_or(training.distance);
  training.picture = options.picture;
  return training;
}

void check_outputs(const Options& options, const Inputs& inputs) {
  std::error_code ignored;
  for (const std::filesystem::path& output : {options.output, options.picture}) {
    if (!std::filesystem::exists(output, ignored)) continue;
    const auto refuse = [&](const std::string& input) {
      if (std::filesystem::equivalent(output, input, ignored))
        fail("{} is an input, and would be replaced", input);
    };
    refuse(options.operands[1]);
    for (const Picture& picture : inputs.pictures()) refuse(picture.name());
  }
}

}  // namespace

Status train(const Options& options, Console& console) {
  const TrainingOptions training = training_of(options);
  if (options.output.empty()) fail("train needs --output MODEL. See `mien train --help`.");
  Inputs inputs;
  const std::vector<Portrait> portraits = add_labelled(options.operands[1], inputs);
  check_outputs(options, inputs);

  std::int64_t skipped = 0;
  const auto skip = [&](const std::string& file, const std::string& cause) {
    ++skipped;
    console.error(fmt::format("{}: {}", file, cause));
  };
  for (const Problem& problem : inputs.problems()) skip(problem.file, problem.cause);
  if (portraits.empty()) fail("{} holds no labelled pictures", options.operands[1]);
  const TrainingSummary summary =
      train_embedder(portraits, options.output, training, options.engine, [&](const Photo& photo) {
        if (!photo.error.empty()) skip(portraits[photo.index].picture.name(), photo.error);
        console.progress(photo.index + 1, portraits.size());
      });

  const int decimals = options.format == Format::kTable ? 3 : kSimilarityDecimals;
  print_listing(
      {.columns = {{"model"}, {"method"}, {"people"}, {"faces"}, {"skipped"}, {"dimensions"}, {"threshold"}},
       .rows = {{Value::text(options.output.native()), Value::text(options.operands[0]),
                 Value::integer(summary.people), Value::integer(summary.faces), Value::integer(skipped),
                 Value::integer(summary.dimensions), Value::rounded(summary.threshold, decimals)}}},
      options.format, console);
  return skipped == 0 ? Status::kAllDone : Status::kSomeFailed;
}

}  // namespace mien::cli

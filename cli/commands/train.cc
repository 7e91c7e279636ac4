#include "commands/commands.h"
#include "commands/training_data.h"
#include "fail.h"
#include "mien/training.h"
#include "output/table.h"

namespace mien::cli {
namespace {

void check_method(const Options& options) {
  const std::string& method = options.operands[0];
  if (method != "eigenfaces" && method != "gabor" && method != "attribute")
    fail("there is no method '{}'; choose eigenfaces, gabor or attribute", method);
  const auto refuse_if = [&](bool given, std::string_view option) {
    if (given) fail("{} does not apply to {}", option, method);
  };
  refuse_if(options.distance && method != "eigenfaces", "--distance");
  refuse_if(!options.picture.empty() && method == "gabor", "--picture");
  refuse_if(options.components && method == "attribute", "--components");
  for (const std::string& option : options.attribute_flags) refuse_if(method != "attribute", option);
  if (!options.engine.embedder.empty() && options.attribute.input != AttributeInput::kEmbedding)
    fail("--embedder applies only to `train attribute --input embedding`");
  if (!options.engine.embedder_input.empty() && options.attribute.input != AttributeInput::kEmbedding)
    fail("--embedder-input applies only to `train attribute --input embedding`");
}

}  // namespace

Status train(const Options& options, Console& console) {
  check_method(options);
  if (options.operands[0] == "attribute") return train_attribute(options, console);
  TrainingOptions training;
  if (options.operands[0] == "gabor") training.method = TrainingMethod::kGabor;
  training.components = options.components.value_or(training.components);
  training.distance = options.distance.value_or(training.distance);
  training.picture = options.picture;
  TrainingData data(options, console);
  const TrainingSummary summary =
      train_embedder(data.sets()[0], options.output, training, options.engine, data.sink());

  const int decimals = options.format == Format::kTable ? 3 : kSimilarityDecimals;
  print_listing(
      {.columns = {{"model"}, {"method"}, {"people"}, {"faces"}, {"skipped"}, {"dimensions"}, {"threshold"}},
       .rows = {{Value::text(options.output.native()), Value::text(options.operands[0]),
                 Value::integer(summary.people), Value::integer(summary.faces),
                 Value::integer(data.skipped(0)), Value::integer(summary.dimensions),
                 Value::rounded(summary.threshold, decimals)}}},
      options.format, console);
  return data.status();
}

}  // namespace mien::cli

#include <fmt/core.h>

#include <algorithm>

#include "commands/commands.h"
#include "fail.h"
#include "mien/attributes.h"
#include "mien/datasets.h"
#include "mien/outputs.h"
#include "mien/training.h"
#include "output/face_values.h"
#include "output/table.h"
#include "text.h"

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

Dataset read_dataset(const std::string& data, const DatasetOptions& options) {
  std::error_code ignored;
  if (!std::filesystem::exists(data, ignored)) fail("{}: there is no such file or folder", data);
  return std::filesystem::is_directory(data, ignored) ? find_portraits(data, options)
                                                      : read_labelled_list(data, options);
}

/// The labelled pictures of a `train` command. Set 0 is the training set, and the test sets follow.
/// It reports and counts the pictures that are skipped.
class TrainingData {
 public:
  /// Throws if a set is empty, or if a result would replace an input.
  TrainingData(const Options& options, Console& console) : console_(console), names_{options.operands[1]} {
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

  std::span<const std::vector<Portrait>> sets() const { return sets_; }
  const std::string& name(std::size_t set) const { return names_[set]; }
  int skipped(std::size_t set) const { return skipped_[set]; }

  PhotoSink sink() {
    return [this](const Photo& photo) {
      std::size_t set = 0;
      std::size_t index = photo.index;
      while (index >= sets_[set].size()) index -= sets_[set++].size();
      if (!photo.error.empty()) skip(set, sets_[set][index].picture.name(), photo.error);
      console_.progress(photo.index + 1, total_);
    };
  }

  Status status() const { return std::ranges::max(skipped_) == 0 ? Status::kAllDone : Status::kSomeFailed; }

 private:
  void skip(std::size_t set, const std::string& file, const std::string& cause) {
    ++skipped_[set];
    console_.error(fmt::format("{}: {}", file, cause));
  }

  Console& console_;
  std::vector<std::string> names_;
  std::vector<std::vector<Portrait>> sets_;
  std::vector<int> skipped_;
  std::size_t total_ = 0;
};

Value integers(const std::vector<int>& values) { return Value::array(values, Value::integer); }

void print_confusion(const std::string& data, const Evaluation& evaluation,
                     std::span<const std::string> labels, Console& console) {
  console.print(
      fmt::format("\n{}: a row for each true label, and a column for each given\n", printable(data)));
  std::vector<std::string> titles;
  for (const std::string& label : labels) titles.push_back(printable(label));
  Listing matrix = {{{""}}};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    matrix.columns.push_back({titles[i]});
    std::vector<Value>& row = matrix.rows.emplace_back(1, Value::text(labels[i]));
    for (const int count : evaluation.confusion[i]) row.push_back(Value::integer(count));
  }
  print_listing(matrix, Format::kTable, console);
}

Status train_classifier(const Options& options, Console& console) {
  TrainingData data(options, console);
  AttributeOptions training = options.attribute;
  training.picture = options.picture;
  training.progress = [&](int done, int total) { console.progress(done, total); };
  const AttributeSummary summary = train_attribute(data.sets()[0], data.sets().subspan(1), options.output,
                                                   training, options.engine, data.sink());

  const AttributeSettings& settings = summary.settings;
  std::vector evaluations = {summary.training};
  evaluations.insert(evaluations.end(), summary.tests.begin(), summary.tests.end());
  Listing listing = {{{"model", false},
                      {"role"},
                      {"data"},
                      {"faces"},
                      {"skipped"},
                      {"accuracy"},
                      {"error"},
                      {"hidden"},
                      {"learning_rate"},
                      {"momentum"},
                      {"shifts"},
                      {"labels", false},
                      {"confusion", false},
                      {"curve", false}}};
  for (std::size_t set = 0; set < evaluations.size(); ++set) {
    const Evaluation& own = evaluations[set];
    const auto last = [&](const std::vector<float>& values) {
      return own.faces > 0 ? score_value(values.back()) : Value();
    };
    listing.rows.push_back({Value::text(options.output.native()), Value::text(set == 0 ? "train" : "test"),
                            Value::text(data.name(set)), Value::integer(own.faces),
                            Value::integer(data.skipped(set)), last(own.accuracy), last(own.error),
                            integers(settings.hidden), Value::exact(settings.learning_rate),
                            Value::exact(settings.momentum), Value::boolean(settings.shifts),
                            Value::array(summary.labels, Value::text), Value::array(own.confusion, integers),
                            Value::array(own.accuracy, score_value)});
  }
  print_listing(listing, options.format, console);
  constexpr std::size_t kMaxLabelsShown = 40;
  if (options.format == Format::kTable && summary.labels.size() <= kMaxLabelsShown) {
    for (std::size_t set = summary.tests.empty() ? 0 : 1; set < evaluations.size(); ++set)
      print_confusion(data.name(set), evaluations[set], summary.labels, console);
  }
  return data.status();
}

}  // namespace

Status train(const Options& options, Console& console) {
  check_method(options);
  if (options.operands[0] == "attribute") return train_classifier(options, console);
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

#include <fmt/core.h>

#include "commands/training_data.h"
#include "mien/attributes.h"
#include "output/face_values.h"
#include "output/table.h"
#include "text.h"

namespace mien::cli {
namespace {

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

}  // namespace

Status train_attribute(const Options& options, Console& console) {
  TrainingData data(options, console);
  AttributeOptions training = options.attribute;
  training.picture = options.picture;
  training.progress = [&](int done, int total) { console.progress(done, total); };
  const AttributeSummary summary = mien::train_attribute(
      data.sets()[0], data.sets().subspan(1), options.output, training, options.engine, data.sink());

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

}  // namespace mien::cli

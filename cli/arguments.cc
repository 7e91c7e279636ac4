#include "arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

#include "fail.h"
#include "manual.h"
#include "mien/gallery.h"
#include "mien/system.h"
#include "text.h"

namespace mien::cli {
namespace {

using Text = const std::string&;

/// `wanted` words the error: it says what `is_valid` accepts.
template <typename Number, typename Check>
Number to_number(Text text, std::string_view wanted, Check is_valid) {
  Number value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || !is_valid(value)) fail("takes {}, not '{}'", wanted, text);
  return value;
}

int to_count(Text text, int least) {
  return to_number<int>(text, fmt::format("a whole number from {} up", least),
                        [&](int count) { return count >= least; });
}

float to_score(Text text) {
  return to_number<float>(text, "a number above 0 and at most 1",
                          [](float score) { return score > 0 && score <= 1; });
}

float to_threshold(Text text) {
  if (text == "none") return IdentifyOptions::kNoThreshold;
  return to_number<float>(text, "a number of at most 1, or none",
                          [](float threshold) { return std::isfinite(threshold) && threshold <= 1; });
}

Precision to_precision(Text text) {
  if (text != "auto" && text != "float32") fail("takes auto or float32, not '{}'", text);
  return text == "auto" ? Precision::kAuto : Precision::kFloat32;
}

Distance to_distance(Text text) {
  const std::string name = lower_case(text);
  if (name != "l1" && name != "l2") fail("takes l1 or l2, not '{}'", text);
  return name == "l1" ? Distance::kL1 : Distance::kL2;
}

/// Adds the options of some OptionSet bits to a parser, which stores their values in `options`.
class Declarations {
 public:
  Declarations(CLI::App& parser, unsigned sets, Options& options) : parser_(parser), sets_(sets) {
    parser_.option_defaults()->take_last();
    declare_command_options(options);
    declare_training_options(options);
    declare_engine_options(options.engine);
    declare_format_options(options);
  }

 private:
  void declare_command_options(Options& options) {
    value(kNameOption, "--name", "NAME", "The person in every picture",
          [&](Text text) { options.name = text; });
    value(kThresholdOption, "--threshold", "T|none",
          "The similarity that a match needs; none takes the nearest",
          [&](Text text) { options.threshold = to_threshold(text); });
    value(kTopOption, "--top", "K", "Also list the K nearest people",
          [&](Text text) { options.top = to_count(text, 1); });
    value(kDrawOption, "--draw", "DIR", "Write labelled copies of the pictures into this folder",
          [&](Text text) { options.draw = text; });
    const bool trains = (sets_ & kTrainingOptions) != 0;
    value(kOutputOption, "--output", trains ? "MODEL" : "DIR",
          trains ? "The safetensors file to write" : "The folder for the results",
          [&](Text text) { options.output = text; });
    if ((sets_ & kDownloadOption) != 0) {
      parser_.add_flag("--download", options.download, "Download the models that are missing or damaged");
    }
  }

  void declare_training_options(Options& options) {
    value(kTrainingOptions, "--components", "K",
          fmt::format("The most principal components to keep (default: {})", TrainingOptions().components),
          [&](Text text) { options.components = to_count(text, 1); });
    value(kTrainingOptions, "--distance", "l1|l2", "How eigenfaces are matched (default: l1)",
          [&](Text text) { options.distance = to_distance(text); });
    value(kTrainingOptions, "--picture", "FILE", "Draw the mean face and the first eigenfaces",
          [&](Text text) { options.picture = text; });
  }

  void declare_engine_options(EngineOptions& engine) {
    value(kDetectorOptions, "--detector", "NAME",
          "yunet, haar, lbp, none (the picture is the face) or a file",
          [&](Text text) { engine.detector = text; });
    value(kEmbedderOption, "--embedder", "NAME", "mobilefacenet, an ONNX file or a model from `mien train`",
          [&](Text text) { engine.embedder = text; });
    value(kDetectorOptions, "--min-score", "S",
          fmt::format("Drop detections below this confidence (default: {})", engine.min_score),
          [&](Text text) { engine.min_score = to_score(text); });
    value(kDetectorOptions, "--min-face", "PX", "Ignore smaller faces, which speeds up large photos",
          [&](Text text) { engine.min_face = to_count(text, 0); });
    if ((sets_ & kDetectorOptions) != 0) {
      parser_.add_flag("--any-rotation", engine.any_rotation,
                       "Also find faces on their side or upside down (slower)");
    }
    value(kDetectorOptions, "--scale-step", "S",
          fmt::format("For a cascade: the ratio of window sizes (default: {})", engine.scale_step),
          [&](Text text) {
            engine.scale_step = to_number<double>(text, "a number", [](double step) { return step > 0; });
          });
    value(kDetectorOptions, "--min-neighbors", "N",
          fmt::format("For a cascade: a face needs more than N windows (default: {})", engine.min_neighbors),
          [&](Text text) { engine.min_neighbors = to_count(text, 0); });
    value(kModelsOption, "--models", "DIR",
          "The default models' folder (default: $MIEN_MODELS, or your cache)",
          [&](Text text) { engine.models = text; });
    value(kDeviceOptions, "--device", "NAME", "auto (the default), cpu, cuda, cuda:N or reference",
          [&](Text text) { engine.compute.device = text; });
    value(kDeviceOptions, "--threads", "N", "CPU threads (default: one for each core)",
          [&](Text text) { engine.compute.threads = to_count(text, 0); });
    value(kDeviceOptions, "--precision", "NAME", "auto (the fastest within 1e-2 of float32) or float32",
          [&](Text text) { engine.compute.precision = to_precision(text); });
  }

  void declare_format_options(Options& options) {
    CLI::Option* json = parser_.add_flag_callback(
        "--json", [&] { options.format = Format::kJson; }, "Print JSON lines, not a table");
    CLI::Option* csv = parser_.add_flag_callback(
        "--csv", [&] { options.format = Format::kCsv; }, "Print CSV, not a table");
    json->excludes(csv);
    parser_.add_flag("-q,--quiet", options.quiet, "Show no progress or notices, only errors");
  }

  void value(OptionSet set, Text name, Text placeholder, Text help, const std::function<void(Text)>& store) {
    const bool applies = (sets_ & set) != 0;
    // These describe the machine, not the job, so that a script or an alias may give them to every command.
    if (!applies && set != kDeviceOptions && set != kModelsOption) return;
    const auto check_and_store = [name, store](const CLI::results_t& values) {
      try {
        if (values.back().empty()) fail("needs a value");
        store(values.back());
      } catch (const Error& error) {
        throw CLI::ValidationError(fmt::format("{} {}", name, error.what()));
      }
      return true;
    };
    CLI::Option* option = parser_.add_option(name, check_and_store, help)->type_name(placeholder);
    if (!applies) option->group("");
  }

  CLI::App& parser_;
  unsigned sets_;
};

/// The command line, parted so that options may stand anywhere. CLI11 sees no operands, because it would read
/// a file named like [a,b] as a list.
struct Words {
  std::vector<std::string> options;
  std::vector<std::string> operands;  ///< The command's name is the first.
};

Words part_words(std::span<char* const> words) {
  CLI::App every_option;
  Options unused;
  Declarations(every_option, ~0U, unused);

  Words parted;
  for (auto next = words.begin(); next != words.end();) {
    const std::string word = *next++;
    if (word == "--") {
      parted.operands.insert(parted.operands.end(), next, words.end());
      break;
    }
    if (word == "-" || !word.starts_with('-')) {
      parted.operands.push_back(word);
      continue;
    }
    const std::string name = word.substr(0, word.find('='));
    const CLI::Option* option = every_option.get_option_no_throw(name);
    if (option == nullptr && word != "--version") {
      fail("there is no option {}. See `mien --help`; a file whose name begins with a dash goes after --.",
           name);
    }
    if (option == nullptr || option->get_items_expected_max() == 0) {
      parted.options.push_back(word);
      continue;
    }
    if (name == word && next == words.end()) fail("{} needs a value", name);
    parted.options.push_back(name);
    parted.options.push_back(name == word ? *next++ : word.substr(name.size() + 1));
  }
  return parted;
}

const Page& page_of(std::string_view name) {
  const auto page = std::ranges::find(manual(), name, &Page::name);
  if (page == manual().end()) fail("there is no command '{}'. `mien --help` lists them.", name);
  return *page;
}

std::string usage_of(const Page& page) {
  return fmt::format("mien {} [OPTIONS]{}{}", page.name, page.operands.empty() ? "" : " ", page.operands);
}

std::string help_of(const Page& page, const CLI::App& parser) {
  std::string text =
      fmt::format("{}.\n\nUsage: {}\n\n{}\n\nOptions:\n", page.summary, usage_of(page), page.details);
  for (const CLI::Option* option : parser.get_options()) {
    if (option->get_group().empty() || option == parser.get_help_ptr()) continue;
    const std::string form = fmt::format("{} {}", option->get_name(), option->get_type_name());
    text += fmt::format("  {:<20}{}\n", form, option->get_description());
  }
  return fmt::format("{}\nExample:\n{}\n", text, page.examples);
}

Request parse_command(const Page& page, Words words) {
  Request request{.command = page.command};
  CLI::App parser;
  Declarations(parser, page.options, request.options);
  parser.allow_extras();
  try {
    std::ranges::reverse(words.options);  // CLI11 takes them from the back.
    parser.parse(std::move(words.options));
  } catch (const CLI::CallForHelp&) {
    return {.text = help_of(page, parser)};
  } catch (const CLI::ParseError& error) {
    fail("{}. See `mien {} --help`.", error.what(), page.name);
  }
  if (const std::vector<std::string> extras = parser.remaining(); !extras.empty()) {
    fail("{} does not apply to {}. See `mien {} --help`.", extras.front(), page.name, page.name);
  }
  request.options.operands.assign(words.operands.begin() + 1, words.operands.end());
  const std::size_t count = request.options.operands.size();
  if (count < page.min_operands || count > page.max_operands) {
    fail("too {} arguments. Usage: {}", count < page.min_operands ? "few" : "many", usage_of(page));
  }
  return request;
}

}  // namespace

Request parse_arguments(std::span<char* const> words) {
  Words parted = part_words(words);
  const auto has = [&](std::string_view option) { return std::ranges::count(parted.options, option) > 0; };
  if (has("--version")) return {.text = fmt::format("mien {}\n", version())};
  if (!parted.operands.empty() && parted.operands.front() == "help") {
    parted.operands.erase(parted.operands.begin());
    parted.options.emplace_back("--help");
  }
  if (parted.operands.empty()) {
    if (has("--help") || has("-h")) return {.text = overview()};
    fail("no command was given. `mien --help` lists them.");
  }
  const Page& page = page_of(parted.operands.front());
  return parse_command(page, std::move(parted));
}

}  // namespace mien::cli

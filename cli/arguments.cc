#include "arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "fail.h"
#include "flags.h"
#include "manual.h"
#include "mien/system.h"

namespace mien::cli {
namespace {

/// The command line, split so that options may appear anywhere. CLI11 is given only the options, because it
/// would read a file named like [a,b] as a list.
struct Words {
  std::span<char* const> all;
  std::vector<std::string> options;
  std::vector<std::string> operands;  ///< The command's name is the first.
};

Words split_words(std::span<char* const> words) {
  CLI::App every_option;
  Options unused;
  declare_options(every_option, ~0U, unused);

  Words line = {words};
  for (auto next = words.begin(); next != words.end();) {
    const std::string word = *next++;
    if (word == "--") {
      line.operands.insert(line.operands.end(), next, words.end());
      break;
    }
    if (word == "-" || !word.starts_with('-')) {
      line.operands.push_back(word);
      continue;
    }
    const std::string name = word.substr(0, word.find('='));
    const CLI::Option* option = every_option.get_option_no_throw(name);
    if (option == nullptr && word != "--version") {
      fail("there is no option {}. See `mien --help`; a file whose name begins with a dash goes after --.",
           name);
    }
    if (option == nullptr || option->get_items_expected_max() == 0) {
      line.options.push_back(word);
      continue;
    }
    if (name == word && next == words.end()) fail("{} needs a value", name);
    line.options.push_back(name);
    line.options.push_back(name == word ? *next++ : word.substr(name.size() + 1));
  }
  return line;
}

const CommandSpec& find_command(std::string_view name) {
  const auto spec = std::ranges::find(command_specs(), name, &CommandSpec::name);
  if (spec == command_specs().end()) fail("there is no command '{}'. `mien --help` lists them.", name);
  return *spec;
}

std::string usage_of(const CommandSpec& spec) {
  return fmt::format("mien {} [OPTIONS]{}{}", spec.name, spec.operands.empty() ? "" : " ", spec.operands);
}

std::string help_of(const CommandSpec& spec, const CLI::App& parser) {
  std::string text =
      fmt::format("{}.\n\nUsage: {}\n\n{}\n\nOptions:\n", spec.summary, usage_of(spec), spec.details);
  for (const CLI::Option* option : parser.get_options()) {
    if (option->get_group().empty() || option == parser.get_help_ptr()) continue;
    const std::string form = fmt::format("{} {}", option->get_name(), option->get_type_name());
    text += fmt::format("  {:<23} {}\n", form, option->get_description());
  }
  return fmt::format("{}\nExample:\n{}\n", text, spec.examples);
}

Status show(std::string_view text, Console& console) {
  console.print(text);
  return Status::kAllDone;
}

Status run_command(const CommandSpec& spec, Words words, Console& console) {
  Options options = {.words = words.all};
  CLI::App parser;
  declare_options(parser, spec.options, options);
  parser.allow_extras();
  try {
    std::ranges::reverse(words.options);  // CLI11 takes them from the back.
    parser.parse(std::move(words.options));
  } catch (const CLI::CallForHelp&) {
    return show(help_of(spec, parser), console);
  } catch (const CLI::ParseError& error) {
    fail("{}. See `mien {} --help`.", error.what(), spec.name);
  }
  if (const std::vector<std::string> extras = parser.remaining(); !extras.empty()) {
    fail("{} does not apply to {}. See `mien {} --help`.", extras.front(), spec.name, spec.name);
  }
  options.operands.assign(words.operands.begin() + 1, words.operands.end());
  check_operand_count(options.operands.size(), spec.operands, usage_of(spec));

  console.set_quiet(options.quiet);
  options.engine.notice = [&](const std::string& message) { console.notice(message); };
  return spec.command(options, console);
}

}  // namespace

Status run_command_line(std::span<char* const> words, Console& console) {
  Words line = split_words(words);
  const auto has = [&](std::string_view option) { return std::ranges::count(line.options, option) > 0; };
  if (has("--version")) return show(fmt::format("mien {}\n", version()), console);
  if (!line.operands.empty() && line.operands.front() == "help") {
    line.operands.erase(line.operands.begin());
    line.options.emplace_back("--help");
  }
  if (line.operands.empty()) {
    if (has("--help") || has("-h")) return show(overview(), console);
    fail("no command was given. `mien --help` lists them.");
  }
  const CommandSpec& spec = find_command(line.operands.front());
  return run_command(spec, std::move(line), console);
}

}  // namespace mien::cli

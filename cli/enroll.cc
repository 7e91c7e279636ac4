#include <fmt/core.h>

#include <set>

#include "commands.h"
#include "labelled_inputs.h"
#include "mien/gallery.h"
#include "report.h"
#include "text.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

bool is_vcard(const fs::path& path) {
  const std::string extension = lower_case(path.extension());
  return extension == ".vcf" || extension == ".vcard";
}

/// Adds the arguments to `inputs`, and returns a portrait for each of its pictures.
std::vector<Portrait> gather_portraits(const Options& options, Inputs& inputs) {
  std::vector<Portrait> portraits;
  for (const std::string& argument : std::span(options.operands).subspan(1)) {
    if (is_vcard(argument)) {
      inputs.add_problem(argument,
                         "vCard files come in a later version; for now, enrol pictures named NAME.jpg");
      continue;
    }
    if (argument == kStandardInput && !options.name) {
      inputs.add_problem(argument, "a picture from standard input needs --name");
      continue;
    }
    const bool is_folder = inputs.add(argument);
    for (const Picture& picture : inputs.pictures().subspan(portraits.size())) {
      const fs::path path = picture.name();
      const fs::path relative = is_folder ? path.lexically_relative(argument) : path.filename();
      portraits.push_back({trimmed(options.name.value_or(name_in(relative))), picture});
    }
  }
  return portraits;
}

Result result_of(Enrollment outcome, const std::string& name) {
  outcome.face.identity = Match{name, outcome.person, 1};
  return {{outcome.index, outcome.width, outcome.height, {std::move(outcome.face)}, std::move(outcome.error)},
          outcome.id,
          outcome.added};
}

}  // namespace

Status enroll(const Options& options, Console& console) {
  const std::string& path = options.operands[0];
  Inputs inputs;
  const std::vector<Portrait> portraits = gather_portraits(options, inputs);
  Report report(inputs, {.enrollment = true}, options, console);
  if (portraits.empty()) return report.finish();

  std::size_t added = 0;
  std::size_t known = 0;
  std::set<std::int64_t> people;
  Gallery::open_or_create(path, options.engine).enroll(portraits, [&](Enrollment outcome) {
    if (outcome.error.empty()) ++(outcome.added ? added : known);
    if (outcome.added) people.insert(outcome.person);
    const std::string& name = portraits[outcome.index].name;
    report.add(result_of(std::move(outcome), name));
  });
  const Status status = report.finish();
  const std::string whose = added > 0 ? " of " + counted(people.size(), "person", "people") : "";
  console.notice(fmt::format("{}: {}{} added, {} already there, {} skipped", path,
                             counted(added, "face", "faces"), whose, known, report.failures()));
  return status;
}

}  // namespace mien::cli

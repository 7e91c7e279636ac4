#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "commands/commands.h"
#include "mien/collection.h"
#include "mien/datasets.h"
#include "mien/error.h"
#include "mien/gallery.h"
#include "output/result_printer.h"
#include "text.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

bool is_vcard(const fs::path& path) {
  const std::string extension = lower_case(path.extension());
  return extension == ".vcf" || extension == ".vcard";
}

void add_address_book(const std::string& path, const Options& options, Inputs& inputs,
                      std::vector<Portrait>& portraits, Console& console) {
  if (options.name) return inputs.add_error(path, "an address book has its own names; leave out --name");
  AddressBook book;
  try {
    book = read_address_book(path);
  } catch (const Error& error) {
    return inputs.add_error(path, std::string(without_file_prefix(error.what(), path)));
  }
  if (book.portraits.empty() && book.faults.empty())
    return inputs.add_error(path, "no contact has a photo in the file");
  for (auto& [place, cause] : book.faults) inputs.add_error(std::move(place), std::move(cause));
  for (Portrait& portrait : book.portraits) {
    inputs.add_picture(portrait.picture);
    portraits.push_back(std::move(portrait));
  }
  if (book.without_photo > 0) {
    console.notice(fmt::format("{}: {} no photo in the file", path,
                               counted(book.without_photo, "contact has", "contacts have")));
  }
}

/// Adds the arguments to `inputs`, and returns a portrait for each of its pictures.
std::vector<Portrait> gather_portraits(const Options& options, Inputs& inputs, Console& console) {
  std::vector<Portrait> portraits;
  for (const std::string& argument : std::span(options.operands).subspan(1)) {
    if (is_vcard(argument)) {
      add_address_book(argument, options, inputs, portraits, console);
      continue;
    }
    if (argument == kStandardInput && !options.name) {
      inputs.add_error(argument, "a picture from standard input needs --name");
      continue;
    }
    inputs.add(argument);
    const bool is_folder = !inputs.folders().empty() && inputs.folders().back() == argument;
    for (const Picture& picture : inputs.pictures().subspan(portraits.size())) {
      const fs::path path = picture.name();
      const std::string label = is_folder ? label_from_path(path, argument) : path.stem().string();
      portraits.push_back({trimmed(options.name.value_or(label)), picture});
    }
  }
  for (Portrait& portrait : portraits) portrait.box = options.box;
  return portraits;
}

}  // namespace

Status enroll(const Options& options, Console& console) {
  const std::string& path = options.operands[0];
  Inputs inputs;
  const std::vector<Portrait> portraits = gather_portraits(options, inputs, console);
  const bool contacts = std::ranges::any_of(
      portraits, [](const Portrait& one) { return !one.uid.empty() || !one.email.empty(); });
  ResultPrinter printer(inputs, {.enrollment = true, .contacts = contacts}, options, console);
  if (portraits.empty()) return printer.finish();

  std::size_t added = 0;
  std::size_t known = 0;
  std::set<std::int64_t> people;
  Gallery::open_or_create(path, options.engine).enroll(portraits, [&](Enrollment outcome) {
    if (outcome.error.empty()) ++(outcome.added ? added : known);
    if (outcome.added) people.insert(outcome.person);
    printer.add(result_of(std::move(outcome)));
  });
  const Status status = printer.finish();
  if (added > 0) Collection::open(path, options.engine).index({});  // Names indexed faces too.
  const std::string whose = added > 0 ? " of " + counted(people.size(), "person", "people") : "";
  console.notice(fmt::format("{}: {}{} added, {} already there, {} skipped", path,
                             counted(added, "face", "faces"), whose, known, printer.failures()));
  return status;
}

}  // namespace mien::cli

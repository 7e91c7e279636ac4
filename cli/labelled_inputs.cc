#include "labelled_inputs.h"

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>

#include "csv_reader.h"
#include "fail.h"
#include "text.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array kPathTitles = {"path",     "filepath", "imagepath", "file",
                                    "filename", "image",    "picture",   "photo"};
constexpr std::array kLabelTitles = {"label", "person", "identity", "subject", "class", "name"};

struct Columns {
  std::size_t path = 0;
  std::size_t label = 1;
  std::size_t count = 2;
};

/// The column with the earliest of `titles`, in any case and spacing.
std::optional<std::size_t> column_titled(const CsvRecord& record, std::span<const char* const> titles) {
  const auto plain = [](const std::string& field) {
    std::string title = lower_case(field);
    std::erase_if(title, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '#'; });
    return title;
  };
  for (const std::string title : titles) {
    const auto found = std::ranges::find(record.fields, title, plain);
    if (found != record.fields.end()) return found - record.fields.begin();
  }
  return std::nullopt;
}

std::optional<Columns> as_header(const CsvRecord& record, bool needs_labels) {
  const auto path = column_titled(record, kPathTitles);
  const auto label = column_titled(record, kLabelTitles);
  if (!path || (needs_labels && !label)) return std::nullopt;
  return Columns{*path, needs_labels ? *label : *path, record.fields.size()};
}

/// A relative path starts from the list's folder, or else from the working folder. Windows' may stand too.
fs::path locate(const std::string& written, const fs::path& folder) {
  std::string forward = written;
  std::ranges::replace(forward, '\\', '/');
  std::error_code ignored;
  for (const fs::path& path : {folder / written, folder / forward, fs::path(written), fs::path(forward)}) {
    if (fs::exists(path, ignored)) return path;
  }
  return folder / written;
}

std::vector<Portrait> add_list(const std::string& list, bool needs_labels, Inputs& inputs) {
  const std::vector<CsvRecord> records = read_csv(list);
  const auto header = std::ranges::find_if(
      records, [&](const CsvRecord& record) { return as_header(record, needs_labels).has_value(); });
  const Columns columns =
      header == records.end() ? Columns{.label = needs_labels ? 1U : 0U} : *as_header(*header, needs_labels);
  const fs::path folder = fs::path(list).parent_path();

  std::vector<Portrait> portraits;
  for (auto record = records.begin(); record != records.end(); ++record) {
    const std::vector<std::string>& fields = record->fields;
    const auto field = [&](std::size_t index) { return index < fields.size() ? fields[index] : ""; };
    const fs::path path = locate(field(columns.path), folder);
    std::error_code ignored;
    // Titles above the header, comments, and Excel's line that names the separator are no pictures.
    const bool may_be_note = (header != records.end() && record < header) || fields[0].starts_with('#') ||
                             fields[0].starts_with("sep=") || as_header(*record, needs_labels);
    if (may_be_note && !fs::is_regular_file(path, ignored)) continue;

    const std::string place = fmt::format("{}, line {}", list, record->line);
    if (field(columns.path).empty() || field(columns.label).empty()) {
      inputs.add_problem(place, "a path and a label are needed, or a path and --label-field");
    } else if (fields.size() > columns.count) {
      inputs.add_problem(place,
                         fmt::format("there are {} fields, not {}; quote any that holds the separator, or "
                                     "name the columns in a header",
                                     fields.size(), columns.count));
    } else {
      inputs.add(path == kStandardInput ? fs::path(".") / path : path);
      for (const Picture& picture : inputs.pictures().subspan(portraits.size()))
        portraits.push_back({field(columns.label), picture});
    }
  }
  return portraits;
}

std::vector<Portrait> add_folder(const std::string& folder, Inputs& inputs) {
  inputs.add(folder);
  std::vector<Portrait> portraits;
  for (const Picture& picture : inputs.pictures())
    portraits.push_back({name_in(fs::path(picture.name()).lexically_relative(folder)), picture});
  return portraits;
}

std::string field_of(const fs::path& path, int field) {
  std::istringstream parts(path.stem());
  std::string part;
  for (int i = 0; i < field; ++i) {
    if (!std::getline(parts, part, '_'))
      fail("{}: the name has no part {}; its parts are those between _", path.string(), field);
  }
  return part;
}

}  // namespace

std::string name_in(const fs::path& relative) {
  return relative.has_parent_path() ? *relative.begin() : relative.stem();
}

std::vector<Portrait> add_labelled(const std::string& data, int label_field, Inputs& inputs) {
  std::error_code ignored;
  if (!fs::exists(data, ignored)) fail("{}: there is no such file or folder", data);
  std::vector<Portrait> portraits =
      fs::is_directory(data, ignored) ? add_folder(data, inputs) : add_list(data, label_field == 0, inputs);
  for (Portrait& portrait : portraits) {
    if (label_field > 0) portrait.name = field_of(portrait.picture.name(), label_field);
  }
  return portraits;
}

}  // namespace mien::cli

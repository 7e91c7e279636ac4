#include "api/train/listed_paths.h"

#include <algorithm>

#include "base/charset.h"
#include "base/error.h"
#include "base/text.h"
#include "mien/datasets.h"

namespace mien {
namespace {

namespace fs = std::filesystem;

/// True for a broken link too, so that it is reported as one.
bool entry_exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

/// Undoes what Windows' "Copy as path" and typing add: spaces, quotes and backslashes.
std::string tidy_path(std::string_view written) {
  std::string path(trimmed(written));
  if (path.size() >= 2 && path.front() == '"' && path.back() == '"') path = path.substr(1, path.size() - 2);
  std::ranges::replace(path, '\\', '/');
  return path;
}

/// Without the blank ones.
std::vector<std::string_view> list_entries(std::string_view text) {
  using namespace std::string_view_literals;
  const std::string_view separators = text.find('\0') == std::string_view::npos ? "\r\n"sv : "\0"sv;
  std::vector<std::string_view> entries;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find_first_of(separators, start);
    const std::string_view entry = text.substr(start, end - start);
    if (!trimmed(entry).empty()) entries.push_back(entry);
  }
  return entries;
}

}  // namespace

fs::path engine::resolve_listed_path(const fs::path& base, std::string_view written) {
  const std::string tidy = tidy_path(written);
  return tidy == written || entry_exists(base / written) ? base / written : base / tidy;
}

fs::path engine::choose_base_folder(const fs::path& list, std::span<const std::string_view> paths,
                                    const std::function<void(const std::string&)>& notice) {
  const auto holds_any = [&](const fs::path& base) {
    return std::ranges::any_of(paths, [&](std::string_view path) {
      const std::string tidy = tidy_path(path);
      return !tidy.empty() && !tidy.starts_with('/') && entry_exists(resolve_listed_path(base, path));
    });
  };
  fs::path folder = list.parent_path();
  if (folder.empty() || holds_any(folder) || !holds_any("")) return folder;
  if (notice) {
    notice(fmt::format("{}: none of its relative paths is in {}, so they start from the working folder",
                       list.native(), folder.native()));
  }
  return "";
}

std::vector<std::string> parse_file_list(std::string_view content, const fs::path& list,
                                         const std::function<void(const std::string&)>& notice) {
  const std::string text = decode_text(content).text;
  const std::vector<std::string_view> entries = list_entries(text);
  const fs::path base = engine::choose_base_folder(list, entries, notice);
  std::vector<std::string> files;
  for (const std::string_view entry : entries) {
    const fs::path file = engine::resolve_listed_path(base, entry);
    if (!trimmed(entry).starts_with('#') || entry_exists(file)) files.push_back(file);
  }
  return files;
}

}  // namespace mien

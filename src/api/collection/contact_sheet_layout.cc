#include "api/collection/contact_sheet_layout.h"

#include <algorithm>
#include <map>

namespace mien::collection {
namespace {

using Kind = Section::Kind;

std::vector<Section> sections_of(std::span<const store::ListedPhoto> photos) {
  std::map<std::pair<Kind, std::int64_t>, std::vector<Thumbnail>> sets;
  for (const auto& [file, photo] : photos) {
    for (const Face& face : photo.faces) {
      sets[face.similarity ? std::pair(Kind::kAlike, std::int64_t{0})
           : face.identity ? std::pair(Kind::kPerson, face.identity->person)
                           : std::pair(Kind::kGroup, face.group)]
          .push_back({&file, &face});
    }
  }
  std::vector<Section> sections;
  Section singles{Kind::kSingles};
  for (auto& [key, faces] : sets) {
    if (key.first == Kind::kGroup && (faces.size() == 1 || key.second == 0)) {
      singles.shown.insert(singles.shown.end(), faces.begin(), faces.end());
    } else {
      sections.push_back({key.first, std::move(faces)});
    }
  }
  if (!singles.shown.empty()) sections.push_back(std::move(singles));
  for (Section& section : sections) section.faces = section.shown.size();
  std::ranges::stable_sort(sections, {}, [](const Section& section) {
    const std::optional<Match>& identity = section.shown[0].face->identity;
    return std::tuple(section.kind, identity ? std::string_view(identity->name) : "",
                      -std::ssize(section.shown));
  });
  return sections;
}

/// The best first. Of a person or group, an even sample is kept, since mistakes hide among the worst.
void thin_out(Section& section, std::size_t count) {
  std::vector<Thumbnail>& faces = section.shown;
  std::ranges::stable_sort(faces, std::greater(), [](const Thumbnail& thumbnail) {
    return thumbnail.face->similarity.value_or(thumbnail.face->quality * thumbnail.face->score);
  });
  if (count >= faces.size()) return;
  if (section.kind == Kind::kPerson || section.kind == Kind::kGroup) {
    for (std::size_t i = 1; i < count; ++i) faces[i] = faces[i * (faces.size() - 1) / (count - 1)];
  }
  faces.resize(count);
}

}  // namespace

SheetPlan plan_sheet(std::span<const store::ListedPhoto> photos, std::size_t budget) {
  constexpr std::size_t kFewestEach = 8;
  constexpr std::size_t kMostEach = 48;
  constexpr std::size_t kMostSingles = 1000;
  SheetPlan plan{sections_of(photos)};
  std::vector<Section>& sections = plan.sections;
  plan.left_out = sections.size() - std::min(sections.size(), budget / kFewestEach);
  sections.resize(sections.size() - plan.left_out);

  const auto share = [&](const Section& section, std::size_t each) {
    return std::min(section.faces, section.kind == Kind::kSingles && each == kMostEach ? kMostSingles : each);
  };
  const auto total = [&](std::size_t each) {
    std::size_t sum = 0;
    for (const Section& section : sections) sum += share(section, each);
    return sum;
  };
  std::size_t each = sections.size() == 1 ? budget : kMostEach;
  while (total(each) > budget) --each;
  for (Section& section : sections) thin_out(section, share(section, each));
  return plan;
}

}  // namespace mien::collection

#include "media/vcard/card_builder.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "media/vcard/values.h"

namespace mien::media::vcard {
namespace {

constexpr std::array<std::string_view, 9> kUsed = {"version", "fn",      "n",     "nickname", "org",
                                                   "uid",     "x-abuid", "email", "photo"};

std::string whole_text(const Property& property) { return parts_of(property).front(); }

std::string first_part(const Property& property, std::string_view separator) {
  for (const std::string& part : parts_of(property, separator)) {
    if (!part.empty()) return part;
  }
  return {};
}

std::string mail_address(const Property& property) {
  constexpr std::string_view kScheme = "mailto:";
  const std::string text = whole_text(property);
  const bool is_uri = is_word(text.substr(0, kScheme.size()), kScheme);
  return std::string(trim(text.substr(is_uri ? kScheme.size() : 0)));
}

}  // namespace

void CardBuilder::add(Property property) {
  std::string& name = property.name;
  if (name.empty()) {
    // Some programs leave the line ends of a note or an address unescaped.
    if (!in_free_text_) spoil(fmt::format("the card is damaged at line {}", property.line));
    return;
  }
  if (std::ranges::find(kUsed, name) == kUsed.end()) {
    in_free_text_ |= name == "note" || name == "adr" || name == "label" || name.starts_with("x-");
    return;
  }
  in_free_text_ = false;
  // One person's photo must not get another's name.
  if (name == "version" && kept_.contains("version") && kept_.size() > 1)
    spoil(fmt::format("the card runs into another at line {}", property.line));
  if (trim(property.value).empty()) return;
  if (name == "photo" && is_link(property)) name = "link";
  const auto [kept, first] = kept_.try_emplace(name);
  if (first || property.preference < kept->second.preference) kept->second = std::move(property);
}

void CardBuilder::spoil(std::string_view cause) {
  if (card_.error.empty()) card_.error = cause;
}

/// Leaves a field that an earlier property has filled.
template <typename Field, typename Decode>
void CardBuilder::fill(Field& field, const std::string& name, const Decode& decode) {
  const auto found = kept_.find(lower_case(name));
  if (!field.empty() || found == kept_.end()) return;
  try {
    field = decode(found->second);
  } catch (const Error& error) {
    spoil(fmt::format("the {} on line {} cannot be read: {}", name, found->second.line, error.what()));
  }
}

Card CardBuilder::finish() {
  fill(card_.name, "FN", whole_text);
  fill(card_.name, "N", spoken_name);
  fill(card_.name, "NICKNAME", [](const Property& list) { return first_part(list, ","); });
  fill(card_.name, "ORG", [](const Property& units) { return first_part(units, ";"); });
  fill(card_.uid, "UID", whole_text);
  fill(card_.uid, "X-ABUID", whole_text);
  fill(card_.email, "EMAIL", mail_address);
  if (card_.error.empty()) fill(card_.photo, "PHOTO", embedded_file);
  if (card_.photo.empty() && kept_.contains("link"))
    spoil("the photo is only a link, which mien never follows; export the contacts with their photos");
  return std::move(card_);
}

}  // namespace mien::media::vcard

#include "media/vcard/card_builder.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "media/vcard/values.h"

namespace mien::media::vcard {
namespace {

constexpr std::array<std::string_view, 9> kUsedProperties = {"version", "fn",      "n",     "nickname", "org",
                                                             "uid",     "x-abuid", "email", "photo"};

std::string whole_text(const Property& property) { return split_value(property).front(); }

std::string first_part(const Property& property, std::string_view separator) {
  for (const std::string& part : split_value(property, separator)) {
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
    if (!in_free_text_) set_error(fmt::format("the card is damaged at line {}", property.line));
    return;
  }
  if (std::ranges::find(kUsedProperties, name) == kUsedProperties.end()) {
    in_free_text_ |= name == "note" || name == "adr" || name == "label" || name.starts_with("x-");
    return;
  }
  in_free_text_ = false;
  // A second VERSION means that two cards ran together, so the photo and name may be different people's.
  if (name == "version" && properties_.contains("version") && properties_.size() > 1)
    set_error(fmt::format("the card runs into another at line {}", property.line));
  if (trim(property.value).empty()) return;
  if (name == "photo" && is_link(property)) name = "link";
  const auto [kept, first] = properties_.try_emplace(name);
  if (first || property.preference < kept->second.preference) kept->second = std::move(property);
}

void CardBuilder::set_error(std::string_view cause) {
  if (card_.error.empty()) card_.error = cause;
}

/// Sets `field` from the property `name`, unless an earlier call has set it.
template <typename Field, typename Decode>
void CardBuilder::fill(Field& field, const std::string& name, const Decode& decode) {
  const auto found = properties_.find(lower_case(name));
  if (!field.empty() || found == properties_.end()) return;
  try {
    field = decode(found->second);
  } catch (const Error& error) {
    set_error(fmt::format("the {} on line {} cannot be read: {}", name, found->second.line, error.what()));
  }
}

Card CardBuilder::finish() {
  fill(card_.name, "FN", whole_text);
  fill(card_.name, "N", display_name);
  fill(card_.name, "NICKNAME", [](const Property& list) { return first_part(list, ","); });
  fill(card_.name, "ORG", [](const Property& units) { return first_part(units, ";"); });
  fill(card_.uid, "UID", whole_text);
  fill(card_.uid, "X-ABUID", whole_text);
  fill(card_.email, "EMAIL", mail_address);
  if (card_.error.empty()) fill(card_.photo, "PHOTO", embedded_file);
  if (card_.photo.empty() && properties_.contains("link"))
    set_error("the photo is only a link, which mien never follows; export the contacts with their photos");
  return std::move(card_);
}

}  // namespace mien::media::vcard

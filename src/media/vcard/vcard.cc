#include "media/vcard/vcard.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "base/charset.h"
#include "base/error.h"
#include "base/text.h"
#include "media/vcard/values.h"

namespace mien::media {
namespace vcard {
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

/// Builds one card from its properties. If a property is repeated, it keeps the most preferred one.
class CardBuilder {
 public:
  explicit CardBuilder(int line) : card_{.line = line} {}

  void add(Property property) {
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

  /// Only the first error is reported. A card with an error keeps its name, but not its photo.
  void set_error(std::string_view cause) {
    if (card_.error.empty()) card_.error = cause;
  }

  /// Can be called once.
  Card finish() {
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

 private:
  /// Sets `field` from the property `name`, unless an earlier call has set it.
  template <typename Field, typename Decode>
  void fill(Field& field, const std::string& name, const Decode& decode) {
    const auto found = properties_.find(lower_case(name));
    if (!field.empty() || found == properties_.end()) return;
    try {
      field = decode(found->second);
    } catch (const Error& error) {
      set_error(fmt::format("the {} on line {} cannot be read: {}", name, found->second.line, error.what()));
    }
  }

  Card card_;
  std::map<std::string, Property> properties_;
  bool in_free_text_ = false;
};

[[noreturn]] void fail_not_vcard() { fail("this is not a vCard file (it has no BEGIN:VCARD)"); }

/// Splits a file's properties into cards.
class CardSplitter {
 public:
  void add(Property property) {
    const bool marks_card = is_word(property.value, "vcard");
    const bool after_agent = std::exchange(after_agent_, false);
    if (property.name == "begin" && marks_card) return after_agent ? nest() : begin(property.line);
    if (property.name == "end" && marks_card) return end();
    if (!builder_) {
      if (stray_line_ == 0 && !property.name.empty()) stray_line_ = property.line;
    } else if (property.name == "agent") {
      after_agent_ = trim(property.value).empty();
      if (is_word(property.value, "begin:vcard")) nest();
    } else if (depth_ == 0) {
      builder_->add(std::move(property));
    }
  }

  std::vector<Card> finish() && {
    if (!begun_) fail_not_vcard();
    close_unfinished();
    return std::move(cards_);
  }

 private:
  void begin(int line) {
    close_unfinished();
    builder_.emplace(line);
    begun_ = true;
    stray_line_ = 0;
  }

  void nest() {
    if (++depth_ == kMaxVcardNesting + 1)
      builder_->set_error(fmt::format("its agents are nested deeper than the limit of {}", kMaxVcardNesting));
  }

  void end() {
    if (!builder_) {
      if (stray_line_ == 0) return;
      builder_.emplace(std::exchange(stray_line_, 0));
      builder_->set_error("the card is damaged (it has no BEGIN:VCARD)");
    }
    if (depth_ == 0) return close();
    --depth_;
  }

  void close_unfinished() {
    if (!builder_) return;
    builder_->set_error("the card is cut off (it has no END:VCARD)");
    close();
  }

  void close() {
    if (cards_.size() == kMaxVcardContacts)
      fail("the file holds more than the limit of {} contacts", kMaxVcardContacts);
    cards_.push_back(builder_->finish());
    builder_.reset();
    depth_ = 0;
  }

  std::vector<Card> cards_;
  std::optional<CardBuilder> builder_;
  int depth_ = 0;       ///< How many nested AGENT cards are open inside the current card.
  int stray_line_ = 0;  ///< The line of the first property outside any card since the last one; 0 if none.
  bool begun_ = false;
  bool after_agent_ = false;
};

/// Rejects another kind of file from its first megabyte, without parsing all of it.
void check_opening(std::string_view text) {
  std::string opening = lower_case(std::string(text.substr(0, 1 << 20)));
  std::erase(opening, '\0');
  if (opening.find("vcard") == std::string::npos) fail_not_vcard();
}

}  // namespace
}  // namespace vcard

std::vector<Card> read_cards(std::span<const std::uint8_t> bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (bytes.size() > kMaxVcardBytes)
    fail("the file is larger than the limit of {} MiB", kMaxVcardBytes >> 20);
  const std::string_view text = as_text(bytes);
  vcard::check_opening(text);
  const DecodedText decoded = decode_text(text, /*starts_with_ascii=*/true);

  vcard::PropertyReader reader(decoded.text, decoded.is_unicode);
  vcard::CardSplitter splitter;
  while (auto property = reader.next()) splitter.add(std::move(*property));
  return std::move(splitter).finish();
}

}  // namespace mien::media

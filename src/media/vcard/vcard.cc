#include "media/vcard/vcard.h"

#include <optional>
#include <utility>

#include "base/charset.h"
#include "base/error.h"
#include "base/text.h"
#include "media/vcard/card_builder.h"

namespace mien::media {
namespace vcard {
namespace {

[[noreturn]] void fail_as_other_file() { fail("this is not a vCard file (it has no BEGIN:VCARD)"); }

/// Parts a file's properties into cards.
class CardSplitter {
 public:
  void add(Property property) {
    const bool marks_card = is_word(property.value, "vcard");
    const bool after_agent = std::exchange(after_agent_, false);
    if (property.name == "begin" && marks_card) return after_agent ? nest() : begin(property.line);
    if (property.name == "end" && marks_card) return end();
    if (!draft_) {
      if (stray_line_ == 0 && !property.name.empty()) stray_line_ = property.line;
    } else if (property.name == "agent") {
      after_agent_ = trim(property.value).empty();
      if (is_word(property.value, "begin:vcard")) nest();
    } else if (depth_ == 0) {
      draft_->add(std::move(property));
    }
  }

  std::vector<Card> finish() && {
    if (!begun_) fail_as_other_file();
    cut_off();
    return std::move(cards_);
  }

 private:
  void begin(int line) {
    cut_off();
    draft_.emplace(line);
    begun_ = true;
    stray_line_ = 0;
  }

  void nest() {
    if (++depth_ == kMaxVcardNesting + 1)
      draft_->spoil(fmt::format("its agents are nested deeper than the limit of {}", kMaxVcardNesting));
  }

  void end() {
    if (!draft_) {
      if (stray_line_ == 0) return;
      draft_.emplace(std::exchange(stray_line_, 0));
      draft_->spoil("the card is damaged (it has no BEGIN:VCARD)");
    }
    if (depth_ == 0) return close();
    --depth_;
  }

  void cut_off() {
    if (!draft_) return;
    draft_->spoil("the card is cut off (it has no END:VCARD)");
    close();
  }

  void close() {
    if (cards_.size() == kMaxVcardContacts)
      fail("the file holds more than the limit of {} contacts", kMaxVcardContacts);
    cards_.push_back(draft_->finish());
    draft_.reset();
    depth_ = 0;
  }

  std::vector<Card> cards_;
  std::optional<CardBuilder> draft_;
  int depth_ = 0;       ///< Of agents within the draft.
  int stray_line_ = 0;  ///< Of the first property after the last card.
  bool begun_ = false;
  bool after_agent_ = false;
};

/// By the byte order mark, or by the first letter of BEGIN. Empty for text in bytes.
std::string_view utf16_kind(std::string_view text) {
  if (text.size() < 2) return "";
  if (text.starts_with("\xFF\xFE") || text[1] == '\0') return "UTF-16LE";
  return text.starts_with("\xFE\xFF") || text[0] == '\0' ? "UTF-16BE" : "";
}

/// Spares a large file of another kind from being read through.
void check_opening(std::string_view text) {
  std::string opening = lower_case(std::string(text.substr(0, 1 << 20)));
  std::erase(opening, '\0');
  if (opening.find("vcard") == std::string::npos) fail_as_other_file();
}

}  // namespace
}  // namespace vcard

std::vector<Card> read_cards(std::span<const std::uint8_t> bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (bytes.size() > kMaxVcardBytes)
    fail("the file is larger than the limit of {} MiB", kMaxVcardBytes >> 20);
  std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  vcard::check_opening(text);
  std::string converted;
  const std::string_view utf16 = vcard::utf16_kind(text);
  if (!utf16.empty()) text = converted = utf8_from(text, utf16);

  vcard::PropertyReader reader(text, !utf16.empty() || text.starts_with("\uFEFF"));
  vcard::CardSplitter deck;
  while (auto property = reader.next()) deck.add(std::move(*property));
  return std::move(deck).finish();
}

}  // namespace mien::media

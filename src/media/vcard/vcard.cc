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
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  vcard::check_opening(text);
  const DecodedText decoded = decode_text(text, /*starts_with_ascii=*/true);

  vcard::PropertyReader reader(decoded.text, decoded.is_unicode);
  vcard::CardSplitter splitter;
  while (auto property = reader.next()) splitter.add(std::move(*property));
  return std::move(splitter).finish();
}

}  // namespace mien::media

#include "base/error.h"
#include "base/file.h"
#include "media/vcard/vcard.h"
#include "mien/gallery.h"

namespace mien {

AddressBook read_address_book(const std::filesystem::path& path) {
  std::vector<media::Card> cards =
      with_context(path.native(), [&] { return media::read_cards(read_file(path, media::kMaxVcardBytes)); });
  AddressBook book;
  for (media::Card& card : cards) {
    std::string place = fmt::format("{}, line {}", path.native(), card.line);
    if (!card.error.empty()) {
      book.faults.push_back({std::move(place), std::move(card.error)});
    } else if (card.photo.empty()) {
      ++book.without_photo;
    } else if (card.name.empty()) {
      book.faults.push_back({std::move(place), "the contact has no name"});
    } else {
      book.portraits.push_back({std::move(card.name),
                                Picture::from_bytes(std::move(card.photo), std::move(place)),
                                std::move(card.uid), std::move(card.email)});
    }
  }
  return book;
}

}  // namespace mien

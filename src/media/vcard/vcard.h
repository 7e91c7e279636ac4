#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace mien::media {

inline constexpr std::size_t kMaxVcardBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxVcardContacts = 100'000;
inline constexpr std::size_t kMaxVcardTextBytes = 1 << 14;  ///< For a name, UID or address, before decoding.
inline constexpr int kMaxVcardNesting = 8;                  ///< How deep AGENT cards may be nested.

struct Card {
  int line = 0;      ///< Where it begins, counted from 1.
  std::string name;  ///< In UTF-8, like the next two; empty if it has none.
  std::string uid;
  std::string email;                ///< The preferred one, or else the first.
  std::vector<std::uint8_t> photo;  ///< A picture file's content; empty if the card embeds none.
  std::string error;                ///< Why this card, or its photo, cannot be used.
};

/// The contacts of a vCard 2.1, 3 or 4 file. Throws if it is not one; the caller adds the file's name.
std::vector<Card> read_cards(std::span<const std::uint8_t> bytes);

}  // namespace mien::media

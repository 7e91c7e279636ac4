#include "media/vcard/vcard.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "support/files.h"

namespace mien::media {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using testing::HasSubstr;

std::string with_line_ends(std::string_view text, std::string_view line_end) {
  std::string result;
  for (const char c : text) result += c == '\n' ? line_end : std::string_view(&c, 1);
  return result;
}

std::string card_of(std::string_view lines, std::string_view version = "3.0") {
  return fmt::format("BEGIN:VCARD\nVERSION:{}\n{}\nEND:VCARD\n", version, lines);
}

/// Each card as "name|uid|email|photo|error".
std::vector<std::string> contacts_in(std::string_view text) {
  std::vector<std::string> contacts;
  for (const Card& card : read_cards(bytes_of(text))) {
    contacts.push_back(fmt::format("{}|{}|{}|{}|{}", card.name, card.uid, card.email,
                                   std::string(card.photo.begin(), card.photo.end()), card.error));
  }
  return contacts;
}

Card only_card(std::string_view lines, std::string_view version = "3.0") {
  const std::vector<Card> cards = read_cards(bytes_of(card_of(lines, version)));
  EXPECT_EQ(cards.size(), 1U) << lines;
  return cards.at(0);
}

// In the manner of Android, Outlook, iCloud, Google and Nextcloud. Each photo is the word "portrait".
constexpr std::string_view kAddressBook = R"(BEGIN:VCARD
VERSION:2.1
N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=43=68=C3=A2=74=65=6C=65=74;=C3=89;;;
FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=C3=
=89=6D=69=6C=69=65=20=64=75=20=43=68=C3=A2=74=65=6C=65=74=

EMAIL;HOME:cirey@example.org
EMAIL;PREF;WORK:emilie@example.org
PHOTO;ENCODING=BASE64;JPEG:cG9y
 dHJhaXQ=

END:VCARD
BEGIN:VCARD
VERSION:2.1
N;LANGUAGE=de;CHARSET=Windows-1252;ENCODING=QUOTED-PRINTABLE:Gau=DF;Carl;Friedrich
LABEL;WORK;PREF;ENCODING=QUOTED-PRINTABLE:Sternwarte=0D=0A=
FN: not a name
PHOTO;TYPE=JPEG;ENCODING=BASE64:
cG9ydH
JhaXQ=

EMAIL;PREF;INTERNET:carl@example.org
X-MS-OL-DESIGN;CHARSET=utf-8:<card xmlns="http://example.org/cards" ver="1.0"/>
END:VCARD

BEGIN:VCARD
VERSION:3.0
N:Lovelace;Ada;;;
FN:Ada Lovelace
item1.EMAIL;type=INTERNET:ockham@example.org
item2.EMAIL;type=INTERNET;type=pref:ada@example.org
item2.X-ABLabel:_$!<Other>!$_
PHOTO;X-ABCROP-RECTANGLE=ABClipRect_1&0&0&320&320&qZ54yqewvBZj2mycxrnqsA==;
 ENCODING=b;TYPE=JPEG:cG9ydHJh
 aXQ=
X-ABUID:5AD380FD\:ABPerson
END:VCARD
BEGIN:VCARD
VERSION:3.0
FN:Charles Babbage\, FRS
EMAIL;TYPE=INTERNET;TYPE=HOME:charles@example.org
item1.URL:https\://example.org
END:VCARD
begin:vcard
version:4.0
uid:urn:uuid:4fbe8971
fn;X-NOTE="a:b;encoding=b":Mary Som
	erville
email;pref=2:second@example.org
email;type="home,work";pref=1:MAILTO:mary@example.org
photo;value=URI:data:image/png;base64\,cG9ydH
 JhaXQ=
end:vcard)";

const auto kContacts = ElementsAre(
    "Émilie du Châtelet||emilie@example.org|portrait|", "Carl Friedrich Gauß||carl@example.org|portrait|",
    "Ada Lovelace|5AD380FD:ABPerson|ada@example.org|portrait|", "Charles Babbage, FRS||charles@example.org||",
    "Mary Somerville|urn:uuid:4fbe8971|mary@example.org|portrait|");

TEST(Vcard, ReadsExportsWithAnyLineEnd) {
  for (const char* line_end : {"\n", "\r\n", "\r", "\r\r\n"}) {
    const std::string text = with_line_ends(kAddressBook, line_end);
    EXPECT_THAT(contacts_in(text), kContacts);
    EXPECT_THAT(contacts_in("\uFEFF" + text), kContacts);
    EXPECT_EQ(read_cards(bytes_of(text)).at(2).line, 26);
  }
}

TEST(Vcard, ReadsUtf16) {
  const auto encoded = [](std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
      for (const int shift : {big_endian ? 8 : 0, big_endian ? 0 : 8})
        bytes += static_cast<char>(unit >> shift);
    }
    return bytes;
  };
  const std::u16string book(kAddressBook.begin(), kAddressBook.end());
  for (const bool big_endian : {false, true}) {
    EXPECT_THAT(contacts_in(encoded(u"\uFEFF" + book, big_endian)), kContacts);
    EXPECT_THAT(contacts_in(encoded(book, big_endian)), kContacts);
    const std::u16string saved_again =
        u"\uFEFFBEGIN:VCARD\nFN;CHARSET=Windows-1252:Gauß\nNOTE:\xD83D\nEND:VCARD\n";
    EXPECT_THAT(contacts_in(encoded(saved_again, big_endian) + 'B'), ElementsAre("Gauß||||"));
  }
}

TEST(Vcard, ReadsCharsets) {
  EXPECT_EQ(only_card("FN;CHARSET=Windows-1251:\xD1\xEE\xF4\xFC\xFF", "2.1").name, "Софья");
  EXPECT_EQ(only_card("FN;CHARSET=ks_c_5601-1987:\xBC\xBC\xC1\xBE", "2.1").name, "세종");
  // The second byte of the first character is a backslash.
  EXPECT_EQ(only_card("N;CHARSET=SHIFT_JIS:\x94\x5C;\x88\xF6", "2.1").name, "能因");
  EXPECT_EQ(only_card("FN;CHARSET=windows-1258:Le Loi", "2.1").name, "Le Loi");
  EXPECT_EQ(only_card("FN;BASE64;CHARSET=UTF-8:QWRh\n", "2.1").name, "Ada");
  EXPECT_THAT(only_card("FN:Gau\xDF").error, HasSubstr("the FN on line 3 cannot be read: it is not UTF-8"));
  EXPECT_THAT(only_card("FN;CHARSET=UTF-8:Gau\xDF").error, HasSubstr("not text in its charset, UTF-8"));
  EXPECT_THAT(only_card("FN;CHARSET=runes:Ada").error, HasSubstr("the charset runes is unknown"));
  EXPECT_THAT(only_card("FN;CHARSET=UTF-8//IGNORE:Ada").error, HasSubstr("the charset's name is damaged"));
  EXPECT_EQ(only_card("FN:Ada\nNOTE:\xDF\nORG:\xDF").error, "");
}

TEST(Vcard, Unfolds) {
  for (const char* version : {"2.1", "3.0", "4.0"})
    EXPECT_EQ(only_card("FN:\xC3\n \x89milie", version).name, "Émilie");
  EXPECT_EQ(only_card("F\n N:Ada\n  Love\n lace").name, "Ada Lovelace");
  EXPECT_EQ(only_card("FN:Ada\n Lovelace", "2.1").name, "Ada Lovelace");
  EXPECT_EQ(only_card("FN;QUOTED-PRINTABLE:Ada= \n Love=\nlace=", "2.1").name, "Ada Lovelace");
  EXPECT_EQ(only_card("NOTE:a card ends in\n END:VCARD\nUID:1").uid, "1");
  EXPECT_EQ(only_card("FN:Ada=\nUID:1").uid, "1");
}

TEST(Vcard, FindsAName) {
  EXPECT_EQ(only_card(R"(FN: Ada\nKing\; \\ \"Lovelace\" )").name, R"(Ada King; \ "Lovelace")");
  EXPECT_EQ(only_card(R"(FN:Ada\nee Byron)", "2.1").name, R"(Ada\nee Byron)");
  EXPECT_EQ(only_card("FN:Augusta\nFN;PREF=1:Ada", "4.0").name, "Ada");
  EXPECT_EQ(only_card("FN: \nN:Herschel;John;Frederick,William;Sir;FRS").name,
            "Sir John Frederick William Herschel FRS");
  EXPECT_EQ(only_card("N:이;순신;;;").name, "이순신");
  EXPECT_EQ(only_card("N:;;;;\nORG:Royal Society\nNICKNAME:Ada,Enchantress").name, "Ada");
  EXPECT_EQ(only_card("ORG:Boulton\\; Watt;Foundry").name, "Boulton; Watt");
  EXPECT_THAT(contacts_in(card_of("TEL:1")), ElementsAre("||||"));
}

TEST(Vcard, PrefersAnAddressAndAUid) {
  for (const char* mark : {"PREF", "TYPE=work,PREF", "TYPE=\"work,pref\"", "PREF=1", "PREF=100"})
    EXPECT_EQ(only_card(fmt::format("EMAIL:a@example.org\nEMAIL;{}:b@example.org", mark)).email,
              "b@example.org");
  EXPECT_EQ(only_card("EMAIL;PREF:\nEMAIL:a@example.org\nEMAIL;X=pref:b@example.org").email, "a@example.org");
  EXPECT_EQ(only_card("X-ABUID:1\nUID:2").uid, "2");
}

TEST(Vcard, ReadsEmbeddedPhotos) {
  for (const char* photo :
       {"PHOTO;BASE64:cG9y\n    dHJh\n    aXQ", "PHOTO;ENCODING=B:cG9ydHJhaXQ===", "PHOTO;JPEG:cG9ydHJhaXQ=",
        "PHOTO:data:image/jpeg;base64,cG9ydHJhaXQ%3D", R"(PHOTO:DATA\:image/jpeg\;BASE64\,cG9y\ndHJhaXQ=)",
        "PHOTO;ENCODING=b:data:image/png;base64,cG9ydHJhaXQ=", "PHOTO:data:image/png,%70ortrait",
        "PHOTO;PREF=1:https://example.org/a.jpg\nPHOTO;ENCODING=b:cG9ydHJhaXQ="}) {
    EXPECT_THAT(contacts_in(card_of(photo)), ElementsAre("|||portrait|")) << photo;
  }
  EXPECT_THAT(contacts_in(card_of("PHOTO;ENCODING=b:\nLOGO;ENCODING=b:cG9y")), ElementsAre("||||"));
  for (const char* photo : {"PHOTO;ENCODING=b:cG9y*HJh", "PHOTO;ENCODING=b:cG9yd"})
    EXPECT_EQ(only_card(photo).error, "the PHOTO on line 3 cannot be read: its base64 is damaged");
  EXPECT_THAT(only_card("PHOTO:data:image/png").error, HasSubstr("has no comma"));
}

TEST(Vcard, FollowsNoLink) {
  for (const char* photo : {"PHOTO:https://example.org/a", "PHOTO;VALUE=uri:file:///a.jpg", "PHOTO;URL:ada",
                            "PHOTO:ada.jpg", "PHOTO;ENCODING=b:https\\://example.org/a"}) {
    EXPECT_THAT(contacts_in(card_of(fmt::format("FN:Ada\n{}", photo))),
                ElementsAre(HasSubstr("Ada||||the photo is only a link")));
  }
}

TEST(Vcard, KeepsAgentsOutOfTheirOwner) {
  const std::string agent = card_of("FN:Charles\nUID:2\nEMAIL:charles@example.org\nPHOTO;BASE64:cG9y", "2.1");
  for (const std::string& nested :
       {"AGENT:\n" + agent, "AGENT:" + agent, std::string("AGENT:BEGIN:VCARD\nFN:Charles\nEND:VCARD\n"),
        "AGENT:" + with_line_ends(agent, "\\n\n ") + "\n"}) {
    EXPECT_THAT(contacts_in(card_of(nested + "FN:Ada", "2.1") + card_of("FN:Mary")),
                ElementsAre("Ada||||", "Mary||||"))
        << nested;
  }
}

TEST(Vcard, ReadsPastADamagedCard) {
  const std::string mary = card_of("FN:Mary\nPHOTO;ENCODING=b:cG9y");
  const auto expect = [&](const std::string& damaged, const std::string& told) {
    EXPECT_THAT(contacts_in(mary + damaged + mary),
                ElementsAre("Mary|||por|", HasSubstr(told), "Mary|||por|"));
  };
  expect("BEGIN:VCARD\nFN:Ada\nPHOTO;ENCODING=b:cG9y\n", "Ada||||the card is cut off");
  expect("BEGIN:VCARD\nFN:Ada\nPHOTO;ENCODING=b:cG9y", "Ada||||the card is cut off");
  expect("BEGIN:VCARD\nFN:Ada\nAGENT:\nBEGIN:VCARD\nNOTE;QUOTED-PRINTABLE:a=\n",
         "Ada||||the card is cut off");
  expect(card_of("FN:Ada\nLovelace"), "the card is damaged at line 9");
  expect(card_of("FN:Ada\nVERSION:3.0\nPHOTO;ENCODING=b:cG9y"),
         "Ada||||the card runs into another at line 9");
  expect("FN:Ada\nEND:VCARD\n", "it has no BEGIN:VCARD");
  expect(card_of("NOTE:first\nsecond: a\nthird\nFN:Ada"), "Ada||||");
  EXPECT_THAT(contacts_in(mary + "BEGIN:VCARD\nFN:A"), ElementsAre("Mary|||por|", HasSubstr("cut off")));
}

TEST(Vcard, ReadsJoinedFiles) {
  const std::string ada = "\uFEFFBEGIN:VCARD\nFN:Ada\nEND:VCARD";
  EXPECT_THAT(contacts_in(ada + ada + "\n" + ada + "\n\x1A"), ElementsAre("Ada||||", "Ada||||", "Ada||||"));
  EXPECT_EQ(read_cards(bytes_of(ada + ada + ada)).at(2).line, 5);
}

TEST(Vcard, RefusesOtherFilesAndNamesItsLimits) {
  EXPECT_THAT([] { contacts_in(""); }, FailsWith("the file is empty"));
  for (const char* text : {"name,email\n", "BEGIN:VCALENDAR\nEND:VCALENDAR\n", "FN:Ada\nEND:VCARD\n"})
    EXPECT_THAT([&] { contacts_in(text); }, FailsWith("this is not a vCard file"));

  std::string nested = "FN:Ada";
  for (int depth = 1; depth <= kMaxVcardNesting + 1; ++depth) {
    nested = "AGENT:\n" + card_of(nested);
    EXPECT_EQ(only_card(nested).error,
              depth > kMaxVcardNesting ? "its agents are nested deeper than the limit of 8" : "");
  }
  EXPECT_THAT(only_card("FN:" + std::string(kMaxVcardTextBytes + 1, 'a')).error,
              HasSubstr("limit of 16 KiB"));
  std::string crowd;
  for (std::size_t i = 0; i <= kMaxVcardContacts; ++i) crowd += "BEGIN:VCARD\n";
  EXPECT_THAT([&] { contacts_in(crowd); }, FailsWith("the limit of 100000 contacts"));
}

}  // namespace
}  // namespace mien::media

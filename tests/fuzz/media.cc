#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/byte_reader.h"
#include "base/text.h"
#include "base/unicode.h"
#include "fuzz/targets.h"
#include "media/image/decode.h"
#include "media/image/partial_jpeg.h"
#include "media/image/plain_jpeg.h"
#include "media/sidecars/picasa.h"
#include "media/vcard/vcard.h"
#include "media/xmp/date_taken.h"
#include "media/xmp/regions.h"
#include "media/xmp/sidecar.h"
#include "mien/error.h"
#include "redact/plan.h"
#include "redact/plan_file.h"
#include "video/y4m.h"

namespace mien::fuzz {
namespace {

constexpr Size kShown = {200, 100};

std::vector<media::Region> regions_of(Bytes picture, const std::string& photo) {
  std::vector<media::Region> regions = media::read_regions(picture, photo, kShown);
  for (const auto& [name, box, in_sidecar, dhash] : regions)
    require(!name.empty() && std::isfinite(box.x + box.y + box.width + box.height),
            "a region has a name and a place");
  return regions;
}

/// A few run-length codes can describe a valid picture of hundreds of megabytes.
bool is_large_run_length_bmp(Bytes bytes) {
  constexpr double kMaxPixels = 1 << 12;
  const ByteReader file(bytes, "BMP", ByteReader::Order::kLittleEndian);
  if (file.at(14).number(4) < 20) return false;  // The header ends before the compression method.
  const auto field = [&](int offset) { return static_cast<std::int32_t>(file.at(offset).number(4)); };
  const bool has_runs = field(30) == 1 || field(30) == 2;
  return has_runs && std::abs(static_cast<double>(field(18)) * field(22)) > kMaxPixels;
}

}  // namespace

void bmp(Bytes bytes) {
  if (media::format_of(bytes) != media::Format::kBmp || is_large_run_length_bmp(bytes)) return;
  const Image stored = media::decode(bytes);
  const Image shown = media::decode(bytes, {.for_display = true});  // Only this reads the alpha mask.
  require(stored.width() == shown.width() && stored.height() == shown.height(), "alpha changes no size");
}

void pnm(Bytes bytes) {
  const media::Format format = media::format_of(bytes);
  if (format == media::Format::kPnm) media::decode(bytes);
}

void jpeg(Bytes bytes) {
  const std::unique_ptr<PartialImage> partial =
      media::open_partial_jpeg(bytes, 0, media::Orientation::kUpright);
  require(media::as_plain_jpeg(bytes).has_value() == (partial != nullptr), "both walks judge a scan alike");
  if (!partial) return;
  const auto [width, height] = partial->size();
  partial->read({width - 20, height - 20, width, height});
  try {
    media::decode(bytes);
  } catch (const Error& error) {
    require(false, error.what());  // What goes to a GPU's decoder must be sound.
  }
}

void picasa(Bytes bytes) {
  for (const auto& [name, area] : media::parse_picasa_faces(as_text(bytes), "a.jpg"))
    require(!name.empty() && area.width > 0 && area.x >= 0 && area.x + area.width < 1.001F,
            "a face has a name and a place");
}

void plan(Bytes bytes) {
  const RedactionPlan read = redact::decode_plan(as_text(bytes));
  const std::string text = redact::encode_plan(read);
  require(redact::encode_plan(redact::decode_plan(text)) == text, "a plan is read as it was written");
  for (const RedactionPlan::Track& track : read.tracks)
    require(redact::place_in(track, track.best_frame) != nullptr, "a track has a box in its best frame");
}

void vcard(Bytes bytes) {
  for (const media::Card& card : media::read_cards(bytes)) {
    require(card.line > 0, "a card has a line");
    require(card.photo.empty() || card.error.empty(), "a spoilt card has no photo");
    for (const std::string& text : {card.name, card.uid, card.email}) {
      for (const char32_t character : characters_of(text))
        require(character >= ' ' && character != U'\uFFFD', "text is one line of UTF-8");
    }
  }
}

void metadata(Bytes bytes) {
  regions_of(bytes, "");
  const media::Metadata found(bytes);
  found.colour_space();
  found.has_camera_tags();
  media::date_taken(bytes, "");
  media::new_sidecar(found)->serialise();
}

/// As a sidecar, and as a picture's own packet, which is copied to a new sidecar.
void xmp(Bytes bytes) {
  std::string photo = std::string("\xFF\xD8\xFF\xE1..http://ns.adobe.com/xap/1.0/") + '\0' +
                      std::string(bytes.begin(), bytes.end()) + "\xFF\xDA";
  const std::size_t length = photo.size() - 6;
  photo.replace(4, 2, {static_cast<char>(length >> 8), static_cast<char>(length)});
  saved("photo.jpg", bytes_of(photo));
  for (const bool has_sidecar : {false, true}) {
    const std::string sidecar = "photo.jpg.xmp";
    std::remove(sidecar.c_str());
    if (has_sidecar) saved(sidecar, bytes);
    std::vector<media::Region> faces = regions_of(bytes_of(photo), "photo.jpg");
    faces.resize(std::min<std::size_t>(faces.size(), 2));
    for (std::size_t i = 0; i < faces.size(); ++i) faces[i].name = i == 0 ? "Renamed" : "";
    faces.push_back({"Added & <new>", {1, 1, 4, 4}});
    if (!media::write_regions("photo.jpg", kShown, faces)) continue;
    try {
      require(std::ranges::count(regions_of(bytes_of(photo), "photo.jpg"), faces.back().name,
                                 &media::Region::name) > 0,
              "a name that was written is read back");
    } catch (const Error& error) {
      require(false, error.what());
    }
  }
}

void y4m(Bytes bytes) {
  UniqueFd file(memfd_create("y4m", 0));
  require(pwrite(file.number(), bytes.data(), bytes.size(), 0) == std::ssize(bytes), "the input is written");
  video::InterruptibleReader input(std::move(file));
  video::Y4mReader reader(input);
  video::y4m_header(reader.info());
  for (Frame frame, spare; reader.read(frame);) to_8bit(frame, spare);
}

}  // namespace mien::fuzz

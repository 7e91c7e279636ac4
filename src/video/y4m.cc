#include "video/y4m.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/error.h"

namespace mien::video {
namespace {

struct ChromaSampling {
  std::string_view name;
  int shift_x;
  int shift_y;
};
constexpr ChromaSampling kSamplings[] = {
    {"420", 1, 1}, {"422", 1, 0}, {"444", 0, 0}, {"411", 2, 0}, {"mono", 1, 1}};

/// 0 if it is none.
int to_int(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? value : 0;
}

}  // namespace

std::optional<Ratio> parse_ratio(std::string_view text, char separator) {
  const std::size_t middle = text.find(separator);
  if (middle == std::string_view::npos) return std::nullopt;
  const Ratio ratio = {to_int(text.substr(0, middle)), to_int(text.substr(middle + 1))};
  return ratio.numerator > 0 && ratio.denominator > 0 ? std::optional(ratio) : std::nullopt;
}

Y4mReader::Y4mReader(InterruptibleReader& reader) : input_(reader) {
  const std::optional<std::string> header = reader.read_line();
  if (!header || !header->starts_with(kY4mMagic)) fail("the Y4M header is damaged");
  FrameFormat& format = info_.format;
  std::istringstream words(header->substr(kY4mMagic.size()));
  for (std::string word; words >> word;) {
    const std::string_view value = std::string_view(word).substr(1);
    if (word[0] == 'W') format.size.width = to_int(value);
    if (word[0] == 'H') format.size.height = to_int(value);
    if (word[0] == 'F') info_.rate = parse_ratio(value, ':').value_or(info_.rate);
    if (word[0] == 'A') info_.aspect = parse_ratio(value, ':').value_or(info_.aspect);
    if (word[0] == 'C') read_colour(value);
    if (word == "It") info_.field_order = FieldOrder::kTopFirst;
    if (word == "Ib") info_.field_order = FieldOrder::kBottomFirst;
    if (word == "XCOLORRANGE=FULL") format.full_range = true;
  }
  if (format.size.width < 1 || format.size.height < 1) fail("the Y4M header gives no size");
  check_image_size(format.size.width, format.size.height);
  info_.time_base = {info_.rate.denominator, info_.rate.numerator};
}

void Y4mReader::read_colour(std::string_view name) {
  const auto* sampling = std::ranges::find_if(
      kSamplings, [&](const ChromaSampling& each) { return name.starts_with(each.name); });
  std::string_view rest = sampling != std::end(kSamplings) ? name.substr(sampling->name.size()) : "?";
  if (rest == "jpeg" || rest == "mpeg2" || rest == "paldv") rest = {};  // These only place the samples.
  FrameFormat& format = info_.format;
  format.depth = rest.empty() ? 8 : to_int(rest.substr(rest.starts_with('p') ? 1 : 0));
  if (format.depth < 8 || format.depth > 16) fail("the Y4M colour format {} is not supported", name);
  format.shift_x = sampling->shift_x;
  format.shift_y = sampling->shift_y;
  grey_ = sampling->name == "mono";
}

bool Y4mReader::read(Frame& frame) {
  if (input_.at_end()) return false;
  const std::optional<std::string> line = input_.read_line();
  if (!line || !line->starts_with("FRAME")) fail("the video is cut off or damaged at frame {}", next_);
  const FrameFormat& format = frame.format = info_.format;
  const std::size_t stored = grey_ ? format.plane_start(1) * (format.depth > 8 ? 2 : 1) : format.bytes();
  // A new frame grows as its data comes, so that a header alone cannot claim gigabytes.
  constexpr std::size_t kFirstStep = 1 << 22;
  for (std::size_t done = 0, end = 0; done < stored; done = end) {
    end = std::min(stored, std::max({kFirstStep, 4 * done, frame.bytes.size()}));
    frame.bytes.resize(std::max(end, frame.bytes.size()));
    if (input_.read(std::span(frame.bytes).subspan(done, end - done)) < end - done)
      fail("the video is cut off at frame {}", next_);
  }
  frame.bytes.resize(format.bytes());
  if (grey_) {
    frame.with_samples([&](auto* samples) {
      std::fill(samples + format.plane_start(1), samples + format.plane_start(FrameFormat::kPlanes),
                1 << (format.depth - 1));
    });
  }
  frame.index = next_++;
  frame.time = static_cast<double>(frame.index) / info_.rate.value();
  return true;
}

std::string sampling_name(const FrameFormat& format) {
  return std::string(std::ranges::find_if(kSamplings, [&](const ChromaSampling& each) {
                       return each.shift_x == format.shift_x && each.shift_y == format.shift_y;
                     })->name);
}

std::string y4m_header(const StreamInfo& info) {
  const FrameFormat& format = info.format;
  std::string colour = sampling_name(format);
  colour += format.depth > 8 ? fmt::format("p{}", format.depth) : colour == "420" ? "jpeg" : "";
  const char fields = "ptb"[static_cast<int>(info.field_order)];
  return fmt::format("{} W{} H{} F{}:{} I{} A{}:{} C{} XCOLORRANGE={}\n", kY4mMagic, format.size.width,
                     format.size.height, info.rate.numerator, info.rate.denominator, fields,
                     info.aspect.numerator, info.aspect.denominator, colour,
                     format.full_range ? "FULL" : "LIMITED");
}

}  // namespace mien::video

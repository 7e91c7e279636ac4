#include "media/image/colour.h"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/library.h"

namespace mien::media {
namespace {

using Rgb = std::array<float, kRgb>;
using RgbMatrix = std::array<Rgb, kRgb>;

constexpr int kBt2020Primaries = 9;
constexpr int kDisplayP3Primaries = 12;
constexpr int kPqTransfer = 16;
constexpr int kHlgTransfer = 18;
constexpr float kWhiteNits = 203;  // HDR reference white, by ITU-R BT.2408.

void apply_icc_profile(Image& image, const std::string& profile) {
  static const Library lcms("liblcms2.so.2", "For colour profiles, run: apt-get install liblcms2-2");
  using Profile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
  const auto close_profile = MIEN_FUNCTION(lcms, cmsCloseProfile);
  const Profile source(MIEN_FUNCTION(lcms, cmsOpenProfileFromMem)(profile.data(), profile.size()),
                       close_profile);
  const Profile srgb(MIEN_FUNCTION(lcms, cmsCreate_sRGBProfile)(), close_profile);
  if (!source || !srgb) return;
  // A grey pixel is read from the first of its three equal values.
  const bool is_grey = MIEN_FUNCTION(lcms, cmsGetColorSpace)(source.get()) == cmsSigGrayData;
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      MIEN_FUNCTION(lcms, cmsCreateTransform)(source.get(), is_grey ? TYPE_GRAY_8 | EXTRA_SH(2) : TYPE_RGB_8,
                                              srgb.get(), TYPE_RGB_8, INTENT_PERCEPTUAL, 0),
      MIEN_FUNCTION(lcms, cmsDeleteTransform));
  const auto is_neutral = [&] {
    const std::span bytes = image.bytes();
    for (std::size_t i = 0; i < bytes.size(); i += kRgb) {
      if (bytes[i] != bytes[i + 1] || bytes[i] != bytes[i + 2]) return false;
    }
    return true;
  };
  if (!transform || (is_grey && !is_neutral())) return;
  MIEN_FUNCTION(lcms, cmsDoTransform)
  (transform.get(), image.row(0), image.row(0), image.bytes().size() / kRgb);
}

/// Linear light for a signal from 0 to 1. A result of 1 is white, except for HLG, where the result is scene
/// light and 1 is its peak.
float light_of(float signal, int transfer) {
  if (transfer == kPqTransfer) {
    const float root = std::pow(signal, 1 / 78.84375F);
    const float share = std::max(root - 0.8359375F, 0.F) / (18.8515625F - 18.6875F * root);
    return 10'000 / kWhiteNits * std::pow(share, 1 / 0.15930176F);
  }
  if (transfer == kHlgTransfer)
    return signal <= 0.5F ? signal * signal / 3
                          : (std::exp((signal - 0.55991073F) / 0.17883277F) + 0.28466892F) / 12;
  return signal <= 0.04045F ? signal / 12.92F : std::pow((signal + 0.055F) / 1.055F, 2.4F);
}

std::uint8_t srgb_level_of(float light) {
  return std::lround(255 *
                     (light <= 0.0031308F ? 12.92F * light : 1.055F * std::pow(light, 1 / 2.4F) - 0.055F));
}

RgbMatrix srgb_from(int primaries) {
  if (primaries == kBt2020Primaries)
    return {{{1.6605F, -0.5876F, -0.0728F}, {-0.1246F, 1.1329F, -0.0083F}, {-0.0182F, -0.1006F, 1.1187F}}};
  if (primaries == kDisplayP3Primaries)
    return {{{1.2249F, -0.2249F, 0}, {-0.0421F, 1.0421F, 0}, {-0.0196F, -0.0786F, 1.0983F}}};
  return {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

float dot(const Rgb& a, const Rgb& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.F); }

/// What an HLG display of 1,000 nits multiplies the scene's light by.
float hlg_gain(const Rgb& scene) {
  return 1'000 / kWhiteNits * std::pow(dot({0.2627F, 0.678F, 0.0593F}, scene), 0.2F);
}

/// Tone mapping: leaves light below a knee unchanged, and compresses brighter light to stay below white.
float highlight_gain(float brightest) {
  constexpr float kKnee = 0.75F;
  const float excess = brightest - kKnee;
  return excess <= 0 ? 1 : (kKnee + (1 - kKnee) * excess / (excess + 1 - kKnee)) / brightest;
}

void apply_code_points(Image& image, int primaries, int transfer) {
  constexpr int kSteps = 8191;
  std::array<float, 256> lights{};
  for (int level = 0; level < std::ssize(lights); ++level)
    lights[level] = light_of(static_cast<float>(level) / 255, transfer);
  std::vector<std::uint8_t> levels(kSteps + 1);
  for (int step = 0; step <= kSteps; ++step) levels[step] = srgb_level_of(static_cast<float>(step) / kSteps);
  const RgbMatrix matrix = srgb_from(primaries);
  const std::span bytes = image.bytes();
  for (std::size_t i = 0; i < bytes.size(); i += kRgb) {
    const Rgb stored = {lights[bytes[i]], lights[bytes[i + 1]], lights[bytes[i + 2]]};
    const Rgb light = {dot(matrix[0], stored), dot(matrix[1], stored), dot(matrix[2], stored)};
    float gain = transfer == kHlgTransfer ? hlg_gain(stored) : 1;
    if (transfer == kHlgTransfer || transfer == kPqTransfer)
      gain *= highlight_gain(gain * std::ranges::max(light));
    for (int c = 0; c < kRgb; ++c)
      bytes[i + c] = levels[std::lrint(std::clamp(gain * light[c], 0.F, 1.F) * kSteps)];
  }
}

}  // namespace

void convert_to_srgb(Image& image, const ColourSpace& space) {
  const bool is_hdr = space.transfer == kPqTransfer || space.transfer == kHlgTransfer;
  if (!is_hdr && !space.icc_profile.empty()) {
    apply_icc_profile(image, space.icc_profile);
  } else if (is_hdr || space.primaries == kBt2020Primaries || space.primaries == kDisplayP3Primaries) {
    apply_code_points(image, space.primaries, space.transfer);
  }
}

}  // namespace mien::media

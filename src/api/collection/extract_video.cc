#include "api/collection/extract_video.h"

#include <algorithm>

#include "api/collection/dates.h"
#include "base/date.h"
#include "base/error.h"
#include "base/stop.h"
#include "engine/pipeline/video_faces.h"
#include "media/image/content_digest.h"
#include "media/image/encode.h"

namespace mien::collection {
namespace {

std::string date_of_video(const video::Probe& probed, const DiskFile& file) {
  const std::string stated = leading_date(probed.recorded);
  if (stated < "1971")
    return date_of({}, file.path, file.stamp);  // A camera without a clock writes 1904 or 1970.
  return probed.recorded.ends_with('Z') ? local_from_utc(first_second_of(stated)) : first_second_of(stated);
}

}  // namespace

PhotoExtraction extract_video(engine::ModelSet& models, const DiskFile& file) {
  models.matching();  // A missing model is no fault of the video.
  PhotoExtraction extraction;
  try {
    extraction.digest = extraction.content = media::sampled_digest(file.path);
    const video::Probe probed = video::probe(file.path);
    extraction.taken = date_of_video(probed, file);
    extraction.size = engine::find_appearances(models, file.path, probed, [&](track::CroppedFace seen) {
      extraction.faces_found.push_back({.face = std::move(seen.face),
                                        .crop = media::encode_compact_jpeg(seen.crop, kCropQuality),
                                        .frame = std::move(seen.frame)});
    });
  } catch (const Error& error) {
    throw_if_stopped();
    return {error.what(), /*damaged=*/error.kind() == Error::Kind::kBadInput &&
                              dynamic_cast<const MissingLibrary*>(&error) == nullptr};
  }
  std::ranges::stable_sort(extraction.faces_found, {}, [](const store::DetectedFace& found) {
    return found.face.scene.value_or(Scene()).start;
  });
  return extraction;
}

}  // namespace mien::collection

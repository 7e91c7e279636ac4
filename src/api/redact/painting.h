#pragma once

#include "media/draw/cover.h"
#include "redact/boxes.h"
#include "redact/plan.h"

namespace mien::engine {

/// Covers the areas that are not clear, in a Frame or an Image. The order of the tracks does not matter.
template <typename Canvas>
void paint_areas(Canvas& canvas, std::span<const redact::Area> given, const RedactionPlan::Look& look) {
  std::vector areas(given.begin(), given.end());
  // Where covers overlap, a later one blurs an earlier one.
  std::ranges::sort(areas, {}, [](const redact::Area& area) {
    return std::tuple(area.is_drawn, area.box.x, area.box.y, area.box.width, area.box.height);
  });
  for (const redact::Area& area : areas) {
    if (!area.is_clear)
      media::cover(canvas, redact::painted_box(area, look), look.style,
                   {area.is_drawn ? CoverShape::kBox : look.shape, look.soft_edge});
  }
}

}  // namespace mien::engine

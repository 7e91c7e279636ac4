#pragma once

// The work on a frame that needs no other frame, and so can be done ahead of the tracker.

#include "analysis/frame_analyzer.h"
#include "compute/particles.h"
#include "track/grey_picture.h"

namespace mien::track {

/// A frame's 8-bit planes, on the device that runs the particle filters.
struct LoadedFrame {
  compute::DeviceFrame planes;
  compute::LumaGrid grid{};
  compute::Scratch room;
  Frame narrowed;  ///< A deeper frame's 8-bit copy.

  /// The planes may be the frame's own, which must then stay as they are. It does not wait for the queue.
  void load(compute::Queue& queue, const Frame& frame);
};

/// The faces of a frame, and the picture in which they were found.
struct FrameFaces {
  std::vector<Face> faces;
  /// Empty, or a copy of each face, which may be embedded already. The tracker takes only the copies that it
  /// would have embedded itself, so they never change its result.
  std::vector<Face> embedded;
  compute::DeviceImage picture;  ///< As the networks see it.
  compute::Scratch rgb;
  compute::Scratch stretched;
  GreyPicture small;  ///< For the camera's motion.
  compute::Scratch shrunk;

  /// Sets `picture`. `queue` is one of the frame's device.
  void convert(compute::Queue& queue, const compute::DeviceFrame& frame, analysis::FrameAnalyzer& analyzer);
  /// Then sets `small`. It waits for the queue.
  void shrink(compute::Queue& queue, Size frame);
};

struct PreparedFrame {
  Frame frame;  ///< It may lack its bytes if it was decoded on the device.
  LoadedFrame loaded;
  FrameFaces found;
  bool is_loaded = false;
  bool is_searched = false;  ///< Whether `found` is of this frame.
};

}  // namespace mien::track

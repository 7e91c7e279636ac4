#include "engine/pipeline/image_loader.h"

#include <utility>

#include "base/error.h"
#include "detect/tiling.h"
#include "engine/pictures/picture_reader.h"
#include "media/image/decode.h"
#include "media/image/partial_jpeg.h"

namespace mien::engine {
namespace {

template <typename Work>
void noting_errors(Item& item, const Work& work) {
  try {
    work();
  } catch (const MissingLibrary& error) {
    item.set_error(error);
    item.damaged = false;
  } catch (const Error& error) {
    item.set_error(error);
  } catch (const std::bad_alloc&) {
    item.set_error({kResource, "there is not enough memory to decode the picture"});
    item.damaged = false;
  }
}

/// Decodes the batch's deferred JPEGs into their pictures, or else on the host.
void decode_deferred(compute::Workspace& workspace, std::span<Item> batch) {
  compute::Queue& queue = *workspace.queue;
  const auto is_turned = [](const Item& item) {
    return item.jpeg && item.jpeg->orientation != media::Orientation::kUpright;
  };
  std::size_t turned_bytes = 0;
  for (const Item& item : batch) turned_bytes += is_turned(item) ? compute::bytes_of(item.picture.size) : 0;
  compute::Address next = workspace.inputs.reserve(queue, turned_bytes);

  std::vector<compute::JpegJob> jobs;
  for (const Item& item : batch) {
    if (!item.jpeg) continue;
    const compute::Address target = is_turned(item)
                                        ? std::exchange(next, next + compute::bytes_of(item.picture.size))
                                        : item.picture.pixels;
    jobs.push_back({item.file, {target, item.jpeg->stored}});
  }
  if (jobs.empty()) return;
  const bool decoded = queue.decode(jobs);
  auto job = jobs.begin();
  for (Item& item : batch) {
    if (!item.jpeg) continue;
    const compute::WarpJob turn = {(job++)->target,
                                   stored_from_shown(item.jpeg->stored, item.jpeg->orientation)};
    if (!decoded) {
      const media::DecodeOptions options = {.orientation = item.jpeg->orientation};
      item.jpeg.reset();
      noting_errors(item, [&] { item.image = media::decode(item.file, options); });
    } else if (is_turned(item)) {
      queue.warp({&turn, 1}, item.picture.size, item.picture.pixels);
    }
  }
}

}  // namespace

void read_picture(const Picture& picture, DecodeMode mode, Item& item) {
  noting_errors(item, [&] {
    const PixelLimit limit(PictureReader::max_pixels(picture));
    const bool keeps_file = mode != DecodeMode::kPixels && mode != DecodeMode::kForDisplay;
    media::DecodeOptions options = {.for_display = mode == DecodeMode::kForDisplay, .warning = &item.warning};
    if (keeps_file) {
      item.file = PictureReader::encoded(picture);
      options.orientation = PictureReader::orientation(picture);
    }
    item.damaged = keeps_file;  // If anything fails from here on.
    if (mode == DecodeMode::kDeferJpegs) item.jpeg = media::as_plain_jpeg(item.file);
    if (mode == DecodeMode::kPartial)
      item.partial = media::open_partial_jpeg(item.file, detect::kLeastLargePixels, options.orientation);
    Size size;
    if (item.jpeg) {
      item.jpeg->orientation = options.orientation.value_or(item.jpeg->orientation);
      size = shown_size(item.jpeg->stored, item.jpeg->orientation);
    } else if (item.partial) {
      size = item.partial->size();
    } else {
      item.image =
          item.file.empty() ? PictureReader::decode(picture, options) : media::decode(item.file, options);
      size = {item.image.width(), item.image.height()};
    }
    check_image_size(size.width, size.height);  // Of a picture that is not decoded yet.
    item.photo.width = size.width;
    item.photo.height = size.height;
    item.damaged = false;
  });
}

void borrow_picture(const Pixels& pixels, Item& item) {
  noting_errors(item, [&] {
    PictureReader::check(pixels);
    item.borrowed = &pixels;
    item.photo.width = pixels.width;
    item.photo.height = pixels.height;
  });
}

std::vector<Item*> bring_to_device(compute::Workspace& workspace, std::span<Item> batch) {
  constexpr std::size_t kAlignment = 256;
  compute::Queue& queue = *workspace.queue;
  std::size_t bytes = 0;
  for (Item& item : batch) {
    item.picture = {{nullptr, bytes}, {item.photo.width, item.photo.height}, item.partial.get()};
    if (item.partial) {
      bytes += round_up(item.partial->quarter().bytes().size(), kAlignment);
    } else if (item.borrowed == nullptr || !compute::is_packed(*item.borrowed)) {
      bytes += round_up(compute::bytes_of(item.picture.size), kAlignment);
    }
  }
  if (!queue.reads_host_memory()) {
    const compute::Address room = workspace.pictures.reserve(queue, bytes);
    for (Item& item : batch) item.picture.pixels = room + item.picture.pixels.offset;
    decode_deferred(workspace, batch);
  }
  std::vector<Item*> readable;
  for (Item& item : batch) {
    if (!item.photo.error.empty()) continue;
    readable.push_back(&item);
    const Image& image = item.partial ? item.partial->quarter() : item.image;
    if (queue.reads_host_memory()) {
      item.picture.pixels = compute::host_address(image.row(0));
    } else if (item.borrowed != nullptr) {
      item.picture.pixels = queue.borrow(*item.borrowed, item.picture.pixels);
    } else if (!item.jpeg) {
      queue.upload(std::as_bytes(image.bytes()), item.picture.pixels);
    }
  }
  return readable;
}

}  // namespace mien::engine

#include "track/grey_picture.h"

#include <functional>
#include <numeric>

namespace mien::track {

GreyPicture shrink_plane(const std::uint8_t* samples, Size size, int factor) {
  factor = std::min({factor, size.width, size.height});
  GreyPicture shrunk = {{size.width / factor, size.height / factor}, static_cast<float>(factor)};
  shrunk.pixels.reserve(static_cast<std::size_t>(shrunk.size.width) * shrunk.size.height);
  std::vector<int> columns(size.width);
  for (int y = 0; y < shrunk.size.height; ++y) {
    std::ranges::fill(columns, 0);
    for (int row = 0; row < factor; ++row, samples += size.width)
      std::transform(columns.begin(), columns.end(), samples, columns.begin(), std::plus());
    for (auto first = columns.begin(); columns.end() - first >= factor; first += factor)
      shrunk.pixels.push_back(std::reduce(first, first + factor, factor * factor / 2) / (factor * factor));
  }
  return shrunk;
}

}  // namespace mien::track

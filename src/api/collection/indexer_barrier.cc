#include "api/collection/indexer_barrier.h"

#include <fcntl.h>

#include <thread>

#include "base/file.h"

namespace mien::collection {

IndexerBarrier::IndexerBarrier(const std::filesystem::path& gallery) {
  const std::filesystem::path real = real_path(gallery);
  byte_ = static_cast<off_t>(std::hash<std::string>()(real.filename()) >> 2);
  const int number = open(real.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (number >= 0) folder_ = UniqueFd(number);
  control(F_OFD_SETLK, F_RDLCK);
}

void IndexerBarrier::arrive_and_wait(std::chrono::milliseconds patience) const {
  constexpr auto kNap = std::chrono::milliseconds(20);
  control(F_OFD_SETLK, F_UNLCK);
  const auto end = std::chrono::steady_clock::now() + patience;
  while (control(F_OFD_GETLK, F_WRLCK) != F_UNLCK && std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(kNap);
}

int IndexerBarrier::control(int command, int type) const {
  struct flock lock = {
      .l_type = static_cast<std::int16_t>(type), .l_whence = SEEK_SET, .l_start = byte_, .l_len = 1};
  return fcntl(folder_.number(), command, &lock) == 0 ? lock.l_type : F_UNLCK;
}

}  // namespace mien::collection

#include "http/streams.h"

#include "http/limits.h"

namespace mien::server {

class Streams::Reader {
 public:
  Reader(Streams& all, MHD_Connection* connection, Stream stream)
      : all_(all), connection_(connection), stream_(std::move(stream)) {
    ++all_.count_;
  }
  ~Reader() { --all_.count_; }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  ssize_t read(char* target, std::size_t room) {
    while (sent_ == piece_.size()) {
      const std::uint64_t wakings = all_.wakings_;
      std::optional<std::string> next = stream_();
      if (!next) return MHD_CONTENT_READER_END_OF_STREAM;
      piece_ = std::move(*next);
      sent_ = 0;
      if (!piece_.empty()) break;
      const std::lock_guard lock(all_.mutex_);
      if (all_.is_closed_) return MHD_CONTENT_READER_END_OF_STREAM;
      if (wakings != all_.wakings_) continue;
      MHD_suspend_connection(connection_);
      all_.asleep_.push_back(connection_);
      return 0;
    }
    const std::size_t count = piece_.copy(target, room, sent_);
    sent_ += count;
    return static_cast<ssize_t>(count);
  }

 private:
  Streams& all_;
  MHD_Connection* connection_;
  Stream stream_;
  std::string piece_;
  std::size_t sent_ = 0;
};

void Streams::check_room() const {
  if (count_ >= kMaxStreams)
    refuse(503, "the server has its limit of {} open streams; try again", kMaxStreams);
}

MHD_Response* Streams::open(MHD_Connection* connection, Stream stream) {
  constexpr std::size_t kBlock = 32 << 10;
  const auto read = [](void* reader, std::uint64_t /*position*/, char* target, std::size_t room) {
    try {
      return static_cast<Reader*>(reader)->read(target, room);
    } catch (const std::exception&) {
      return MHD_CONTENT_READER_END_WITH_ERROR;  // The client sees that the body is cut off.
    }
  };
  return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, kBlock, read,
                                           new Reader(*this, connection, std::move(stream)),
                                           [](void* reader) { delete static_cast<Reader*>(reader); });
}

void Streams::wake() {
  std::unique_lock lock(mutex_);
  ++wakings_;
  const std::vector<MHD_Connection*> asleep = std::exchange(asleep_, {});
  lock.unlock();
  for (MHD_Connection* connection : asleep) MHD_resume_connection(connection);
}

void Streams::close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  lock.unlock();
  wake();
}

}  // namespace mien::server

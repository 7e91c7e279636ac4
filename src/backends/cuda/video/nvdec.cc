// NVDEC, through the driver's libnvcuvid. Its parser calls back from within `send`: for each sequence header,
// for each picture to decode, and for each to show. Showing lags a few pictures behind, which keeps the
// engine busy while an earlier picture is unpacked.

#include "backends/cuda/video/nvdec.h"

#if __has_include(<ffnvcodec/dynlink_nvcuvid.h>)
#include <cuda.h>
// This needs the types above.
#include <ffnvcodec/dynlink_nvcuvid.h>
#endif

#include <deque>
#include <functional>
#include <set>

#include "backends/cuda/queue.h"
#include "backends/cuda/video/surface_kernels.h"
#include "base/library.h"

namespace mien::cuda {

#ifdef NVDECAPI_MAJOR_VERSION

namespace {

struct Nvcuvid {
  Library library{"libnvcuvid.so.1", "It comes with the NVIDIA driver"};
  tcuvidCreateVideoParser* create_parser =
      library.function<tcuvidCreateVideoParser>("cuvidCreateVideoParser");
  tcuvidParseVideoData* parse = library.function<tcuvidParseVideoData>("cuvidParseVideoData");
  tcuvidDestroyVideoParser* destroy_parser =
      library.function<tcuvidDestroyVideoParser>("cuvidDestroyVideoParser");
  tcuvidGetDecoderCaps* get_caps = library.function<tcuvidGetDecoderCaps>("cuvidGetDecoderCaps");
  tcuvidCreateDecoder* create_decoder = library.function<tcuvidCreateDecoder>("cuvidCreateDecoder");
  tcuvidDestroyDecoder* destroy_decoder = library.function<tcuvidDestroyDecoder>("cuvidDestroyDecoder");
  tcuvidDecodePicture* decode = library.function<tcuvidDecodePicture>("cuvidDecodePicture");
  tcuvidGetDecodeStatus* get_status = library.function<tcuvidGetDecodeStatus>("cuvidGetDecodeStatus");
  tcuvidMapVideoFrame64* map = library.function<tcuvidMapVideoFrame64>("cuvidMapVideoFrame64");
  tcuvidUnmapVideoFrame64* unmap = library.function<tcuvidUnmapVideoFrame64>("cuvidUnmapVideoFrame64");
};

void check_nvdec(CUresult status) {
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw compute::OutOfMemory("the GPU is out of memory");
  if (status != CUDA_SUCCESS) fail(kResource, "NVDEC failed with status {}", static_cast<int>(status));
}

/// What may not change within a stream.
auto layout_of(const CUVIDEOFORMAT& format) {
  const auto& area = format.display_area;
  const auto& signal = format.video_signal_description;
  return std::tuple(format.coded_width, format.coded_height, area.left, area.top, area.right, area.bottom,
                    format.chroma_format, format.bit_depth_luma_minus8, format.bit_depth_chroma_minus8,
                    format.progressive_sequence, signal.video_full_range_flag, signal.matrix_coefficients);
}

class Nvdec final : public compute::VideoDecoder {
 public:
  Nvdec(compute::Queue& queue, const CodedVideo& video) : queue_(queue), video_(video) {
    CUVIDPARSERPARAMS parser{};
    parser.CodecType = video.codec == VideoCodec::kH264 ? cudaVideoCodec_H264 : cudaVideoCodec_HEVC;
    parser.ulMaxNumDecodeSurfaces = 1;  // Until a sequence header tells.
    parser.ulMaxDisplayDelay = kDisplayDelay;
    parser.pUserData = this;
    parser.pfnSequenceCallback = call_back<&Nvdec::begin_sequence>;
    parser.pfnDecodePicture = call_back<&Nvdec::decode>;
    parser.pfnDisplayPicture = call_back<&Nvdec::show>;
    stream_of(queue_);
    check_nvdec(api_.create_parser(&parser_, &parser));
  }

  ~Nvdec() override {
    try {
      stream_of(queue_);
      // The engine may still be writing these, and their memory is about to serve other work.
      for (const int surface : unshown_)
        with_surface(surface, [](const std::uint8_t* /*luma*/, unsigned /*pitch*/) {});
    } catch (const Error&) {  // There is nothing to wait for then.
    }
    api_.destroy_parser(parser_);
    if (decoder_ != nullptr) api_.destroy_decoder(decoder_);
  }
  Nvdec(const Nvdec&) = delete;
  Nvdec& operator=(const Nvdec&) = delete;

  void send(const Packet& packet) override {
    undecoded_ = packet.stamp;
    parse({CUVID_PKT_ENDOFPICTURE, packet.bytes.size(), packet.bytes.data()});
    if (undecoded_) fail("a packet holds no picture that can be decoded");
  }

  void flush() override { parse({CUVID_PKT_ENDOFSTREAM}); }

  std::optional<std::int64_t> receive(compute::Scratch& room) override {
    if (ready_.empty()) return std::nullopt;
    const std::int64_t stamp = ready_.front().stamp;
    spare_.push_back(std::exchange(room, std::move(ready_.front().room)));
    ready_.pop_front();
    return stamp;
  }

 private:
  static constexpr int kDisplayDelay = 4;

  struct ReadyFrame {
    std::int64_t stamp;
    compute::Scratch room;
  };

  /// No exception may pass through the parser.
  template <auto kMethod, typename Argument>
  static int call_back(void* self, Argument* argument) {
    Nvdec& decoder = *static_cast<Nvdec*>(self);
    try {
      if (!decoder.error_) return (decoder.*kMethod)(*argument);
    } catch (...) {
      decoder.error_ = std::current_exception();
    }
    return 0;
  }

  void parse(CUVIDSOURCEDATAPACKET packet) {
    stream_of(queue_);  // The library works in the thread's current context.
    const CUresult status = api_.parse(parser_, &packet);
    if (error_) std::rethrow_exception(error_);
    check_nvdec(status);
  }

  /// Returns the number of surfaces that the parser may use.
  int begin_sequence(const CUVIDEOFORMAT& format) {
    if (decoder_ == nullptr) {
      check_format(format);
      create_decoder(format);
    }
    if (layout_of(format) != layout_of(format_) || format.min_num_decode_surfaces > stamps_.size())
      fail("its size or format changes");
    return static_cast<int>(stamps_.size());
  }

  void check_format(const CUVIDEOFORMAT& format) const {
    const auto& area = format.display_area;
    if (format.progressive_sequence == 0) fail("it is interlaced");
    if (area.left != 0 || area.top != 0 || Size{area.right, area.bottom} != video_.coded_size() ||
        area.right % 2 != 0 || area.bottom % 2 != 0)
      fail("it is shown cropped or at another size");
    if (format.chroma_format != cudaVideoChromaFormat_420 ||
        format.bit_depth_luma_minus8 + 8 != video_.format.depth ||
        format.bit_depth_chroma_minus8 + 8 != video_.format.depth)
      fail("its pixels are not as its container says");
    CUVIDDECODECAPS caps = {format.codec, format.chroma_format, format.bit_depth_luma_minus8};
    check_nvdec(api_.get_caps(&caps));
    const char* codec = video_.codec == VideoCodec::kH264 ? "H.264" : "HEVC";
    if (caps.bIsSupported == 0) fail("this GPU does not decode {} with {} bits", codec, video_.format.depth);
    constexpr unsigned kMacroblockPixels = 256;
    if (format.coded_width < caps.nMinWidth || format.coded_width > caps.nMaxWidth ||
        format.coded_height < caps.nMinHeight || format.coded_height > caps.nMaxHeight ||
        format.coded_width * format.coded_height / kMacroblockPixels > caps.nMaxMBCount)
      fail("this GPU does not decode {} at {}x{}", codec, area.right, area.bottom);
  }

  void create_decoder(const CUVIDEOFORMAT& format) {
    format_ = format;
    stamps_.resize(format.min_num_decode_surfaces + kDisplayDelay);
    CUVIDDECODECREATEINFO decoder{};
    // The surface has the coded size, so nothing is scaled. Unpacking crops it.
    decoder.ulWidth = decoder.ulMaxWidth = decoder.ulTargetWidth = format.coded_width;
    decoder.ulHeight = decoder.ulMaxHeight = decoder.ulTargetHeight = format.coded_height;
    decoder.display_area = {0, 0, static_cast<short>(format.coded_width),
                            static_cast<short>(format.coded_height)};
    decoder.ulNumDecodeSurfaces = stamps_.size();
    decoder.ulNumOutputSurfaces = 1;
    decoder.CodecType = format.codec;
    decoder.ChromaFormat = format.chroma_format;
    decoder.bitDepthMinus8 = format.bit_depth_luma_minus8;
    decoder.OutputFormat =
        video_.format.depth > 8 ? cudaVideoSurfaceFormat_P016 : cudaVideoSurfaceFormat_NV12;
    decoder.DeinterlaceMode = cudaVideoDeinterlaceMode_Weave;
    decoder.ulCreationFlags = cudaVideoCreate_PreferCUVID;
    check_nvdec(api_.create_decoder(&decoder_, &decoder));
  }

  int decode(CUVIDPICPARAMS& picture) {
    if (!undecoded_ || decoder_ == nullptr) fail("a packet holds several pictures");
    stamps_.at(picture.CurrPicIdx) = *std::exchange(undecoded_, std::nullopt);
    check_nvdec(api_.decode(decoder_, &picture));
    unshown_.insert(picture.CurrPicIdx);
    return 1;
  }

  int show(const CUVIDPARSERDISPINFO& picture) {
    compute::Scratch room;
    if (!spare_.empty()) {
      room = std::move(spare_.back());
      spare_.pop_back();
    }
    const FrameFormat& format = video_.format;
    const compute::Address planes = room.reserve(
        queue_, compute::offset_of_8bit_planes(format) + format.plane_start(FrameFormat::kPlanes));
    unpack(picture.picture_index, planes);
    unshown_.erase(picture.picture_index);
    CUVIDGETDECODESTATUS status{};
    check_nvdec(api_.get_status(decoder_, picture.picture_index, &status));
    if (status.decodeStatus == cuvidDecodeStatus_Error ||
        status.decodeStatus == cuvidDecodeStatus_Error_Concealed)
      fail("a picture is damaged");
    ready_.push_back({stamps_.at(picture.picture_index), std::move(room)});
    return 1;
  }

  void unpack(int surface, compute::Address planes) {
    with_surface(surface, [&](const std::uint8_t* luma, unsigned pitch) {
      const Size squares = video_.format.plane_size(1);
      surface_unpacking_kernel()(
          blocks_for(std::int64_t{squares.width} * squares.height),
          {luma, luma + std::size_t{pitch} * format_.coded_height, pitch, video_, planes.as<std::uint8_t>()})
          .launch(stream_of(queue_));
    });
  }

  /// Waits until a picture is decoded, and then for the work that `use` queues on it.
  void with_surface(int surface, const std::function<void(const std::uint8_t*, unsigned)>& use) {
    CUVIDPROCPARAMS processing{};
    processing.progressive_frame = 1;
    processing.output_stream = stream_of(queue_);
    unsigned long long address = 0;
    unsigned pitch = 0;
    check_nvdec(api_.map(decoder_, surface, &address, &pitch, &processing));
    const std::shared_ptr<void> mapping(nullptr, [&](void* /*none*/) { api_.unmap(decoder_, address); });
    use(reinterpret_cast<const std::uint8_t*>(address), pitch);
    queue_.finish();
  }

  Nvcuvid api_;
  compute::Queue& queue_;
  CodedVideo video_;
  CUvideoparser parser_ = nullptr;
  CUvideodecoder decoder_ = nullptr;
  CUVIDEOFORMAT format_{};
  std::optional<std::int64_t> undecoded_;  // The stamp of the packet that is being parsed.
  std::vector<std::int64_t> stamps_;       // Of the picture in each surface.
  std::set<int> unshown_;                  // The surfaces whose pictures have not been waited for.
  std::deque<ReadyFrame> ready_;
  std::vector<compute::Scratch> spare_;
  std::exception_ptr error_;
};

}  // namespace

std::string why_no_nvdec() {
  try {
    const Nvcuvid api;
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

std::unique_ptr<compute::VideoDecoder> open_nvdec(compute::Queue& queue, const CodedVideo& video) {
  return std::make_unique<Nvdec>(queue, video);
}

#else

std::string why_no_nvdec() { return "this build lacked NVDEC's headers"; }

std::unique_ptr<compute::VideoDecoder> open_nvdec(compute::Queue& /*queue*/, const CodedVideo& /*video*/) {
  fail(kResource, "{}", why_no_nvdec());
}

#endif

}  // namespace mien::cuda

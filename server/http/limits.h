#pragma once

// docs/serving.md lists these.

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace mien::server {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;

inline constexpr std::size_t kMaxBodyBytes = 64 * kMiB;
inline constexpr std::size_t kMaxBytesOfAllBodies = 256 * kMiB;
/// Bodies that come without the key in a header have a budget of their own, so they cannot crowd out the
/// rest.
inline constexpr std::size_t kMaxBytesOfUncheckedBodies = 128 * kMiB;
inline constexpr std::size_t kMaxFormParts = 256;
inline constexpr std::size_t kMaxJsonValues = 1'000'000;
inline constexpr std::int64_t kMaxUploadedPixels = 120'000'000;

inline constexpr std::size_t kMaxConnections = 900;      // The usual limit on open files is 1,024.
inline constexpr std::size_t kMaxWaitingRequests = 256;  // In each lane.
inline constexpr std::size_t kMaxStreams = 64;

inline constexpr std::chrono::seconds kMaxIdleTime{30};
/// From a connection's start, or its last response, to the end of a request's body.
inline constexpr std::chrono::seconds kMaxTimeToSendARequest{120};

}  // namespace mien::server

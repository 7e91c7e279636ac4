#pragma once

#include <string>

#include "base/process.h"

namespace mien::server {

/// A socket that accepts connections.
struct Listener {
  UniqueFd socket;
  std::string host;     ///< As it was given.
  std::string address;  ///< For a browser on this machine, as in http://127.0.0.1:8000.
  bool is_on_loopback = false;
};

/// `place` is HOST:PORT, [HOST]:PORT, or a port on loopback. Port 0 takes any that is free.
Listener listen_on(const std::string& place);

}  // namespace mien::server

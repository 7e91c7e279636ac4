#pragma once

#include <microhttpd.h>

#include "http/streams.h"

namespace mien::server {

/// Hands a response to libmicrohttpd, with the headers that every response has. Returns its status, which a
/// request for a range of a file changes, or 0 if it cannot be sent.
int send_response(MHD_Connection* connection, const Request& request, Response response, Streams& streams);

/// Writes a short response straight to the socket, and ends the socket's output. libmicrohttpd sends
/// none in the middle of an upload.
void send_at_once(int socket, const Response& response);

}  // namespace mien::server

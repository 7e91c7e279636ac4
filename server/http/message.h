#pragma once

// Requests and responses, apart from the library that carries them.

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/process.h"
#include "http/form.h"
#include "mien/picture.h"
#include "output/value.h"

namespace mien::server {

using cli::Members;
using cli::Value;
using Fields = std::vector<std::pair<std::string, std::string>>;

/// The last value of this name, or null.
const std::string* find_field(const Fields& fields, std::string_view name);

struct Request {
  std::string method;
  std::vector<std::string> path;  ///< Its decoded segments.
  Fields path_values;             ///< By the names in the route's pattern.
  Fields query;
  Fields headers;  ///< Their names are in lower case.
  std::vector<Part> parts;
  std::vector<std::uint8_t> body;  ///< Empty for a form, unless the route keeps it.

  /// Empty if there is none.
  std::string header(std::string_view name) const;
  /// Content-Type, in lower case and without its parameters.
  std::string media_type() const;
  bool is_form() const;
  /// The first of this name, or null.
  Part* part(std::string_view name);
  std::optional<std::string> form_text(std::string_view name);
};

/// Takes over the bytes, and applies the server's limit on pixels.
Picture uploaded_picture(std::vector<std::uint8_t> bytes, std::string name);
/// The same, named after the part's file or else the part.
Picture uploaded_picture(Part& part);

/// Gives a body piece by piece, and nothing at its end. After an empty piece it is asked again only on
/// `HttpServer::wake_streams`. It runs on a thread that serves many connections, so it must not wait.
using Stream = std::function<std::optional<std::string>()>;

struct Response {
  int status = 200;
  std::string type;
  std::string body;
  Fields headers;
  // Either of these takes the place of `body`.
  UniqueFd file;  ///< A regular file, of which the request may ask for a range.
  Stream stream;
};

Response json_response(const Value& value, int status = 200);
inline Response json_response(const Members& members, int status = 200) {
  return json_response(Value::object(members), status);
}
/// Its type is told by its first bytes.
Response picture_response(std::span<const std::uint8_t> jpeg_or_png);
inline Value count_value(std::size_t count) { return Value::integer(static_cast<std::int64_t>(count)); }

/// Ends a request with this status. Any mien::Error does too, with the status for its kind.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

template <typename... Args>
[[noreturn]] void refuse(int status, fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(status, fmt::format(format, std::forward<Args>(args)...));
}

/// Call it in a handler of exceptions.
Refusal current_refusal();

}  // namespace mien::server

#pragma once

#include <deque>

#include "http/message.h"

namespace mien::server {

/// Which threads run a route. Work in one lane never waits for that in another.
enum class Lane {
  kAtOnce,    ///< The thread that reads the request. For answers that are at hand.
  kGallery,   ///< Reading and changing the gallery.
  kPictures,  ///< Networks, on an uploaded picture.
  kFiles,     ///< Whatever waits for the photos' disk, or for another program.
};

/// How a route treats a request's body.
enum class Body {
  kForm,          ///< A form is split into parts, and any other body is kept whole.
  kFormAndBytes,  ///< A form is also kept whole.
  kBytes,         ///< Only a multipart form is split. curl gives any body the type of a URL-encoded form.
};

/// {"error": MESSAGE}
Response plain_error(const Request& request, const Refusal& refusal);

struct Route {
  std::string method;
  std::string pattern;  ///< Such as /faces/{face}/crop.
  Lane lane = Lane::kGallery;
  std::function<Response(Request&)> handle;
  /// Words every failure, from a missing key on.
  std::function<Response(const Request&, const Refusal&)> on_error = plain_error;
  bool needs_key = true;
  std::string key_field;  ///< A form field or a part of the path that may hold the key, in place of a header.
  Body body = Body::kForm;
};

class Routes {
 public:
  /// An earlier route wins over a later one that also matches.
  void add(Route route);

  /// Sets the request's `path_values`. HEAD finds the route for GET. Null if there is none.
  const Route* find(Request& request) const;
  /// The methods that the request's path has, as in "GET, POST".
  std::string methods_for(const Request& request) const;

 private:
  struct Entry {
    Route route;
    std::vector<std::string> segments;
  };

  std::deque<Entry> entries_;
};

/// The parts between the slashes, without empty ones.
std::vector<std::string> split_path(std::string_view path);

}  // namespace mien::server

#pragma once

// Our own API, which static/mien/v1/openapi.json describes.

#include "http/http_server.h"
#include "http/openapi.h"
#include "service/service.h"

namespace mien::server {

/// One request to it.
struct Call {
  Request& request;
  const Json& arguments;
  Service& service;
  Handles& handles;

  template <typename Type>
  Type get(const char* name) const {
    return arguments.at(name).get<Type>();
  }
  template <typename Type>
  std::optional<Type> get_if_given(const char* name) const {
    return arguments.contains(name) ? std::optional(get<Type>(name)) : std::nullopt;
  }
  /// Empty if it is not given.
  std::string text(const char* name) const { return arguments.value(name, ""); }
  std::vector<std::string> texts(const char* name) const {
    return arguments.value(name, std::vector<std::string>());
  }
  std::int64_t id(const char* name) const { return get<std::int64_t>(name); }

  /// The body, or its part `image`.
  Picture picture() const;
  /// From with, without, since, until and under.
  FaceQuery question() const;
};

struct Handler {
  const char* operation;
  Lane lane;
  Response (*run)(const Call& call);
};

// Each is in the file of its name.
std::span<const Handler> picture_handlers();
std::span<const Handler> people_handlers();
std::span<const Handler> photo_handlers();
std::span<const Handler> media_handlers();
std::span<const Handler> correction_handlers();

/// With `portrait`, if one is given.
Value someone_value(const Someone& someone, std::optional<std::int64_t> portrait = {});

void add_own_api(Routes& routes, Service& service, HttpServer& server, const Access& access);

}  // namespace mien::server

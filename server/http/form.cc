#include "http/form.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "http/limits.h"

namespace mien::server {
namespace {

constexpr std::string_view kLineEnd = "\r\n";

/// Removes the text up to and with the first `end`, or all of it, and returns what came before `end`.
std::string_view take_until(std::string_view& text, std::string_view end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + end.size(), text.size()));
  return taken;
}

/// A parameter of a header's value, as in `form-data; name="image"`.
std::optional<std::string> parameter_of(std::string_view value, std::string_view wanted) {
  take_until(value, ";");
  while (!value.empty()) {
    const std::string name = lower_case(std::string(trimmed(take_until(value, "="))));
    value = trimmed(value);
    std::string_view text;
    if (value.starts_with('"')) {
      value.remove_prefix(1);
      text = take_until(value, "\"");
      take_until(value, ";");
    } else {
      text = trimmed(take_until(value, ";"));
    }
    if (name == wanted) return std::string(text);
  }
  return std::nullopt;
}

void add_part(std::vector<Part>& parts, Part part, std::string_view content) {
  if (parts.size() == kMaxFormParts)
    fail(Error::Kind::kTooLarge, "the form has more than the limit of {} parts", kMaxFormParts);
  part.bytes.assign(content.begin(), content.end());
  parts.push_back(std::move(part));
}

/// Removes a part's headers, and the empty line after them.
Part take_part_headers(std::string_view& text) {
  constexpr std::size_t kMaxBytes = 16 << 10;
  const std::size_t size = text.size();
  Part part;
  for (std::string_view line; !(line = take_until(text, kLineEnd)).empty();) {
    if (size - text.size() > kMaxBytes)
      fail("a part of the form has more than {} KiB of headers", kMaxBytes >> 10);
    if (lower_case(std::string(take_until(line, ":"))) == "content-disposition")
      part = {parameter_of(line, "name").value_or(""), parameter_of(line, "filename")};
  }
  return part;
}

std::string url_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i] == '+' ? ' ' : text[i];
    if (text[i] == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2)
        fail("the form has a % that two hexadecimal digits do not follow");
      i += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

}  // namespace

std::vector<Part> parse_multipart_form(std::string_view content_type, std::string_view body) {
  constexpr std::size_t kLongestBoundary = 200;
  const std::string boundary = parameter_of(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > kLongestBoundary)
    fail("the form's Content-Type has no usable boundary");
  const std::string delimiter = "\r\n--" + boundary;
  take_until(body, std::string_view(delimiter).substr(kLineEnd.size()));
  std::vector<Part> parts;
  while (!body.starts_with("--")) {
    if (body.empty()) fail("the form is cut off, or has another boundary than its Content-Type says");
    std::string_view text = take_until(body, delimiter);
    take_until(text, kLineEnd);  // The rest of the boundary's line.
    Part part = take_part_headers(text);
    add_part(parts, std::move(part), text);
  }
  return parts;
}

std::vector<Part> parse_url_encoded_form(std::string_view body) {
  std::vector<Part> parts;
  while (!body.empty()) {
    std::string_view field = take_until(body, "&");
    Part part = {url_decoded(take_until(field, "="))};
    add_part(parts, std::move(part), url_decoded(field));
  }
  return parts;
}

}  // namespace mien::server

// The server's reader of forms.

#include "base/text.h"
#include "fuzz/targets.h"
#include "http/form.h"

namespace mien::fuzz {

/// The first line is the Content-Type, and is empty for a URL-encoded form.
void form(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  const std::string_view type = text.substr(0, text.find('\n'));
  const std::string_view body = text.substr(text.find('\n') + 1);
  std::size_t size = 0;
  for (const server::Part& part :
       type.empty() ? server::parse_url_encoded_form(body) : server::parse_multipart_form(type, body))
    size += part.name.size() + part.bytes.size();
  require(size <= body.size(), "the parts are no larger than the form");
}

}  // namespace mien::fuzz

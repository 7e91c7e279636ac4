#pragma once

#include <string>
#include <string_view>

namespace mien {

/// An address as messages show it: with *** for the password in user:password@host, and for the values of
/// parameters such as password=, token= and key=. Any other name stays as it is.
std::string hide_password(std::string_view address);

/// The same for every address in another program's message, which may quote `address` whole.
std::string hide_passwords_in(std::string message, std::string_view address);

}  // namespace mien

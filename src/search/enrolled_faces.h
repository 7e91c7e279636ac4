#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace mien::search {

using Id = std::int64_t;  ///< Of a face, a person or a group; 0 for none.

struct NamedPerson {
  Id id = 0;
  std::string name;
};

/// A person's entry in an address book.
struct Contact {
  std::string uid;
  std::string email;

  bool empty() const { return uid.empty() && email.empty(); }
};

/// A snapshot of a gallery's named faces.
struct EnrolledFaces {
  std::vector<NamedPerson> people;  ///< Those with at least one face, by id.
  int dimensions = 0;
  std::vector<float> embeddings;   ///< [faces][dimensions]
  std::vector<int> owners;         ///< [faces]: an index into `people`.
  std::map<Id, Contact> contacts;  ///< By person.
};

}  // namespace mien::search

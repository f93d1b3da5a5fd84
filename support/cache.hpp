// The disk cache. It can never change a result: whatever goes wrong with it, the work is simply done again.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace shim::cache {

// Whether there is a folder to use, for a caller to whom making an entry is dear.
bool can_store();

// A digest of everything that an entry depends on. The first part says what kind of entry it is.
std::string key_of(std::initializer_list<std::string_view> parts);

// Nothing if there is no such entry, or it is damaged.
std::optional<std::string> find(const std::string& key);

void store(const std::string& key, std::string_view bytes);

template <class Make>
std::string find_or_make(const std::string& key, const Make& make) {
  if (auto found = find(key)) return std::move(*found);
  std::string made = make();
  store(key, made);
  return made;
}

}  // namespace shim::cache

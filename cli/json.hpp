// JSON put together as text, since a buffer's values are too many to hold as a tree.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpushim::cli::json {

using Members = std::vector<std::pair<std::string, std::string>>;  // each a key, and a value that is JSON already

// Bytes that are not UTF-8 become U+FFFD.
std::string text(std::string_view value);
std::string boolean(bool value);
std::string array(const std::vector<std::string>& items);
std::string object(const Members& members);

}  // namespace gpushim::cli::json

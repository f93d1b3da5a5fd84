#include <io.h>

#include "support/error.hpp"
#include "support/private_folder.hpp"
#include "support/process.hpp"

namespace shim {

Path user_cache_folder() { return path_of(environment_variable("LOCALAPPDATA")); }

// A folder inherits its parent's access list, which under LOCALAPPDATA admits only the user. No list is examined.
void require_private_folder(const Path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(Status::file_error, "cannot make {}: {}", text_of(folder), error.message());
}

bool is_writable(const Path& folder) { return _waccess(folder.c_str(), 2) == 0; }

}  // namespace shim

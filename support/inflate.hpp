// Decompresses the zlib format, in which the build stores the large embedded texts.
#pragma once

#include <string>
#include <string_view>

namespace shim {

// Takes a zlib stream (RFC 1950) of DEFLATE blocks (RFC 1951). Linking zlib itself would add a run-time dependency.
// This is for the library's own data: it does not check the stream's checksum, or limit the size of the result.
std::string inflate(std::string_view stream);

}  // namespace shim

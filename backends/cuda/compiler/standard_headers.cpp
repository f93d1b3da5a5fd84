#include "backends/cuda/compiler/standard_headers.hpp"

#include <algorithm>

#include "embedded/kDeviceHeaders.hpp"
#include "support/text.hpp"

namespace shim::cuda {
namespace {

using Headers = std::map<std::string, std::string>;

// What these declare is built into NVRTC, or is of use only to host code. <cuda.h> is the driver API. The last
// line is for CUB before CUDA 12.5, which includes those.
constexpr std::string_view kEmptyHeaders =
    "assert.h cassert stdarg.h cstdarg stdbool.h time.h ctime initializer_list new cuda.h cuda_profiler_api.h "
    "device_functions.h "
    "iostream memory ostream stdexcept vector";

// A C header, such as stdint.h, is also there as cstdint. A C++ header has no extension, but its file here has one.
void add_file(Headers& headers, std::string_view file, std::string_view text) {
  const std::string stem(file.substr(0, file.find('.')));
  std::string name = file.ends_with(".h") ? std::string(file) : stem;
  if (stem == "cub") name = "cub/cub.cuh";
  if (stem == "cufft") name = "cufft.h";
  if (file.ends_with(".h")) headers['c' + stem] = format("#include <{}>\n", name);
  headers[name] = line_directive(name) + std::string(text);
}

Headers make_headers() {
  Headers headers;
  constexpr std::string_view kMarker = "//// ";  // it starts the line with a file's name
  for (std::string_view rest = kDeviceHeaders; !rest.empty();) {
    const size_t name_end = rest.find('\n');
    const size_t file_end = std::min(rest.find(kMarker, name_end), rest.size());
    add_file(headers, rest.substr(kMarker.size(), name_end - kMarker.size()),
             rest.substr(name_end + 1, file_end - name_end - 1));
    rest.remove_prefix(file_end);
  }
  for (const std::string_view name : split(kEmptyHeaders, ' ')) headers.emplace(name, "");
  return headers;
}

}  // namespace

const Headers& standard_headers() {
  static const auto& headers = *new Headers(make_headers());
  return headers;
}

bool mentions_standard_header(const Source& source) {
  const auto is_in = [](const std::string& text) {
    return std::any_of(standard_headers().begin(), standard_headers().end(), [&](const auto& header) {
      return contains(text, '<' + header.first + '>') || contains(text, '"' + header.first + '"');
    });
  };
  const auto is_in_header = [&](const Source::Header& header) { return is_in(header.text); };
  return is_in(source.text) || std::any_of(source.headers.begin(), source.headers.end(), is_in_header);
}

void write_standard_headers(const TempDir& temp_dir, bool lacks_runtime) {
  for (const auto& [name, text] : standard_headers()) temp_dir.put(path_of(name), text);
  if (!lacks_runtime) return;
  for (const char* name : {"cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h"})
    temp_dir.put(name, "");
}

}  // namespace shim::cuda

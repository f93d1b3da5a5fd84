#include "backends/cuda/compiler/standard_headers.hpp"

#include <algorithm>

#include "embedded/kDeviceHeaders.hpp"
#include "support/text.hpp"

namespace shim::cuda {
namespace {

using Headers = std::map<std::string, std::string>;

// What these declare is built into NVRTC, or is of use only to host code. The last line is for CUB before CUDA 12.5,
// which includes those.
constexpr std::string_view kEmptyHeaders =
    "assert.h cassert stdarg.h cstdarg stdbool.h time.h ctime initializer_list new cuda_profiler_api.h "
    "device_functions.h "
    "iostream memory ostream stdexcept vector";

// The first line of each file in include/ has the name under which it is included, and then that of its C++ form.
Headers make_headers() {
  Headers headers;
  for (const CompressedSection& file : kDeviceHeaders) {
    const std::vector<std::string_view> names = split(file.name, ' ');
    headers.emplace(names.front(), line_directive(names.front()) + inflate(file.stream));
    if (names.size() > 1) headers.emplace(names.back(), format("#include <{}>\n", names.front()));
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
    if (contains(text, "<cuda.h>")) return true;  // it includes <stdlib.h>
    return std::any_of(standard_headers().begin(), standard_headers().end(), [&](const auto& header) {
      return contains(text, '<' + header.first + '>') || contains(text, '"' + header.first + '"');
    });
  };
  const auto is_in_header = [&](const Source::Header& header) { return is_in(header.text); };
  return is_in(source.text) || std::any_of(source.headers.begin(), source.headers.end(), is_in_header);
}

void write_standard_headers(const TempDir& temp_dir, const ToolkitHeaders& toolkit) {
  for (const auto& [name, text] : standard_headers()) temp_dir.put(path_of(name), text);
  constexpr std::string_view kVersion = "(__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)";
  if (!toolkit.has("cuda.h")) temp_dir.put("cuda.h", format("#define CUDA_VERSION {}\n", kVersion));
  if (toolkit.has("cuda_runtime.h") && toolkit.has("crt/host_defines.h")) return;
  temp_dir.put("cuda_runtime_api.h", format("#ifndef CUDART_VERSION\n#define CUDART_VERSION {}\n#endif\n", kVersion));
  temp_dir.put("cuda_runtime.h", "#include <cuda_runtime_api.h>\n");
  temp_dir.put("device_launch_parameters.h", "");
}

}  // namespace shim::cuda

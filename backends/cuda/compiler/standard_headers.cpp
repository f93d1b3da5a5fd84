#include "backends/cuda/compiler/standard_headers.hpp"

#include "embedded/kDeviceHeaders.hpp"
#include "support/text.hpp"

namespace shim::cuda {
namespace {

// Each of these includes libcu++'s header of the same name, and makes what that declares visible in std.
constexpr std::string_view kForwardedHeaders =
    "array atomic bit bitset complex concepts functional iterator limits numbers numeric optional ratio span tuple "
    "type_traits utility variant";

// What these declare is built into NVRTC, or is of use only to host code. <cuda.h> is the driver API.
constexpr std::string_view kEmptyHeaders =
    "assert.h cassert stdarg.h cstdarg stdbool.h time.h ctime initializer_list new "
    "cuda.h cuda_profiler_api.h device_functions.h "
    "chrono exception fstream iomanip iostream map memory mutex random sstream stdexcept string thread unordered_map "
    "vector errno.h sys/time.h unistd.h";

// The names under which a file of include/ is included.
std::vector<std::string> names_of(std::string_view file) {
  if (file == "algorithm.h") return {"algorithm"};
  if (file == "cub.h") return {"cub/cub.cuh"};
  return {std::string(file), format("c{}", file.substr(0, file.find('.')))};
}

std::vector<Source::Header> make_headers() {
  std::vector<Source::Header> headers;
  const auto add = [&](std::string_view name, std::string text) {
    headers.push_back({std::string(name), std::move(text), std::string(name)});
  };

  // The line `//// NAME` comes before each file.
  constexpr std::string_view kMarker = "//// ";
  for (std::string_view rest = kDeviceHeaders; !rest.empty();) {
    const size_t name_end = rest.find('\n');
    const size_t file_end = std::min(rest.find(kMarker, name_end), rest.size());
    const std::vector<std::string> names = names_of(rest.substr(kMarker.size(), name_end - kMarker.size()));
    add(names.front(), std::string(rest.substr(name_end + 1, file_end - name_end - 1)));
    if (names.size() > 1) add(names.back(), format("#include <{}>\n", names.front()));
    rest.remove_prefix(file_end);
  }
  for (const std::string_view name : split(kForwardedHeaders, ' ')) {
    add(name, format("#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n", name));
  }
  for (const std::string_view name : split(kEmptyHeaders, ' ')) add(name, "\n");
  return headers;
}

}  // namespace

const std::vector<Source::Header>& standard_headers() {
  static const auto& headers = *new std::vector<Source::Header>(make_headers());
  return headers;
}

}  // namespace shim::cuda

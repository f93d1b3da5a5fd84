// NVIDIA's headers lie in one of these places, where LIB is the folder of NVRTC or of another CUDA library:
//
//   the toolkit, conda, pip from CUDA 13   LIB/../include, which from CUDA 13 has CCCL in its folder cccl
//   Debian, and Windows from CUDA 13       LIB/../../include
//   conda on Windows                       LIB/../include, with CCCL in its folder targets/x64
//   conda's own lib folder                 LIB/../targets/PLATFORM/include
//   pip before CUDA 13                     LIB/../../PACKAGE/include, for each of three packages
#include "backends/cuda/compiler/toolkit_headers.hpp"

#include <algorithm>
#include <array>

#include "kernels/source/tokenizer.hpp"
#include "loader/search.hpp"
#include "support/error.hpp"

namespace shim::cuda {
namespace {

// One of NVIDIA's packages of headers.
struct Package {
  const char* marker;         // a header by which it is recognised
  std::string_view prefixes;  // of the names of its headers
  const char* pip;            // before CUDA 13, `pip_before_13` and a suffix such as -cu12
  const char* pip_before_13;
  const char* conda;
};

constexpr std::array kPackages{
    Package{"cuda/std/type_traits", "cuda/ cub/ thrust/ nv/", "nvidia-cuda-cccl", "nvidia-cuda-cccl", "cuda-cccl"},
    Package{"crt/host_defines.h", "crt/", "nvidia-cuda-crt", "nvidia-cuda-nvcc", "cuda-crt"},
    Package{"curand_kernel.h", "curand", "nvidia-curand", "nvidia-curand", "libcurand-dev"},
    Package{"cuda_fp16.h",
            "cuda_fp cuda_bf16 cuda_pipeline cuda_awbarrier cooperative_groups mma.h cuComplex.h math_constants.h "
            "vector_types.h vector_functions.h builtin_types.h",
            "nvidia-cuda-runtime", "nvidia-cuda-runtime", "cuda-cudart-dev"}};

// The include folders of one installation.
struct Installation {
  std::vector<Path> folders;
  int version = 0;  // 1000 * major + 10 * minor, or 0 if it is unknown
};

int runtime_version_in(const Path& folder) {
  const Path header = folder / "cuda_runtime_api.h";
  if (!is_file(header)) return 0;
  const std::string text = read_file(header, uint64_t{16} << 20);
  Tokenizer tokens(text, Tokenizer::Language::c);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == "define" && tokens.next() == "CUDART_VERSION") return int(parse_unsigned(tokens.next()).value_or(0));
  }
  return 0;
}

Installation installation_around(const Path& library_folder) {
  const Path root = library_folder.parent_path();
  const Path above = root.parent_path();
  std::vector<Path> candidates{root / "include", root / "targets/x86_64-linux/include",
                               root / "targets/sbsa-linux/include"};
  if (above.filename() == "nvidia" && root.filename() != "cu13") {
    for (const char* package : {"cuda_runtime", "cuda_cccl", "cuda_nvcc", "curand"}) {
      candidates.push_back(above / package / "include");
    }
  } else if (root.filename() == "lib" || root.filename() == "bin") {
    candidates.push_back(above / "include");
  }

  Installation found;
  for (const Path& candidate : candidates) {
    for (const Path& folder : {candidate, candidate / "cccl", candidate / "targets/x64"}) {
      const auto is_here = [&](const Package& package) { return is_file(folder / package.marker); };
      if (std::none_of(kPackages.begin(), kPackages.end(), is_here)) continue;
      found.folders.push_back(real_path(folder));
      if (found.version == 0) found.version = runtime_version_in(folder);
    }
  }
  return found;
}

// Lower is better. A compiler reads older headers more surely than newer ones.
int distance(int version, int compiler_version) {
  return version <= compiler_version ? compiler_version - version : 1000 + version - compiler_version;
}

std::string pip_requirement(const Package& package, int version) {
  const int major = version / 1000;
  const std::string name = major >= 13 ? package.pip : format("{}-cu{}", package.pip_before_13, major);
  const bool has_cuda_version = name.starts_with("nvidia-cuda-");
  return has_cuda_version ? format("\"{}=={}.{}.*\"", name, major, version % 1000 / 10) : name;
}

}  // namespace

bool ToolkitHeaders::has(std::string_view header) const {
  return std::any_of(folders.begin(), folders.end(), [&](const Path& folder) { return is_file(folder / header); });
}

// Headers of another major version never suit. Those beside NVRTC may not state a version, if CCCL is there alone.
ToolkitHeaders find_toolkit_headers(const nvrtc::Compiler& nv) {
  std::vector<Installation> installations{installation_around(path_of(nv.folder))};
  if (installations.front().version == 0) installations.front().version = nv.version;
  for (const Path& library : loader::candidate_paths("library")) {
    installations.push_back(installation_around(library.parent_path().lexically_normal()));
  }
  std::erase_if(installations, [&](const Installation& one) { return one.version / 1000 != nv.version / 1000; });
  std::stable_sort(installations.begin(), installations.end(), [&](const Installation& a, const Installation& b) {
    return distance(a.version, nv.version) < distance(b.version, nv.version);
  });

  ToolkitHeaders headers;
  for (const Installation& installation : installations) {
    for (const Path& folder : installation.folders) {
      if (std::count(headers.folders.begin(), headers.folders.end(), folder) > 0) continue;
      headers.folders.push_back(folder);
      for (const Package& package : kPackages) {
        if (is_file(folder / package.marker)) headers.identity += file_identity(folder / package.marker) + '\n';
      }
    }
  }
  return headers;
}

std::string advice_on_missing_header(const nvrtc::Compiler& nv, std::string_view log) {
  constexpr std::string_view kBeforeName = "open source file \"";
  const size_t at = log.find(kBeforeName);
  if (at == log.npos) return {};
  std::string_view header = log.substr(at + kBeforeName.size());
  header = header.substr(0, header.find('"'));
  for (const Package& package : kPackages) {
    for (const std::string_view prefix : split(package.prefixes, ' ')) {
      if (!header.starts_with(prefix)) continue;
      return format(
          "\n{0} was not found for NVRTC {1}. Get it with `pip install {2}`, with `conda install {3} "
          "cuda-version={1}`, or from the CUDA toolkit {1}.",
          header, nv.report.version, pip_requirement(package, nv.version), package.conda);
    }
  }
  return {};
}

}  // namespace shim::cuda

#include <windows.h>

#include <algorithm>
#include <array>

#include "loader/locations.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace shim::loader::locations {
namespace {

using Name = std::array<wchar_t, 1024>;

template <class Visit>
void with_key(const wchar_t* name, Visit visit) {
  HKEY key = nullptr;
  if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, name, 0, KEY_READ, &key) != ERROR_SUCCESS) return;
  visit(key);
  RegCloseKey(key);
}

}  // namespace

std::vector<Path> cuda_names() { return {"nvcuda.dll"}; }

std::vector<Path> opencl_names() { return {"OpenCL.dll"}; }

std::vector<Path> nvrtc_names(int major) { return {sprint("nvrtc64_{}{}_0.dll", major, major == 11 ? 2 : 0)}; }

Path nvrtc_builtins_name(int major, int minor) { return sprint("nvrtc-builtins64_{}{}.dll", major, minor); }

Path cublas_name(int major) { return sprint("cublas64_{}.dll", major); }

Path cusolver_name(int major) { return sprint("cusolver64_{}.dll", std::max(major - 1, 11)); }

std::vector<Path> clblast_names() { return {"clblast.dll"}; }

std::vector<Path> blas_names() { return {"libopenblas.dll", "openblas.dll"}; }

std::vector<Path> places(const Path& name) {
  const Path toolkit = path_of(environment_variable("CUDA_PATH"));
  std::vector<Path> paths{toolkit / "bin" / "x64" / name, toolkit / "bin" / name};
  const std::string folders = environment_variable("PATH");
  for (const auto folder : split(folders, ';')) paths.push_back(path_of(folder) / name);
  std::erase_if(paths, [](const Path& path) { return !path.is_absolute(); });
  return paths;
}

Path icd_folder() { return {}; }

std::vector<Path> registered_vendors() {
  std::vector<Path> vendors;
  // Each display adapter's key may name its library.
  with_key(L"SYSTEM\\CurrentControlSet\\Control\\Class\\{4d36e968-e325-11ce-bfc1-08002be10318}", [&](HKEY key) {
    Name adapter{}, library{};
    for (DWORD index = 0; RegEnumKeyW(key, index, adapter.data(), DWORD(adapter.size())) == ERROR_SUCCESS; ++index) {
      DWORD size = sizeof library;
      if (RegGetValueW(key, adapter.data(), L"OpenCLDriverName", RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, nullptr,
                       library.data(), &size) == ERROR_SUCCESS) {
        vendors.emplace_back(library.data());
      }
    }
  });
  // Here each value's name is a library, which is switched on if the value is 0.
  with_key(L"SOFTWARE\\Khronos\\OpenCL\\Vendors", [&](HKEY key) {
    for (DWORD index = 0;; ++index) {
      Name library{};
      DWORD length = DWORD(library.size()), type = 0, value = 1, size = sizeof value;
      const LSTATUS status =
          RegEnumValueW(key, index, library.data(), &length, nullptr, &type, reinterpret_cast<BYTE*>(&value), &size);
      if (status != ERROR_SUCCESS && status != ERROR_MORE_DATA) break;
      if (status == ERROR_SUCCESS && type == REG_DWORD && value == 0) vendors.emplace_back(library.data());
    }
  });
  return vendors;
}

std::vector<Path> usual_vendors() { return {}; }

}  // namespace shim::loader::locations

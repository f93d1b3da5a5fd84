// A process can use only one copy of CUPTI. So the search prefers the copy that the program has, or would load later.
#include "loader/forward/cuda/cupti_search.hpp"

#include <algorithm>

#include "loader/forward/loaded_files.hpp"
#include "loader/search.hpp"
#include "support/os/process.hpp"
#include "support/text.hpp"

namespace shim::forward::cupti {
namespace {

bool is_cupti(const std::string& file) { return text_of(Path(file).filename()).starts_with("libcupti"); }

// The newest that the driver supports comes first.
std::vector<Path> names_for(int driver_version) {
  std::vector<Path> names;
  for (int major = driver_version / 1000; major >= 12; --major) names.emplace_back(format("libcupti.so.{}", major));
  names.emplace_back("libcupti.so.11.8");
  return names;
}

// The folders of pip's NVIDIA packages, in each Python environment from which a library has been loaded.
std::vector<Path> package_folders(const std::vector<std::string>& files, int driver_version) {
  std::vector<Path> folders;
  for (const std::string& file : files) {
    constexpr std::string_view kEnding = "-packages/";  // site-packages, or Debian's dist-packages
    const size_t at = file.rfind(kEnding);
    if (at == std::string::npos) continue;
    const Path nvidia = Path(file.substr(0, at + kEnding.size())) / "nvidia";
    if (std::find(folders.begin(), folders.end(), nvidia / "cuda_cupti/lib") != folders.end()) continue;
    for (int major = driver_version / 1000; major >= 13; --major) folders.push_back(nvidia / format("cu{}/lib", major));
    folders.push_back(nvidia / "cuda_cupti/lib");
  }
  return folders;
}

// An older toolkit keeps CUPTI apart from its other libraries.
std::vector<Path> toolkit_folders() {
  std::vector<Path> folders;
  for (const std::string& root : {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"),
                                  std::string("/usr/local/cuda"), std::string("/opt/cuda")}) {
    if (root.starts_with('/')) folders.push_back(Path(root) / "extras/CUPTI/lib64");
  }
  return folders;
}

void add_existing_files(std::vector<Path>& paths, const std::vector<Path>& folders, const std::vector<Path>& names) {
  for (const Path& folder : folders) {
    for (const Path& name : names) {
      if (is_file(folder / name)) paths.push_back(folder / name);
    }
  }
}

std::vector<Path> candidates(int driver_version) {
  const std::vector<std::string> files = loaded_files();
  if (const auto loaded = std::find_if(files.begin(), files.end(), is_cupti); loaded != files.end()) return {*loaded};
  const std::vector<Path> names = names_for(driver_version);
  std::vector<Path> paths;
  add_existing_files(paths, package_folders(files, driver_version), names);
  paths.insert(paths.end(), names.begin(), names.end());
  add_existing_files(paths, toolkit_folders(), names);
  return paths;
}

// Returns the name of a function that the library lacks, or null.
const char* resolve(const loader::Library& library, Functions& functions) {
  const char* missing = nullptr;
  const auto find = [&]<class Pointer>(Pointer& pointer, const char* name) {
    pointer = reinterpret_cast<Pointer>(library.symbol(name));
    if (pointer == nullptr) missing = name;
  };
  find(functions.cuptiGetResultString, "cuptiGetResultString");
  find(functions.cuptiGetTimestamp, "cuptiGetTimestamp");
  find(functions.cuptiActivityRegisterCallbacks, "cuptiActivityRegisterCallbacks");
  find(functions.cuptiActivityEnable, "cuptiActivityEnable");
  find(functions.cuptiActivityDisable, "cuptiActivityDisable");
  find(functions.cuptiActivityFlushAll, "cuptiActivityFlushAll");
  find(functions.cuptiActivityGetNextRecord, "cuptiActivityGetNextRecord");
  return missing;
}

}  // namespace

bool is_loaded() {
  const std::vector<std::string> files = loaded_files();
  return std::any_of(files.begin(), files.end(), is_cupti);
}

std::optional<Functions> load(int driver_version, std::string& reason) {
  Functions functions{};
  loader::Report report;
  const auto examine = [&](const loader::Library& library) {
    const char* missing = resolve(library, functions);
    if (missing != nullptr)
      report.attempts.push_back({text_of(library.path()), false, format("it lacks {}", missing), "it is not CUPTI"});
    return missing == nullptr;
  };
  if (loader::search("CUPTI", Setting::cupti_library, candidates(driver_version), report, examine)) return functions;
  report.conclude(
      "CUPTI was not found; install the CUDA toolkit or pip's nvidia-cuda-cupti, or give the library's path in "
      "GPUSHIM_CUPTI_LIBRARY");
  reason = report.reason;
  return std::nullopt;
}

}  // namespace shim::forward::cupti

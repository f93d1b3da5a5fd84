#include "kernels/cross/toolchain.hpp"

#include <algorithm>
#include <cerrno>

#include "kernels/code.hpp"
#include "support/cache.hpp"
#include "support/child.hpp"
#include "support/error.hpp"
#include "support/once.hpp"
#include "support/process.hpp"
#include "support/settings.hpp"
#include "support/workshop.hpp"

namespace shim::cross {
namespace {

constexpr uint64_t kOldest = 14, kNewestTested = 19, kNewestSought = 30;
constexpr const char* kLibclc = "nvptx64--nvidiacl.bc";
constexpr const char* kCure =
    "install clang and libclc of one version, 14 or later (on Debian and Ubuntu, clang-N and libclc-N), or name them "
    "in "
    "GPUSHIM_CLANG and GPUSHIM_LIBCLC. A bundle needs neither";

// Both clang's greeting and the bitcode that it writes have "clang version 14.0.6".
std::string version_in(std::string_view text) {
  constexpr std::string_view kMark = "clang version ";
  const size_t at = text.find(kMark);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + kMark.size());
  return std::string(text.substr(0, text.find_first_not_of("0123456789.")));
}

uint64_t major_of(std::string_view version) { return whole_number(split(version, '.').front()).value_or(0); }

std::string libclc_version(const Path& file) try {
  return cache::find_or_make(cache::key_of({"libclc version", identity_of(file)}),
                             [&] { return version_in(read_file(file, kLargestCode)); });
} catch (const Error& error) {
  if (error.status == Status::invalid_argument) throw;  // a setting of the cache
  return "";
}

// A failure is not remembered: it may be for want of memory, or of a library.
std::string clang_version(const Path& file) {
  return cache::find_or_make(cache::key_of({"clang version", identity_of(file)}), [&] {
    const auto outcome = Workshop().run({file, {"--version"}});
    std::string version = version_in(outcome.log);
    if (version.empty()) {
      fail(Status::unsupported, "it gave no version of clang ({})",
           outcome.failure.empty() ? literal(outcome.log) : outcome.failure);
    }
    return version;
  });
}

// Each file once, the likeliest to work first.
std::vector<Path> clangs(const std::string& setting) {
  const bool named = !setting.empty() && !settings::is_on(setting);
  if (named && path_of(setting).has_parent_path()) return {real_path(path_of(setting))};
  std::vector<std::string> names;
  for (uint64_t major = kNewestTested; major >= kOldest; --major) names.push_back(sprint("clang-{}", major));
  names.emplace_back("clang");
  for (uint64_t major = kNewestTested + 1; major <= kNewestSought; ++major) names.push_back(sprint("clang-{}", major));

  const std::vector<Path> folders = program_folders();
  std::vector<Path> found;
  for (const std::string& name : named ? std::vector{setting} : names) {
    for (const Path& folder : folders) {
      const Path file = folder / path_of(name + kProgramEnding);
      if (is_file(file) && std::count(found.begin(), found.end(), real_path(file)) == 0)
        found.push_back(real_path(file));
    }
  }
  return found;
}

std::vector<Path> libclcs(const std::string& setting, const Path& clang) {
  if (!setting.empty()) {
    const Path named = path_of(setting);
    return {real_path(is_file(named) ? named : named / kLibclc)};
  }
  std::vector<Path> found;
  for (const Path& prefix : {clang.parent_path().parent_path(), Path("/usr/local"), Path("/usr")}) {
    for (const char* folder : {"lib", "lib64", "share"}) {
      const Path file = prefix / folder / "clc" / kLibclc;
      if (file.is_absolute() && is_file(file) && std::count(found.begin(), found.end(), file) == 0)
        found.push_back(file);
    }
  }
  return found;
}

// Fails with the reason why this clang is of no use.
void pair_up(const Path& clang, const std::string& libclc_setting, Toolchain& chain) {
  const std::vector<Path> candidates = libclcs(libclc_setting, clang);
  if (candidates.empty()) fail(Status::unsupported, "libclc's {} was not found", kLibclc);
  const std::string version = clang_version(clang);
  if (major_of(version) < kOldest) fail(Status::unsupported, "clang {} is too old", version);
  std::vector<std::string> misfits;
  for (const Path& libclc : candidates) {
    const std::string theirs = libclc_version(libclc);
    if (major_of(theirs) == major_of(version)) {
      chain.clang = clang;
      chain.libclc = libclc;
      chain.identity = identity_of(clang) + '\n' + identity_of(libclc);
      chain.report.version = version;
      chain.report.attempts.push_back({text_of(clang), true, sprint("clang {}, with {}", version, text_of(libclc))});
      return;
    }
    misfits.push_back(text_of(libclc) + (theirs.empty() ? " is missing or is no libclc" : " is of version " + theirs));
  }
  fail(Status::unsupported, "it is clang {}, and {}", version, join(misfits, ", and "));
}

const Toolchain* search() {
  auto chain = std::make_unique<Toolchain>();
  const std::string &clang_setting = settings::fix(Setting::clang), &libclc_setting = settings::fix(Setting::libclc);
  if (settings::is_off(clang_setting)) {
    chain->report.reason = "GPUSHIM_CLANG is " + clang_setting;
    return chain.release();
  }
  for (const Path& clang : clangs(clang_setting)) {
    try {
      pair_up(clang, libclc_setting, *chain);
      return chain.release();
    } catch (const Error& error) {
      if (error.status == Status::invalid_argument) throw;
      chain->report.attempts.push_back({text_of(clang), false, error.what(), kCure});
    }
  }
  chain->report.conclude(
      sprint("{} was not found on PATH; {}", clang_setting.empty() ? "clang" : clang_setting, kCure));
  return chain.release();
}

}  // namespace

const Toolchain& toolchain() {
  static constinit Once<Toolchain> found;
  return found.get([](bool /*interrupted*/) { return search(); });
}

const Toolchain& require_toolchain() {
  if (!toolchain().report.ok()) fail(Status::unsupported, "OpenCL C needs clang here: {}", toolchain().report.reason);
  return toolchain();
}

}  // namespace shim::cross

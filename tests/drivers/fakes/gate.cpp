#include "gate.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace fake {
namespace {

thread_local const char* current_function = "";

bool log(const char* event) {
  const char* path = std::getenv("FAKE_DRIVER_LOG");
  std::FILE* file = path != nullptr ? std::fopen(path, "ab") : nullptr;
  if (file == nullptr) return false;
  std::fprintf(file, "%s %s\n", kVariant, event);
  return std::fclose(file) == 0;
}

[[maybe_unused]] const bool loading_is_logged = log("loaded");

}  // namespace

std::mutex& mutex() {
  static std::mutex instance;
  return instance;
}

std::unique_lock<std::mutex> enter(const char* function) {
  current_function = function;
  static const auto first_user = getpid();
  if (getpid() != first_user) misuse("called in a forked child, where a real driver fails or hangs");
  std::unique_lock lock(mutex());
  log(function);
  return lock;
}

void misuse(const char* what) {
  std::fprintf(stderr, "fake %s: %s: %s\n", kVariant, current_function, what);
  std::abort();
}

long long variable(const char* name, long long otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atoll(value) : otherwise;
}

}  // namespace fake

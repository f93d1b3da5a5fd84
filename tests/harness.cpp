#define DOCTEST_CONFIG_IMPLEMENT
#include "tests/harness.hpp"

#include <fstream>
#include <iostream>
#include <random>
#include <sstream>
#include <stdexcept>

namespace harness {
namespace {

constexpr int kSkippedStatus = 77;

struct Tally {
  int passed = 0, failed = 0, skipped = 0;
  bool skipping = false;
} tally;

// Counts cases itself, since doctest passes one that skips or that asserts nothing.
struct Counter : Listener {
  using Listener::Listener;
  void test_case_start(const doctest::TestCaseData& data) override {
    name = data.m_name;
    tally.skipping = false;
  }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    if (stats.failure_flags == 0 && tally.skipping) {
      ++tally.skipped;
    } else if (stats.failure_flags == 0 && stats.numAssertsCurrentTest > 0) {
      ++tally.passed;
    } else {
      ++tally.failed;
      std::cout << "FAILED: " << name << (stats.failure_flags == 0 ? " (it asserts nothing)\n" : "\n");
    }
  }

  const char* name = "";
};
REGISTER_LISTENER("counter", 1, Counter);

}  // namespace

Rounds rounds = nullptr, around_rounds = nullptr;

void skip(std::string_view reason) {
  tally.skipping = true;
  std::cout << "SKIPPED: " << reason << '\n';
}

Folder::Folder()
    : path_(std::filesystem::temp_directory_path() / ("gpushim-test-" + std::to_string(std::random_device()()))) {
  std::filesystem::create_directory(path_);
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Folder::write(const std::filesystem::path& name, std::string_view bytes) const {
  auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

std::string read(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string() + "; run the tests from the repository's root");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

}  // namespace harness

int main(int argc, char** argv) try {
  using harness::tally;
  doctest::Context context(argc, argv);
  if (argc > 1 && std::string_view(argv[1]) == "--list-test-cases") return context.run();
  context.setOption("minimal", true);
  const auto run_cases = [&](const std::string& label) {
    const auto before = tally;
    context.run();
    std::cout << label << ": " << tally.passed - before.passed << " passed, " << tally.failed - before.failed
              << " failed, " << tally.skipped - before.skipped << " skipped" << std::endl;
  };
  if (harness::rounds != nullptr) {
    (harness::around_rounds != nullptr ? harness::around_rounds : harness::rounds)(run_cases);
  } else {
    run_cases("cases");
  }
  if (tally.failed > 0 || tally.passed + tally.skipped == 0) return 1;
  return tally.passed == 0 ? harness::kSkippedStatus : 0;
} catch (const std::exception& error) {
  std::cout << "FAILED: " << error.what() << '\n';
  return 1;
}

// Runs the cases on each chosen device, and picks the suites and the code that suit it.
#include "device_under_test.hpp"

#include <cstdlib>
#include <set>
#include <sstream>

#include "checks.hpp"

// doctest's filters cannot be changed from one device to the next, so the cases themselves are marked as skipped.
namespace doctest::detail {
std::set<TestCase>& getRegisteredTests();
}

namespace conformance {
namespace {

gpushim::Device current;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

gpushim_report report_of(const char* driver) {
  auto report = gpushim::sized<gpushim_report>();
  gpushim::check(gpushim_driver_report(driver, &report));
  return report;
}

bool prefers_ptx(const gpushim::Device& which) { return takes_ptx(which) && variable("CONFORMANCE_CROSS").empty(); }

bool is_simulator() { return is_oclgrind() || is_fake(); }

bool suite_applies(const std::string& suite) {
  if (suite == "portable") return true;
  if (suite == "streams") return current.backend() == "cuda";
  if (is_fake()) return !variable("CONFORMANCE_ALL").empty();  // the fault tests set it
  if (suite == "cuda") return prefers_ptx(current);
  if (suite == "opencl c") return takes_opencl_c();
  if (suite == "opencl" || suite == "host") return current.backend() == suite;
  if (suite == "asynchronous") return is_asynchronous();
  if (suite == "large") return !is_simulator();
  const bool is_gpu = current.property<std::string>("type") == "gpu";
  if (suite == "gpu") return is_gpu;
  if (suite == "fault") return is_gpu && !variable("CONFORMANCE_FAULT").empty();
  throw std::logic_error("a case is in the unknown suite \"" + suite + '"');
}

void run_on_each_device(const std::function<void(const std::string&)>& run_cases) {
  const std::string selector = variable("CONFORMANCE_DEVICES");
  const auto select = [&] { current = gpushim::device(selector); };
  if (const auto scenario = variable("CONFORMANCE_CHILD"); !scenario.empty()) run_in_child(scenario, select);

  // Listing would only find nothing. Selecting throws, and says why.
  std::istringstream required(variable("CONFORMANCE_REQUIRE"));
  for (std::string one; std::getline(required, one, ';');) gpushim::device(one);
  const auto chosen = gpushim::devices(selector);
  if (chosen.empty()) select();

  for (const auto& one : chosen) {
    current = one;
    for (const auto& test : doctest::detail::getRegisteredTests()) {
      const_cast<doctest::detail::TestCase&>(test).m_skip = !suite_applies(test.m_test_suite);
    }
    run_cases(one.id() + " (" + one.name() + ")");
  }
}

[[maybe_unused]] const auto kInstalled = harness::runner = run_on_each_device;

}  // namespace

const gpushim::Device& device() { return current; }

std::vector<gpushim::Device> other_devices() {
  auto others = gpushim::devices();
  std::erase(others, current);
  if (others.empty()) harness::skip("there is no second device");
  return others;
}

bool takes_opencl_c(const gpushim::Device& which) { return which.backend() == "opencl" || report_of("clang").ok != 0; }
bool is_pocl() { return current.property<std::string>("architecture").find("PoCL") != std::string::npos; }

bool is_oclgrind() { return current.name().starts_with("Oclgrind"); }
bool is_fake() { return current.name().starts_with("Fake"); }
bool takes_ptx(const gpushim::Device& which) { return which.backend() == "cuda"; }

// Oclgrind and PoCL's single-threaded device run queued work inside the calls that flush it.
// On the host a QueueBlocker is a kernel, which would stop every queue if there were only one thread.
bool is_asynchronous() {
  if (current.backend() == "host") {
    const bool has_kernels = takes_opencl_c() || !variable("CONFORMANCE_BUNDLES").empty();
    return has_kernels && current.property<int64_t>("compute_units") > 1;
  }
  return !is_simulator() && !current.name().starts_with("basic") && !current.name().starts_with("cpu-minimal");
}

gpushim::Program portable_program(const std::string& name, const gpushim::Device& which) {
  if (const std::filesystem::path bundles = variable("CONFORMANCE_BUNDLES"); !bundles.empty() && !takes_opencl_c(which))
    return which.load_file(bundles / (name + ".gsb"));
  if (!prefers_ptx(which)) return which.load_file(kKernels / (name + ".cl"));
  const auto handwritten = kKernels / (name + ".ptx");
  return which.load_file(std::filesystem::exists(handwritten) ? handwritten : kGenerated / (name + ".ptx"));
}

gpushim::Kernel portable_kernel(const std::string& name) { return portable_program().kernel(name); }

bool portable_is_ptx() { return prefers_ptx(current); }

std::string parameter_name(const std::string& kernel, int position, const std::string& name) {
  return portable_is_ptx() ? kernel + "_param_" + std::to_string(position) : name;
}

std::string source_extension() { return portable_is_ptx() ? ".cu" : ".cl"; }

bool has_compiler() {
  if (is_fake()) {
    harness::skip("a fake driver compiles nothing");
    return false;
  }
  if (current.backend() == "opencl") return true;
  const auto report = report_of(portable_is_ptx() ? "nvrtc" : "clang");
  if (report.ok == 0) harness::skip(report.reason);
  return report.ok != 0;
}

void check_saxpy(const gpushim::Program& program) {
  const auto x = program.device().upload<float>({1, 2, 3}), y = program.device().upload<float>({10, 20, 30});
  program.kernel("saxpy").launch({3}, 2.0F, x, y);
  CHECK_SAME(y.download(), {12, 24, 36});
}

}  // namespace conformance

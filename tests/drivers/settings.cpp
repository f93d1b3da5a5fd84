// Settings given through the API.
#include <cstdlib>

#include "tests/drivers/machine.hpp"

namespace drivers {
namespace {

std::string setting(const char* name) {
  const char* value = nullptr;
  gpushim::check(gpushim_setting_get(name, &value));
  return value;
}

std::string set(const char* name, const char* value) { return name_of(gpushim_setting_set(name, value)); }

TEST_CASE("a setting wins over its variable and NULL goes back to it") {
  const Machine machine("cuda", 3);
  set_variable("GPUSHIM_DEVICE", "cuda:1");
  CHECK(setting("device") == "cuda:1");
  CHECK(set("GPUSHIM_DEVICE", "cuda:0") == "ok");
  CHECK(set("Device", nullptr) == "ok");
  CHECK(setting("GPUSHIM_DEVICE") == "cuda:1");
  CHECK(set("device", "cuda:2") == "ok");
  CHECK(machine.log().empty());
  CHECK(gpushim::device().id() == "cuda:2");
  CHECK(gpushim::device("cuda:0").id() == "cuda:0");
  const char* variable = std::getenv("GPUSHIM_DEVICE");
  CHECK(std::string(variable != nullptr ? variable : "") == "cuda:1");
}

TEST_CASE("a library can be named until its driver is opened") {
  const Machine machine("cuda_stub", 1, {"discrete"});
  const std::string real = path_of_fake("cuda");
  CHECK(set("cuda_library", real.c_str()) == "ok");
  CHECK(gpushim::device().id() == "cuda:0");
  CHECK(machine.count("cuda_stub loaded") == 0);

  CHECK(set("cuda_library", path_of_fake("cuda_11_4").c_str()) == "too_late");
  CHECK_MENTIONS(gpushim_last_error(), "GPUSHIM_CUDA_LIBRARY");
  CHECK(set("cuda_library", nullptr) == "too_late");
  CHECK(set("cuda_library", real.c_str()) == "ok");
  CHECK(setting("cuda_library") == real);

  CHECK(set("opencl_library", path_of_fake("integrated").c_str()) == "ok");
  CHECK(gpushim::device("opencl").name() == "Fake integrated");
}

TEST_CASE("backends can be limited until a device is chosen") {
  const Machine machine("cuda", 1, {"discrete"});
  CHECK(set("backends", " OpenCL ") == "ok");
  CHECK(gpushim::device().id() == "opencl:0");
  CHECK(machine.count("cuda loaded") == 0);
  CHECK(set("backends", "cuda") == "too_late");
}

TEST_CASE("the default real type can be set") {
  const Machine machine;
  set_variable("GPUSHIM_REAL", "f64");
  CHECK(set("real", "f32") == "ok");
  CHECK(gpushim::device().property<std::string>("default_real") == "f32");
}

TEST_CASE("a wrong name or value is refused and changes nothing") {
  const Machine machine;
  CHECK(set("tracing", "1") == "not_found");
  CHECK_MENTIONS(gpushim_last_error(), "GPUSHIM_TRACE");
  CHECK(set(nullptr, "1") == "invalid_argument");
  for (const char* name : {"real", "backends", "device"}) {
    INFO(std::string(name));
    CHECK(set(name, "nonsense") == "invalid_argument");
    CHECK_MENTIONS(gpushim_last_error(), "nonsense");
    CHECK(setting(name).empty());
  }
  CHECK(gpushim::device().id() == "cuda:0");
}

TEST_CASE("every listed setting can be read") {
  std::vector<std::string> names;
  for (uint32_t index = 0; const char* name = gpushim_setting_name(index); ++index) {
    set_variable(name, " value ");
    CHECK(setting(name) == "value");
    names.emplace_back(name);
  }
  CHECK(std::count(names.begin(), names.end(), "GPUSHIM_TRACE") == 1);
}

TEST_CASE("tracing can be switched on and off while a driver is in use") {
  const Machine machine;
  const auto device = gpushim::device();
  const auto file = machine.folder().path() / "trace";
  device.allocate<char>(111);
  CHECK(set("trace", file.c_str()) == "ok");
  device.allocate<char>(222);
  CHECK(set("trace", (file / "below a file").c_str()) == "file_error");
  device.allocate<char>(333);
  CHECK(set("trace", "OFF") == "ok");
  device.allocate<char>(444);
  const std::string trace = harness::read(file);
  for (const char* part : {"bytesize=222", "bytesize=333"}) CHECK_MENTIONS(trace, part);
  for (const char* part : {"bytesize=111", "bytesize=444"}) CHECK(trace.find(part) == std::string::npos);
}

}  // namespace
}  // namespace drivers

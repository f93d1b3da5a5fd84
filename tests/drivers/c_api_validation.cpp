// How the C API treats wrong handles, null pointers, and structs from other versions of the header.
#include <thread>

#include "tests/drivers/machine.hpp"

// Shows the call in a failure.
#define CHECK_REFUSED(call) CHECK(name_of(call) == "invalid_argument")

namespace drivers {
namespace {

struct Objects {
  Machine machine;
  gpushim::Code code = gpushim::Code::from_file(kCardPtx);
  gpushim::Program program = gpushim::build(code);
  gpushim::Device device = program.device();
  gpushim::Kernel kernel = program.kernel("saxpy");
  gpushim::Queue queue = device.queue();
  gpushim::Array<float> buffer = device.upload(Floats{1, 2, 3});
  gpushim_range range = gpushim_range_1d(3);
  std::array<gpushim_argument, 3> arguments{gpushim_arg_f32(2), gpushim_arg_buffer(buffer.get()),
                                            gpushim_arg_buffer(buffer.get())};
};

// A struct as a later header might declare it.
template <class Struct>
struct NewerStruct {
  NewerStruct() { known.struct_size = sizeof *this; }
  Struct known{};
  uint64_t added = 0;
};

template <class Raw, class Handle>
Raw* as(const Handle& handle) {
  return reinterpret_cast<Raw*>(handle.get());
}

TEST_CASE_FIXTURE(Objects, "a handle of the wrong type is refused by name") {
  float value = 0;
  CHECK_REFUSED(gpushim_buffer_read(nullptr, as<gpushim_buffer>(kernel), 0, &value, sizeof value));
  for (const char* part : {"buffer", "kernel"}) CHECK_MENTIONS(gpushim_last_error(), part);
  CHECK_REFUSED(gpushim_buffer_read(as<gpushim_queue>(device), buffer.get(), 0, &value, sizeof value));
  CHECK_REFUSED(gpushim_queue_wait(as<gpushim_queue>(buffer), 0));
  CHECK_REFUSED(gpushim_event_wait(as<gpushim_event>(queue), 0));
  CHECK_REFUSED(gpushim_launch(nullptr, as<gpushim_kernel>(program), &range, arguments.data(), 3));
  arguments[1] = gpushim_arg_buffer(as<gpushim_buffer>(queue));
  CHECK_REFUSED(gpushim_launch(nullptr, kernel.get(), &range, arguments.data(), 3));

  gpushim_device* owner = nullptr;
  auto property = gpushim::sized<gpushim_value>();
  auto native = gpushim::sized<gpushim_native>();
  uint32_t count = 0;
  CHECK_REFUSED(gpushim_device_of(code.get(), &owner));
  CHECK_REFUSED(gpushim_property_get(buffer.get(), "name", &property));
  CHECK_REFUSED(gpushim_native_get(code.get(), &native));
  CHECK_REFUSED(gpushim_signature_count(queue.get(), &count));
  CHECK(gpushim_buffer_size(as<gpushim_buffer>(kernel)) == 0);
  CHECK(machine.count("cuda cuLaunchKernel") == 0);
}

TEST_CASE_FIXTURE(Objects, "a null handle is refused and the handle to be made is set to null") {
  auto* made_buffer = buffer.get();
  auto* made_queue = queue.get();
  auto* made_kernel = kernel.get();
  auto* made_program = program.get();
  auto* made_device = device.get();
  CHECK_REFUSED(gpushim_buffer_create(nullptr, 4, 0, &made_buffer));
  CHECK_REFUSED(gpushim_queue_create(nullptr, &made_queue));
  CHECK_REFUSED(gpushim_program_kernel(nullptr, "saxpy", &made_kernel));
  CHECK_REFUSED(gpushim_program_build(device.get(), nullptr, nullptr, &made_program));
  CHECK_REFUSED(gpushim_device_of(nullptr, &made_device));
  const std::vector<void*> made{made_buffer, made_queue, made_kernel, made_program, made_device};
  CHECK(made == std::vector<void*>(5, nullptr));

  CHECK_REFUSED(gpushim_queue_wait(nullptr, 0));
  CHECK_REFUSED(gpushim_queue_after(queue.get(), nullptr));
  CHECK_REFUSED(gpushim_event_wait(nullptr, 0));
  CHECK_REFUSED(gpushim_buffer_copy(nullptr, buffer.get(), 0, nullptr, 0, 4));
  CHECK_REFUSED(gpushim_launch(nullptr, nullptr, &range, arguments.data(), 3));
  gpushim_retain(nullptr);
  gpushim_release(nullptr);
  CHECK(gpushim_buffer_size(nullptr) == 0);
  CHECK(gpushim_code_kind_of(nullptr) == 0);
  CHECK(std::string(gpushim_program_log(nullptr)).empty());
}

TEST_CASE_FIXTURE(Objects, "a null pointer is refused wherever something is to be read or written") {
  gpushim_code* made_code = nullptr;
  gpushim_kernel* made_kernel = nullptr;
  gpushim_program* made_program = nullptr;
  auto property = gpushim::sized<gpushim_value>();
  auto report = gpushim::sized<gpushim_report>();
  auto options = gpushim::sized<gpushim_build_options>();
  options.link_count = 1;
  uint32_t count = 0;
  CHECK_REFUSED(gpushim_device_select("", nullptr));
  CHECK_REFUSED(gpushim_device_list("", 0, nullptr, 1, &count));
  CHECK_REFUSED(gpushim_device_list("", 0, nullptr, 0, nullptr));
  CHECK_REFUSED(gpushim_driver_report(nullptr, &report));
  CHECK_REFUSED(gpushim_driver_report("cuda", nullptr));
  CHECK_REFUSED(gpushim_setting_get("trace", nullptr));
  CHECK_REFUSED(gpushim_property_get(device.get(), nullptr, &property));
  CHECK_REFUSED(gpushim_property_get(device.get(), "name", nullptr));
  CHECK_REFUSED(gpushim_property_name(device.get(), 0, nullptr));
  CHECK_REFUSED(gpushim_buffer_create(device.get(), 4, 0, nullptr));
  CHECK_REFUSED(gpushim_buffer_write(nullptr, buffer.get(), 0, nullptr, 4));
  CHECK_REFUSED(gpushim_buffer_read(nullptr, buffer.get(), 0, nullptr, 4));
  CHECK_REFUSED(gpushim_buffer_fill(nullptr, buffer.get(), 0, 4, nullptr, 4));
  CHECK_REFUSED(gpushim_event_record(queue.get(), nullptr));
  CHECK_REFUSED(gpushim_collector_add(nullptr, nullptr));
  CHECK_REFUSED(gpushim_code_create(nullptr, 4, nullptr, GPUSHIM_CODE_DETECT, &made_code));
  CHECK_REFUSED(gpushim_code_read(nullptr, GPUSHIM_CODE_DETECT, &made_code));
  CHECK_REFUSED(gpushim_program_build(nullptr, code.get(), &options, &made_program));
  CHECK_REFUSED(gpushim_program_kernel(program.get(), nullptr, &made_kernel));
  CHECK_REFUSED(gpushim_signature_count(program.get(), nullptr));
  CHECK_REFUSED(gpushim_launch(nullptr, kernel.get(), nullptr, arguments.data(), 3));
  CHECK_REFUSED(gpushim_launch(nullptr, kernel.get(), &range, nullptr, 3));
  CHECK_REFUSED(gpushim_call(nullptr));
  CHECK_REFUSED(gpushim_native_get(buffer.get(), nullptr));
  CHECK(buffer.download() == Floats{1, 2, 3});
}

TEST_CASE_FIXTURE(Objects, "a struct_size that is too small is refused") {
  for (const uint32_t size : {0U, 8U}) {
    CAPTURE(size);
    gpushim_report report{};
    gpushim_value value{};
    gpushim_build_options options{};
    gpushim_packed_call call{};
    gpushim_program* made = nullptr;
    report.struct_size = value.struct_size = options.struct_size = call.struct_size = range.struct_size = size;
    CHECK_REFUSED(gpushim_driver_report("cuda", &report));
    CHECK_MENTIONS(gpushim_last_error(), "struct_size");
    CHECK(report.version == nullptr);
    CHECK_REFUSED(gpushim_property_get(device.get(), "name", &value));
    CHECK_REFUSED(gpushim_program_build(nullptr, code.get(), &options, &made));
    CHECK_REFUSED(gpushim_launch(nullptr, kernel.get(), &range, arguments.data(), 3));
    CHECK_REFUSED(gpushim_call(&call));
    CHECK_MENTIONS(gpushim_last_error(), "struct_size");
  }
}

TEST_CASE_FIXTURE(Objects, "a larger struct from a later header is filled and read as far as it is known") {
  NewerStruct<gpushim_report> report;
  CHECK(name_of(gpushim_driver_report("cuda", &report.known)) == "ok");
  CHECK(std::string(report.known.version) == "12.8");
  CHECK(report.known.struct_size == sizeof report);
  CHECK(report.added == 0);

  NewerStruct<gpushim_range> later;
  later.known.dimensions = 1;
  later.known.global[0] = 3;
  CHECK(name_of(gpushim_launch(nullptr, kernel.get(), &later.known, arguments.data(), 3)) == "ok");
  CHECK(buffer.download() == Floats{3, 6, 9});
}

TEST_CASE_FIXTURE(Objects, "an option from a later header is refused and not ignored") {
  NewerStruct<gpushim_build_options> options;
  gpushim_program* made = nullptr;
  CHECK(name_of(gpushim_program_build(nullptr, code.get(), &options.known, &made)) == "ok");
  gpushim_release(made);
  options.added = 1;
  CHECK(name_of(gpushim_program_build(nullptr, code.get(), &options.known, &made)) != "ok");
}

TEST_CASE_FIXTURE(Objects, "a parameter struct from 1.0's header is filled, and nothing is written past its end") {
  auto parameter = gpushim::sized<gpushim_parameter>();
  gpushim::check(gpushim_signature_parameter(kernel.get(), 0, 0, &parameter));
  CHECK(parameter.width == 1);

  parameter = {};
  parameter.struct_size = offsetof(gpushim_parameter, width);
  parameter.width = 77;
  gpushim::check(gpushim_signature_parameter(kernel.get(), 0, 0, &parameter));
  CHECK(parameter.type == GPUSHIM_F32);
  CHECK(parameter.width == 77);

  parameter.struct_size += 4;
  CHECK_REFUSED(gpushim_signature_parameter(kernel.get(), 0, 0, &parameter));
}

TEST_CASE_FIXTURE(Objects, "an index past the end is refused") {
  auto report = gpushim::sized<gpushim_report>();
  auto attempt = gpushim::sized<gpushim_attempt>();
  auto signature = gpushim::sized<gpushim_signature>();
  auto parameter = gpushim::sized<gpushim_parameter>();
  gpushim::check(gpushim_driver_report("cuda", &report));
  CHECK_REFUSED(gpushim_driver_attempt("cuda", report.attempt_count, &attempt));
  CHECK_REFUSED(gpushim_signature_get(program.get(), 2, &signature));
  CHECK_REFUSED(gpushim_signature_parameter(kernel.get(), 0, 3, &parameter));
  CHECK(name_of(gpushim_driver_report("vulkan", &report)) == "not_found");
}

TEST_CASE_FIXTURE(Objects, "the last error is of this thread and outlasts successes and releases") {
  REQUIRE(failure_of([&] { program.kernel("first_mistake"); }).status == "not_found");
  std::thread([&] {
    CHECK(std::string(gpushim_last_error()).empty());
    CHECK(failure_of([&] { program.kernel("second_mistake"); }).status == "not_found");
  }).join();
  CHECK(saxpy(device) == kSaxpyResult);
  CHECK_MENTIONS(gpushim_last_error(), "first_mistake");
}

TEST_CASE("a listing can give a card that is under two backends once") {
  const Machine machine("cuda", 2, {"twin", "integrated"});
  std::vector<std::string> names;
  for (const auto& device : gpushim::devices("gpu", GPUSHIM_LIST_EACH_CARD_ONCE)) names.push_back(device.name());
  CHECK(names == std::vector<std::string>{"Fake Card 0", "Fake Card 1", "Fake integrated"});
  CHECK(gpushim::devices("gpu").size() == 4);
  CHECK(gpushim::devices("opencl", GPUSHIM_LIST_EACH_CARD_ONCE).size() == 2);
}

}  // namespace
}  // namespace drivers

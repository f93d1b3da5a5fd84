// The CUDA calls that a launch on the application's stream makes, and callbacks after a fault.
#include <future>

#include "tests/drivers/machine.hpp"

namespace drivers {
namespace {

struct StreamFixture {
  explicit StreamFixture(const std::string& variant = "cuda") : machine(variant) {}

  int events() const { return machine.count("cuda cuEventRecord"); }
  void launch_on_addresses(void* target) const {
    const auto address = gpushim_arg_address(foreign.native().handle, 12, GPUSHIM_F32);
    kernel.launch_on_stream(target, {3}, 1.0f, address, address);
  }

  const Machine machine;
  gpushim::Device device = gpushim::device("cuda");
  gpushim::Kernel kernel = device.load_file(kCardPtx).kernel("saxpy");
  gpushim::Array<float> foreign = device.upload(Floats{1, 2, 3});  // it stands for the application's memory
  gpushim::Array<float> own = device.upload(Floats{1, 1, 1});
  gpushim::Queue stream_owner = device.new_queue();
  void* stream = reinterpret_cast<void*>(stream_owner.native().handle);
};

TEST_CASE("launches on addresses need no event, and the default queue joins the legacy stream once") {
  const StreamFixture fixture;
  fixture.device.queue().wait();
  for (int launch = 0; launch < 5; ++launch) fixture.launch_on_addresses(fixture.stream);
  fixture.device.queue().wait();
  for (int launch = 0; launch < 5; ++launch) fixture.launch_on_addresses(nullptr);
  CHECK(fixture.events() == 0);
  CHECK(fixture.foreign.download() == Floats{1024, 2048, 3072});
  fixture.device.queue().wait();
  CHECK(fixture.events() == 1);
  CHECK(fixture.machine.count("cuda cuStreamWaitEvent") == 1);
}

TEST_CASE("a launch on a buffer waits for the default queue only if that has had work since the last") {
  const StreamFixture fixture;
  const auto launch = [&] { fixture.kernel.launch_on_stream(fixture.stream, {3}, 1.0f, fixture.own, fixture.own); };
  launch();
  launch();
  CHECK(fixture.events() == 2);  // one after each launch
  fixture.own.fill(5);
  launch();
  launch();
  CHECK(fixture.events() == 5);
  CHECK(fixture.own.download() == Floats{20, 20, 20});
}

TEST_CASE("the first request for a variable waits for the launches that nothing has tracked") {
  const StreamFixture fixture;
  const auto program = fixture.device.load_file(kCardPtx);
  const auto address = gpushim_arg_address(fixture.foreign.native().handle, 12, GPUSHIM_F32);
  program.kernel("saxpy").launch_on_stream(fixture.stream, {3}, 1.0f, address, address);
  program.global<uint32_t>("counter");
  program.global<uint32_t>("counter");
  CHECK(fixture.machine.count("cuda cuMemFree_v2") == 1);
  program.kernel("saxpy").launch_on_stream(fixture.stream, {3}, 1.0f, address, address);
  CHECK(fixture.events() == 1);
}

TEST_CASE("a capture is refused by name on a driver whose graphs cannot own anything") {
  const StreamFixture fixture("cuda_10_2");
  fixture.machine.cuda<int(uint64_t)>("cuCtxSetCurrent")(fixture.device.native().context);
  REQUIRE(fixture.machine.cuda<int(void*, int)>("cuStreamBeginCapture_v2")(fixture.stream, 0) == 0);
  const Failure failure = failure_of([&] { fixture.launch_on_addresses(fixture.stream); });
  CHECK(failure.status == "unsupported");
  CHECK_MENTIONS(failure.message, "cuStreamGetCaptureInfo_v2, which the driver (CUDA 10.2) lacks");
  void* graph = nullptr;
  CHECK(fixture.machine.cuda<int(void*, void**)>("cuStreamEndCapture")(fixture.stream, &graph) == 0);
  fixture.machine.cuda<int(void*)>("cuGraphDestroy")(graph);
}

TEST_CASE("an address or a stream of another card is refused") {
  const Machine machine("cuda", 2);
  const auto first = gpushim::device("cuda:0"), second = gpushim::device("cuda:1");
  const auto kernel = first.load_file(kCardPtx).kernel("saxpy");
  const auto near = first.upload(Floats{1}), far = second.upload(Floats{1});
  const auto address = gpushim_arg_address(far.native().handle, 4, GPUSHIM_F32);
  CHECK_MENTIONS(failure_of([&] { kernel.launch_on_stream(nullptr, {1}, 1.0f, address, near); }).message,
                 "belongs to another device, cuda:1");
  auto* stream = reinterpret_cast<void*>(second.queue().native().handle);
  CHECK_MENTIONS(failure_of([&] { kernel.launch_on_stream(stream, {1}, 1.0f, near, near); }).message,
                 "the stream does not belong to this device");
}

TEST_CASE("a callback on the library's thread is told that a kernel has faulted") {
  const Machine machine;
  const auto device = gpushim::device("cuda");
  const auto fault = device.load_file(kCardPtx).kernel("fault");
  machine.hold_work(true);
  fault.launch({1});
  std::promise<Failure> told;
  device.queue().on_done([&](const std::exception_ptr& failure) {
    told.set_value(failure_of([&] {
      if (failure) std::rethrow_exception(failure);
    }));
  });
  machine.hold_work(false);
  const Failure failure = told.get_future().get();
  CHECK(failure.status == "device_lost");
  CHECK(failure.driver_code == 700);
}

}  // namespace
}  // namespace drivers

// Arguments that are the caller's own memory, and memory that is marked read-only.
#include "checks.hpp"
#include "device_under_test.hpp"

namespace conformance {
namespace {

bool takes_addresses() {
  if (device().backend() != "opencl") return true;
  harness::skip("OpenCL has no addresses");
  return false;
}

TEST_SUITE("portable") {
  TEST_CASE("an address is an argument of a launch and of a graph's step, except on OpenCL") {
    const auto advance = portable_kernel("advance");
    const auto state = device().upload<uint32_t>({1, 2, 3, 4});
    const auto middle = gpushim_arg_address(state.native().handle + 4, 8, GPUSHIM_U32);
    if (device().backend() == "opencl") {
      CHECK_REFUSED(advance.launch({2}, middle, 5U), GPUSHIM_UNSUPPORTED, parameter_name("advance", 0, "state"));
      return;
    }
    advance.launch({2}, middle, 5U);
    CHECK_SAME(state.download(), {1, 67, 98, 4});
    const auto graph = device().new_graph();
    graph.launch(advance, {1}, middle, 1U);
    graph.replay();
    CHECK_SAME(state.download(), {1, 67 * 31 + 1, 98, 4});
  }

  TEST_CASE("an empty address is a null pointer") {
    if (!takes_addresses()) return;
    const auto found = device().upload<int32_t>({7});
    portable_kernel("is_null").launch({1}, gpushim_arg_address(12345, 0, GPUSHIM_UNKNOWN), found);
    CHECK_SAME(found.download(), {1});
  }

  TEST_CASE("an address is checked as a buffer is") {
    if (!takes_addresses()) return;
    const auto advance = portable_kernel("advance");
    const auto state = device().upload<uint32_t>({1, 2, 3, 4});
    const uint64_t first = state.native().handle;
    const std::string name = parameter_name("advance", 0, "state");
    const auto launch = [&](uint64_t address, uint64_t size, gpushim_type element) {
      advance.launch({1}, gpushim_arg_address(address, size, element), 5U);
    };
    CHECK_REFUSED(launch(0, 4, GPUSHIM_U32), GPUSHIM_INVALID_ARGUMENT, name, "null");
    CHECK_REFUSED(launch(first + 2, 4, GPUSHIM_U32), GPUSHIM_INVALID_ARGUMENT, name, "multiple", 4);
    CHECK_REFUSED(launch(first, UINT64_MAX, GPUSHIM_U32), GPUSHIM_INVALID_ARGUMENT, name, device().id());
    CHECK_REFUSED(advance.launch({1}, state, gpushim_arg_address(first, 4, GPUSHIM_U32)), GPUSHIM_INVALID_ARGUMENT,
                  parameter_name("advance", 1, "term"), "address");
    if (!portable_is_ptx()) CHECK_REFUSED(launch(first, 4, GPUSHIM_F32), GPUSHIM_INVALID_ARGUMENT, name, "f32");
    if (device().backend() == "cuda") {
      uint32_t pageable = 0;
      CHECK_REFUSED(advance.launch({1}, gpushim::address(&pageable, 1), 5U), GPUSHIM_INVALID_ARGUMENT, name, "CUDA");
    }
    CHECK_SAME(state.download(), {1, 2, 3, 4});
  }

  TEST_CASE("read-only memory fits only a parameter that is known to be const") {
    const auto saxpy = portable_kernel("saxpy");
    const auto x = device().upload<float>({1}), y = device().upload<float>({10});
    const auto read_only = [](const gpushim::Array<float>& array) {
      gpushim_argument argument = gpushim::argument(array);
      argument.element |= GPUSHIM_ELEMENT_READ_ONLY;
      return argument;
    };
    CHECK_REFUSED(saxpy.launch({1}, 2.0f, x, read_only(y)), GPUSHIM_INVALID_ARGUMENT,
                  parameter_name("saxpy", 2, "target"), "read-only");
    if (portable_is_ptx()) {
      CHECK_REFUSED(saxpy.launch({1}, 2.0f, read_only(x), y), GPUSHIM_INVALID_ARGUMENT, "read-only");
      return;
    }
    saxpy.launch({1}, 2.0f, read_only(x), y);
    CHECK_SAME(y.download(), {12});
  }

  TEST_CASE("only CUDA launches on a stream") {
    const auto state = device().upload<uint32_t>({1});
    const auto launch = [&] { portable_kernel("advance").launch_on_stream(nullptr, {1}, state, 5U); };
    if (device().backend() != "cuda") {
      CHECK_REFUSED(launch(), GPUSHIM_UNSUPPORTED, "CUDA");
      return;
    }
    launch();
    CHECK_SAME(state.download(), {36});
  }
}

}  // namespace
}  // namespace conformance

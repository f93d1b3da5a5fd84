// Mapping buffers into the host's address space.
#include "checks.hpp"
#include "device_under_test.hpp"

namespace conformance {
namespace {

bool maps_in_place() {
  return device().backend() == "host" || (device().backend() == "opencl" && device().property<bool>("unified_memory"));
}

TEST_SUITE("portable") {
  TEST_CASE("a mapping shows earlier work and its changes reach every queue") {
    const auto advance = portable_kernel("advance");
    const auto queue = device().new_queue();
    const auto state = device().upload<uint32_t>({1, 2, 3, 4});
    advance.launch_on(queue, {4}, state, 1U);
    auto mapping = state.view(1, 3).map(GPUSHIM_READ | GPUSHIM_WRITE, queue);
    CHECK_SAME(std::vector(mapping.begin(), mapping.end()), {63, 94, 125});
    mapping[1] = 0;
    mapping.unmap();
    advance.launch({4}, state, 1U);
    CHECK_SAME(state.download(), {993, 1954, 1, 3876});

    // What the host leaves alone in a mapping that it only writes keeps its value.
    state.map(GPUSHIM_WRITE)[0] = 7;
    CHECK_SAME(state.download(), {7, 1954, 1, 3876});
    CHECK(state.map(GPUSHIM_READ)[3] == 3876);
  }

  TEST_CASE("a mapping is the buffer's own memory where the host shares that") {
    const auto pinned = device().pinned<uint32_t>(4);
    CHECK(pinned.view(1, 2).map().data() == pinned.data() + 1);
    const auto buffer = device().upload<uint32_t>({1, 2, 3, 4});
    const auto first = buffer.map(GPUSHIM_READ), second = buffer.view(2, 2).map(GPUSHIM_READ);
    CHECK(second[0] == 3);
    if (maps_in_place()) CHECK(second.data() == first.data() + 2);
    if (device().backend() == "host") CHECK(reinterpret_cast<uint64_t>(first.data()) == buffer.native().handle);
  }

  TEST_CASE("a mapping keeps its buffer alive and a wrong one is refused") {
    auto buffer = device().upload<uint32_t>({1, 2, 3, 4});
    const auto other = device().allocate<uint32_t>(4);
    void* pointer = &buffer;
    CHECK_REFUSED(gpushim_buffer_map(nullptr, buffer.get(), 8, 9, GPUSHIM_READ, &pointer), GPUSHIM_INVALID_ARGUMENT,
                  16);
    CHECK(pointer == nullptr);
    CHECK_REFUSED(gpushim_buffer_map(nullptr, buffer.get(), 0, 4, 0, &pointer), GPUSHIM_INVALID_ARGUMENT, "access");
    CHECK_REFUSED(gpushim_buffer_map(nullptr, buffer.get(), 0, 4, 4, &pointer), GPUSHIM_INVALID_ARGUMENT, "access");
    CHECK(buffer.view(4, 0).map().data() == nullptr);
    gpushim::check(gpushim_buffer_unmap(nullptr, buffer.get(), nullptr));

    auto mapping = buffer.map();
    uint32_t* const address = mapping.data();
    CHECK_REFUSED(gpushim_buffer_unmap(nullptr, other.get(), address), GPUSHIM_INVALID_ARGUMENT, "mapping");
    mapping.unmap();
    CHECK_REFUSED(gpushim_buffer_unmap(nullptr, buffer.get(), address), GPUSHIM_INVALID_ARGUMENT, "mapping");

    gpushim::check(gpushim_buffer_map(nullptr, buffer.get(), 12, 4, GPUSHIM_READ, &pointer));
    gpushim_buffer* const handle = buffer.get();
    buffer = {};
    const uint32_t last = *static_cast<uint32_t*>(pointer);
    const uint64_t size = gpushim_buffer_size(handle);
    gpushim::check(gpushim_buffer_unmap(nullptr, handle, pointer));
    CHECK(last == 4);
    CHECK(size == 16);
  }
}

}  // namespace
}  // namespace conformance

// Launches on the application's own CUDA streams.
#include <optional>

#include "host_stream.hpp"
#include "queue_blocker.hpp"

namespace conformance {
namespace {

// What advance() makes of 1, with these terms.
uint32_t advanced(std::initializer_list<uint32_t> terms) {
  uint32_t state = 1;
  for (const uint32_t term : terms) state = state * 31 + term;
  return state;
}

// A kernel's first launch may wait for the whole device, which would defeat a blocker.
gpushim::Kernel warm_advance() {
  auto advance = portable_kernel("advance");
  advance.launch({1}, device().upload<uint32_t>({1}), 0U);
  device().queue().wait();
  return advance;
}

TEST_SUITE("streams") {
  TEST_CASE("a launch on a stream runs in order with that stream's work") {
    const auto advance = warm_advance();
    const HostStream stream;
    const HostWord state(7);
    const QueueBlocker blocker(stream.wrapped(), QueueBlocker::kShortTimeout);
    call_cuda("cuMemsetD32Async", state.handle, 1U, size_t{1}, stream.handle);
    advance.launch_on_stream(stream.handle, {1}, state.argument(), 5U);
    stream.wait();
    CHECK(state.read() == advanced({5}));
  }

  TEST_CASE("a launch takes each of CUDA's special streams") {
    const auto advance = portable_kernel("advance");
    for (const uintptr_t special : {0, 1, 2}) {
      const HostWord state(1);
      advance.launch_on_stream(reinterpret_cast<void*>(special), {1}, state.argument(), 5U);
      call_cuda("cuStreamSynchronize", special);
      CHECK(state.read() == advanced({5}));
    }
  }

  TEST_CASE("the default queue's waits and events cover a launch on the legacy stream") {
    const auto advance = warm_advance();
    gpushim_queue* raw = nullptr;
    gpushim::check(gpushim_queue_wrap(device().get(), 0, &raw));
    const gpushim::Queue legacy(raw);
    const std::function<void()> waits[] = {[] { device().queue().wait(); }, [] { device().queue().record().wait(); },
                                           [] { CHECK(device().queue().wait_for(std::chrono::seconds(60))); }};
    for (const auto& wait : waits) {
      const HostWord state(1);
      const QueueBlocker blocker(legacy, QueueBlocker::kShortTimeout);
      advance.launch_on_stream(nullptr, {1}, state.argument(), 5U);
      wait();
      CHECK(state.read() == advanced({5}));
    }
  }

  TEST_CASE("a launch with a buffer runs in order with the default queue, whichever is held up") {
    const auto advance = warm_advance();
    for (int held = 0; held < 3; ++held) {
      CAPTURE(held);
      const auto state = device().upload<uint32_t>({1});
      const HostStream first, second;
      const gpushim::Queue queues[] = {device().queue(), first.wrapped(), second.wrapped()};
      const QueueBlocker blocker(queues[held], QueueBlocker::kShortTimeout);
      advance.launch({1}, state, 2U);
      advance.launch_on_stream(first.handle, {1}, state, 3U);
      advance.launch_on_stream(second.handle, {1}, state, 4U);
      advance.launch({1}, state, 5U);
      advance.launch_on_stream(first.handle, {1}, state, 6U);
      CHECK_SAME(state.download(), {advanced({2, 3, 4, 5, 6})});
    }
  }

  TEST_CASE("a launch on a stream comes after another queue's work on its buffer") {
    const auto advance = warm_advance();
    const auto state = device().upload<uint32_t>({1});
    const auto other = device().new_queue();
    const HostStream stream;
    const QueueBlocker blocker(other, QueueBlocker::kShortTimeout);
    advance.launch_on(other, {1}, state, 2U);
    advance.launch_on_stream(stream.handle, {1}, state, 3U);
    CHECK_SAME(state.download(), {advanced({2, 3})});
  }

  TEST_CASE("a buffer and a stream may be released as soon as the launch returns") {
    const auto saxpy = portable_kernel("saxpy");
    const auto total = device().upload<float>({0});
    saxpy.launch({1}, 0.0f, total, total);
    device().queue().wait();
    std::optional<HostStream> stream(std::in_place);
    const QueueBlocker blocker(stream->wrapped(), QueueBlocker::kShortTimeout);
    saxpy.launch_on_stream(stream->handle, {1}, 2.0f, device().upload<float>({3}), total);
    stream.reset();
    const auto other = device().new_queue();
    device().allocate<float>(1).fill(100, other);  // it would get the released memory, if that were pooled too early
    other.wait();
    CHECK_SAME(total.download(), {6});
  }

  TEST_CASE("a kernel may be released as soon as its launch on a stream returns") {
    const HostStream stream;
    const HostWord state(1);
    auto advance = warm_advance();
    const QueueBlocker blocker(stream.wrapped(), QueueBlocker::kShortTimeout);
    advance.launch_on_stream(stream.handle, {1}, state.argument(), 5U);
    advance = {};
    portable_kernel("saxpy");  // it would take the place of the unloaded code
    stream.wait();
    CHECK(state.read() == advanced({5}));
  }
}

}  // namespace
}  // namespace conformance

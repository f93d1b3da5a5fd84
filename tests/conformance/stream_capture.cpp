// What gpushim does while the application captures a CUDA stream into a graph.
#include <future>
#include <optional>

#include "every_api_call.hpp"
#include "host_stream.hpp"
#include "queue_blocker.hpp"

namespace conformance {
namespace {

// Every kind of call, with the large transfers and the frees that the usual ones do not reach.
void use_all_of_gpushim() {
  make_every_api_call([](const std::string& /*name*/, const std::function<void()>& step) { step(); });
  const Bytes large = noise(24 << 20);
  CHECK(device().upload(large).download() == large);
  const auto state = device().upload<uint32_t>({1});
  const auto graph = device().new_graph();
  graph.launch(portable_kernel("advance"), {1}, state, 5U);
  graph.replay();
  CHECK_SAME(state.download(), {36});
  std::promise<void> called;
  device().queue().on_done([&](const std::exception_ptr& /*failure*/) { called.set_value(); });
  called.get_future().wait();
  device().trim();
}

// Waits until `is_released` is set, or gives up. The driver reports a graph's end on a thread of its own.
bool is_released_soon(const bool& is_released) {
  for (int attempt = 0; attempt < 1000 && !is_released; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    device().queue().wait();
  }
  return is_released;
}

gpushim::Array<uint32_t> wrap_word(const HostWord& word, bool& is_released) {
  gpushim_buffer* buffer = nullptr;
  const auto note = [](void* flag) { *static_cast<bool*>(flag) = true; };
  gpushim::check(gpushim_buffer_wrap(device().get(), as_integer(word.handle), 4, note, &is_released, &buffer));
  return gpushim::Array<uint32_t>(gpushim::Buffer(buffer));
}

TEST_SUITE("streams") {
  TEST_CASE("a launch on a stream that is being captured runs only when the graph does") {
    const HostStream stream;
    const HostWord state(1);
    const CapturedGraph graph(
        stream, [&] { portable_kernel("advance").launch_on_stream(stream.handle, {1}, state.argument(), 5U); });
    device().trim();
    CHECK(state.read() == 1);
    graph.replay();
    graph.replay();
    CHECK(state.read() == 36 * 31 + 5);
  }

  TEST_CASE("a captured launch comes after the earlier work on its buffers, and sees later writes") {
    const auto advance = portable_kernel("advance");
    const auto state = device().upload<uint32_t>({0});
    advance.launch({1}, state, 0U);
    const HostStream stream;
    const QueueBlocker blocker(device().queue(), QueueBlocker::kShortTimeout);
    advance.launch({1}, state, 1U);
    const CapturedGraph graph(stream, [&] { advance.launch_on_stream(stream.handle, {1}, state, 5U); });
    graph.replay();
    CHECK_SAME(state.download(), {36});
    state.upload({2});
    graph.replay();
    CHECK_SAME(state.download(), {67});
  }

  TEST_CASE("a captured graph keeps its buffers alive, and no longer than it lives") {
    const HostStream stream;
    const HostWord state(1);
    bool is_released = false;
    std::optional<CapturedGraph> graph;
    graph.emplace(stream, [&] {
      portable_kernel("advance").launch_on_stream(stream.handle, {1}, wrap_word(state, is_released), 5U);
    });
    device().trim();
    graph->replay();
    CHECK(state.read() == 36);
    CHECK_FALSE(is_released);
    graph.reset();
    CHECK(is_released_soon(is_released));
  }

  TEST_CASE("launches, fills, copies and replays on a wrapped stream are captured") {
    const auto advance = portable_kernel("advance");
    const auto result = device().upload<uint32_t>({0, 0, 0});
    const auto steps = device().new_graph();
    steps.launch(advance, {2}, result, 1U);
    const HostStream stream;
    const CapturedGraph graph(stream, [&] {
      const auto queue = stream.wrapped();
      const auto temporary = device().allocate<uint32_t>(3);
      temporary.fill(1, queue);
      advance.launch_on(queue, {3}, temporary, 5U);
      result.copy_from(temporary, queue);
      steps.replay(queue);
    });
    const auto bystander = device().upload<uint32_t>({7, 8, 9});
    CHECK_SAME(result.download(), {0, 0, 0});
    graph.replay();
    CHECK_SAME(result.download(), {36 * 31 + 1, 36 * 31 + 1, 36});
    CHECK_SAME(bystander.download(), {7, 8, 9});
  }

  TEST_CASE("what cannot be captured is refused by name, and the capture goes on") {
    const auto advance = portable_kernel("advance");
    const auto state = device().upload<uint32_t>({1});
    const auto outside = device().queue().record();
    const HostStream stream;
    const auto queue = stream.wrapped();
    const CapturedGraph graph(stream, [&] {
      CHECK_REFUSED(queue.wait(), GPUSHIM_UNSUPPORTED, "wait", "captured");
      CHECK_REFUSED(queue.wait_for({}), GPUSHIM_UNSUPPORTED, "wait", "captured");
      CHECK_REFUSED(state.download(queue), GPUSHIM_UNSUPPORTED, "read", "captured");
      CHECK_REFUSED(state.upload({2}, queue), GPUSHIM_UNSUPPORTED, "write", "captured");
      CHECK_REFUSED(queue.record(), GPUSHIM_UNSUPPORTED, "event", "captured");
      CHECK_REFUSED(queue.after(outside), GPUSHIM_UNSUPPORTED, "event", "captured");
      CHECK_REFUSED(queue.on_done([](const std::exception_ptr&) {}), GPUSHIM_UNSUPPORTED, "captured");
      const auto range = gpushim_range_1d(1);
      const uint32_t parameters[] = {0, 0, 5};
      const gpushim_packed_call call{
          sizeof call, 0, advance.get(), queue.get(), &range, parameters, sizeof parameters, nullptr, 0, nullptr, 0};
      CHECK_REFUSED(gpushim_call(&call), GPUSHIM_UNSUPPORTED, "packed", "captured");
      advance.launch_on(queue, {1}, state, 5U);
    });
    graph.replay();
    CHECK_SAME(state.download(), {36});
  }

  TEST_CASE("nothing that gpushim does on the capturing thread or another ruins a capture") {
    for (const bool is_blocking : {false, true}) {
      const HostStream stream(is_blocking);
      const HostWord state(1);
      const auto advance = portable_kernel("advance");
      advance.launch_on_stream(nullptr, {1}, state.argument(), 0U);  // the default queue has yet to join this
      const CapturedGraph graph(stream, [&] {
        advance.launch_on_stream(stream.handle, {1}, state.argument(), 5U);
        std::async(std::launch::async, use_all_of_gpushim).get();
        use_all_of_gpushim();
      });
      call_cuda("cuStreamSynchronize", nullptr);
      graph.replay();
      CHECK(state.read() == 31 * 31 + 5);
    }
  }

  TEST_CASE("a wait during the capture of a blocking stream covers an earlier launch on the legacy stream") {
    const HostStream stream(true);
    const HostWord state(1), captured(1);
    const auto advance = portable_kernel("advance");
    advance.launch_on_stream(nullptr, {1}, captured.argument(), 0U);
    gpushim_queue* raw = nullptr;
    gpushim::check(gpushim_queue_wrap(device().get(), 0, &raw));
    const gpushim::Queue legacy(raw);
    const QueueBlocker blocker(legacy, QueueBlocker::kShortTimeout);
    advance.launch_on_stream(nullptr, {1}, state.argument(), 5U);
    const CapturedGraph graph(stream, [&] {
      advance.launch_on_stream(stream.handle, {1}, captured.argument(), 0U);
      device().queue().wait();
      CHECK_FALSE(blocker.is_blocking());
    });
    CHECK(state.read() == 36);
  }

  TEST_CASE("a thread that joins the legacy stream's work never ruins a capture that is just beginning") {
    const HostStream stream(true);
    const HostWord state(1);
    const auto advance = portable_kernel("advance");
    for (int round = 0; round < 300; ++round) {
      advance.launch_on_stream(nullptr, {1}, state.argument(), 0U);
      std::atomic<bool> has_started{false};
      auto waiter = std::async(std::launch::async, [&] {
        has_started = true;
        device().queue().wait();
      });
      while (!has_started) std::this_thread::yield();
      const CapturedGraph graph(stream, [&] {
        advance.launch_on_stream(stream.handle, {1}, state.argument(), 0U);
        waiter.get();
      });
    }
  }

  TEST_CASE("a launch on the legacy stream is refused while a blocking stream is being captured") {
    const HostStream stream(true);
    const HostWord state(1);
    const auto advance = portable_kernel("advance");
    const CapturedGraph graph(stream, [&] {
      CHECK_REFUSED(advance.launch_on_stream(nullptr, {1}, state.argument(), 0U), GPUSHIM_UNSUPPORTED, "captured");
      advance.launch_on_stream(stream.handle, {1}, state.argument(), 5U);
    });
    graph.replay();
    CHECK(state.read() == 36);
  }

  TEST_CASE("a buffer that is released during a capture waits for its work from before the capture") {
    const auto advance = portable_kernel("advance");
    const HostStream stream;
    const HostWord state(1), captured(1);
    const auto queue = stream.wrapped();
    bool is_released = false;
    auto buffer = wrap_word(state, is_released);
    advance.launch_on(queue, {1}, buffer, 5U);
    const CapturedGraph graph(stream, [&] {
      advance.launch_on(queue, {1}, captured.argument(), 0U);
      buffer = {};
      device().trim();
      CHECK_FALSE(is_released);
    });
    CHECK(is_released_soon(is_released));
    CHECK(state.read() == 36);
  }

  TEST_CASE("memory is not reused if its queue is released during a capture, with work that has not been seen to end") {
    const HostStream stream;
    const HostWord captured(1);
    const auto advance = portable_kernel("advance");
    auto queue = stream.wrapped();
    auto state = device().allocate<uint32_t>(1000);
    advance.launch_on(queue, {1}, state, 5U);
    device().trim();
    const CapturedGraph graph(stream, [&] {
      advance.launch_on(queue, {1}, captured.argument(), 0U);
      queue = {};
      state = {};
    });
    CHECK(device().property<int64_t>("pool_memory") == 0);
  }
}

}  // namespace
}  // namespace conformance

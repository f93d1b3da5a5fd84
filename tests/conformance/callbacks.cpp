// Callbacks for when an event or a queue's work is done.
#include <future>
#include <thread>

#include "checks.hpp"
#include "device_under_test.hpp"
#include "queue_blocker.hpp"

namespace conformance {
namespace {

using namespace std::chrono_literals;

// A future of what `work` returns in the callback of an event or a queue.
template <class Source, class Work>
auto when_done(const Source& source, Work work) {
  auto task = std::make_shared<std::packaged_task<decltype(work())(std::exception_ptr)>>(
      [work](const std::exception_ptr& failure) {
        if (failure) std::rethrow_exception(failure);
        return work();
      });
  auto future = task->get_future();
  source.on_done([task](const std::exception_ptr& failure) { (*task)(failure); });
  return future;
}

TEST_SUITE("portable") {
  TEST_CASE("a callback comes on another thread, sees the results, and may call gpushim") {
    const auto advance = portable_kernel("advance");
    const auto state = device().upload<uint32_t>({1});
    auto queue = device().new_queue();
    advance.launch_on(queue, {1}, state, 5U);
    auto results = when_done(queue, [&] {
      advance.launch({1}, state, 1U);
      return state.download();
    });
    const auto finished = queue.record();
    queue = {};
    CHECK_SAME(results.get(), {36 * 31 + 1});

    finished.wait();
    CHECK(when_done(finished, [] { return std::this_thread::get_id(); }).get() != std::this_thread::get_id());
    auto nested = when_done(finished, [&] { return when_done(device().queue(), [] { return 7; }); });
    CHECK(nested.get().get() == 7);
  }

  TEST_CASE("the callback thread calls each of a queue's callbacks once, in order") {
    const auto queue = device().new_queue();
    const auto state = device().allocate<uint32_t>(1);
    std::vector<int> order;
    std::future<void> last;
    for (int index = 0; index < 200; ++index) {
      state.fill(uint32_t(index), queue);
      last = when_done(queue, [&order, index] { order.push_back(index); });
    }
    last.get();
    CHECK_SAME(order, counting<int>(200));
  }

  TEST_CASE("a callback needs a function and a handle") {
    const gpushim_done_callback nothing = [](void*, gpushim_status) {};
    CHECK_REFUSED(gpushim_queue_on_done(device().queue().get(), nullptr, nullptr), GPUSHIM_INVALID_ARGUMENT,
                  "callback");
    CHECK_REFUSED(gpushim_queue_on_done(nullptr, nothing, nullptr), GPUSHIM_INVALID_ARGUMENT, "queue");
    CHECK_REFUSED(gpushim_event_on_done(nullptr, nothing, nullptr), GPUSHIM_INVALID_ARGUMENT, "event");
  }
}

TEST_SUITE("asynchronous") {
  TEST_CASE("the callback thread waits for blocked work, and meanwhile serves earlier events and other queues") {
    const auto blocked = device().new_queue(), other = device().new_queue();
    const auto before = blocked.record();
    QueueBlocker blocker(blocked);
    auto late = when_done(blocked, [&] { return blocker.is_blocking(); });
    CHECK(when_done(other, [&] { return blocker.is_blocking(); }).get());
    CHECK(when_done(before, [&] { return blocker.is_blocking(); }).get());
    CHECK(late.wait_for(50ms) == std::future_status::timeout);
    blocker.unblock();
    CHECK_FALSE(late.get());
  }
}

}  // namespace
}  // namespace conformance

#include "hold.hpp"

#include <functional>

#include "raw_drivers.hpp"
#include "subject.hpp"

namespace conformance {
namespace {

// Each of these blocks the queue, and returns what unblocks it.

std::function<void()> block_cuda(const gpushim::Queue& queue) {
  const auto opened = std::make_shared<std::promise<void>>();
  void (*wait)(void*) = [](void* user) {
    const std::unique_ptr<std::future<void>> future(static_cast<std::future<void>*>(user));
    future->wait();
  };
  const InContext context(queue.device());
  cuda("cuLaunchHostFunc", handle_of<void*>(queue), wait, new std::future<void>(opened->get_future()));
  return [opened] { opened->set_value(); };
}

std::function<void()> block_opencl(const gpushim::Queue& queue) {
  const auto* cl = &opencl(queue.device());
  cl_event opened = created(cl->clCreateUserEvent, opencl_context(queue.device()));
  succeed(cl->clEnqueueBarrierWithWaitList(handle_of<cl_command_queue>(queue), 1, &opened, nullptr));
  return [cl, opened] {
    succeed(cl->clSetUserEventStatus(opened, CL_COMPLETE));
    succeed(cl->clReleaseEvent(opened));
  };
}

}  // namespace

Hold::Hold(const gpushim::Queue& queue, std::chrono::milliseconds longest) {
  if (!is_asynchronous()) return;
  const auto unblock = queue.device().backend() == "cuda" ? block_cuda(queue) : block_opencl(queue);
  holding_ = true;
  timer_ = std::thread([this, unblock, longest, asked = asked_.get_future()] {
    asked.wait_for(longest);
    holding_ = false;
    unblock();
  });
}

void Hold::let_go() {
  if (!timer_.joinable()) return;
  asked_.set_value();
  timer_.join();
}

}  // namespace conformance

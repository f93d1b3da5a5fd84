// An event that has not happened yet. A queue that follows it keeps its work pending, which is when lifetimes matter.
#pragma once

#include <gpushim.hpp>

#include <future>
#include <optional>

#include "../hold.hpp"

namespace conformance::model {

// It ends when it is destroyed, or by itself after a few milliseconds, so a step that waits is only delayed.
class Stall {
 public:
  Stall();
  Stall(const Stall&) = delete;
  ~Stall();

  const gpushim::Event& event() const { return event_; }

 private:
  // A hold takes its queue's native handle, after which gpushim treats that queue differently. So it gets its own.
  const gpushim::Queue gate_;
  std::optional<Hold> hold_;
  std::promise<void> ended_;
  std::future<void> fake_timer_;
  gpushim::Event event_;
};

}  // namespace conformance::model

#include "ops/host/tasks.hpp"

#include <algorithm>

#include "backends/host/queue.hpp"

namespace shim::ops::host {
namespace {

class TaskJob final : public Job {
 public:
  TaskJob(uint64_t pieces, uint64_t grain, Task task) : Job(pieces, grain), task_(std::move(task)) {}
  void run(size_t /*worker*/, uint64_t first, uint64_t end) const override { task_(first, end); }

 private:
  const Task task_;
};

}  // namespace

void submit(Queue& queue, const char* name, const std::array<const View*, 4>& used, uint64_t pieces, uint64_t cost,
            const Task& task) {
  constexpr uint64_t kWorthAThread = 1 << 16;
  const auto memory = [&](size_t index) {
    return (used[index] != nullptr && !used[index]->is_scalar() ? used[index] : used[0])->allocation.get();
  };
  queue.submit({name, 0, true}, {memory(0), memory(1), memory(2), memory(3)}, [&](backend::Queue& native) {
    shim::host::enqueue(native,
                        std::make_unique<TaskJob>(pieces, divide_up(kWorthAThread, std::max<uint64_t>(cost, 1)), task));
  });
}

}  // namespace shim::ops::host

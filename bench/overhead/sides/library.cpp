#include "bench/overhead/sides/library.hpp"

#include <algorithm>

#include "bench/overhead/kernels.cl.hpp"

namespace gpushim::bench {
namespace {

void require_clang() {
  auto report = sized<gpushim_report>();
  check(gpushim_driver_report("clang", &report));
  if (report.ok == 0) throw Skipped(std::string("it needs clang: ") + report.reason);
}

class GpushimLauncher final : public Launcher {
 public:
  GpushimLauncher(const Device& device, Kernel kernel) : device_(device), kernel_(std::move(kernel)) {}

  void launch(int times) override {
    for (int done = 0; done < times; ++done) kernel_.launch_on(queue_, range_, 1, factor_, total_);
  }

  void launch_and_wait(int times) override {
    for (int done = 0; done < times; ++done) {
      kernel_.launch_on(queue_, range_, 1, factor_, total_);
      queue_.wait();
    }
  }

  void replay(int times) override {
    if (!graph_) {
      graph_ = device_.new_graph();
      for (int step = 0; step < kLaunchesPerGraph; ++step) graph_.launch(kernel_, range_, 1, factor_, total_);
    }
    for (int done = 0; done < times; ++done) graph_.replay(queue_);
  }

  // The factors alternate between 3 and -1, so each pair of launches adds 2. A launch that saw the stale contents of
  // a recycled buffer would change the total.
  void launch_on_new_buffers(int times) {
    for (int done = 0; done < times; ++done) {
      const auto factor = device_.allocate<int>(1024);
      factor.fill(done % 2 == 0 ? 3 : -1, queue_);
      kernel_.launch_on(queue_, range_, 1, factor, total_);
    }
  }

  NativeLaunch native() const { return {kernel_.native().handle, factor_.native().handle, total_.native().handle}; }

  void wait() override { queue_.wait(); }
  int total() override { return total_.download(queue_).front(); }

 private:
  Device device_;
  Kernel kernel_;
  Queue queue_ = device_.new_queue();
  Array<int> factor_ = device_.upload<int>({1}), total_ = device_.upload<int>({0});
  Range range_ = Range{kCountWorkItems}.local({kCountWorkItems});
  Graph graph_;
};

class GpushimBuffer final : public DeviceBuffer {
 public:
  GpushimBuffer(const Device& device, uint64_t size)
      : queue_(device.queue()), buffer_(device.allocate<char>(size)), size_(size) {}

  void write(const void* from, int times) override {
    for (int done = 0; done < times; ++done) buffer_.write(0, from, size_);
    queue_.wait();
  }
  void read(void* to, int times) override {
    for (int done = 0; done < times; ++done) buffer_.read(0, to, size_);
  }

 private:
  Queue queue_;
  Buffer buffer_;
  uint64_t size_;
};

class GpushimSide final : public LibrarySide {
 public:
  GpushimSide(Device device, const BackendInfo& backend) : device_(std::move(device)), backend_(backend) {}

  std::unique_ptr<Launcher> new_launcher() override {
    load();
    return std::make_unique<GpushimLauncher>(device_, count_);
  }

  std::unique_ptr<DeviceBuffer> new_buffer(uint64_t size) override {
    return std::make_unique<GpushimBuffer>(device_, size);
  }

  uint32_t allocate_and_free(uint64_t size, AllocationUse use, uint32_t fill, int times) override {
    uint32_t word = 0;
    const uint64_t filled = use == AllocationUse::queued_fill ? size : sizeof word;
    for (int done = 0; done < times; ++done) {
      const Buffer buffer = device_.allocate<char>(size);
      if (use != AllocationUse::none) {
        check(gpushim_buffer_fill(nullptr, buffer.get(), 0, filled, &fill, sizeof word));
      }
      if (use == AllocationUse::fill) queue_.wait();
      if (use == AllocationUse::fill_and_read) buffer.read(0, &word, sizeof word);
    }
    if (use == AllocationUse::queued_fill) queue_.wait();
    return word;
  }

  uint32_t call(uint32_t* words, uint64_t count, int times) override {
    load();
    const Range range = Range{count}.local({std::min<uint64_t>(count, kBumpWorkGroupSize)});
    const uint64_t pointer = 0;  // the packed parameters: one slot, in which gpushim puts the object's address
    uint32_t first = 0;
    auto object = sized<gpushim_object>();
    object.access = GPUSHIM_READ | GPUSHIM_WRITE;
    object.memory = words;
    object.size = count * sizeof *words;
    auto call = sized<gpushim_packed_call>();
    call.kernel = bump_.get();
    call.range = range.get();
    call.parameters = &pointer;
    call.parameters_size = sizeof pointer;
    call.objects = &object;
    call.object_count = 1;
    call.result = &first;
    call.result_size = sizeof first;
    for (int done = 0; done < times; ++done) check(gpushim_call(&call));
    return first;
  }

  uint64_t property(const char* name) const override {
    auto value = sized<gpushim_value>();
    check(gpushim_property_get(device_.get(), name, &value));
    return uint64_t(value.integers[0]);
  }

  void launch_on_new_buffers(Launcher& launcher, int times) override {
    static_cast<GpushimLauncher&>(launcher).launch_on_new_buffers(times);
  }

  NativeLaunch native_launch_of(Launcher& launcher) const override {
    return static_cast<GpushimLauncher&>(launcher).native();
  }

  std::string pack() const override {
    require_clang();
    return std::string(Code::from_bytes(shim::kBenchOpenClC, "kernels.cl").pack().bytes());
  }

 private:
  void load() {
    if (bump_) return;
    if (backend_.needs_clang) require_clang();
    const Program program = device_.load(backend_.code);
    count_ = program.kernel("count");
    bump_ = program.kernel("bump");
  }

  Device device_;
  const BackendInfo& backend_;
  Queue queue_ = device_.queue();
  Kernel count_, bump_;
};

}  // namespace

std::unique_ptr<LibrarySide> open_library_side(const Device& device, const BackendInfo& backend) {
  return std::make_unique<GpushimSide>(device, backend);
}

}  // namespace gpushim::bench

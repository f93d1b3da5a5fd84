// The interface of a side: one way of doing the rows' work, either through gpushim or by direct calls to the driver.
//
// A function that takes `times` contains the timed loop, so that neither side pays for this interface's virtual calls.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpushim::bench {

inline constexpr unsigned kCountWorkItems = 32;      // `count` runs as one work-group of this size
inline constexpr unsigned kBumpWorkGroupSize = 256;  // or fewer, if there are fewer words
inline constexpr int kLaunchesPerGraph = 100;

// The index of a side, in arrays that hold something for each.
enum SideId { kRaw, kLibrary };

// Thrown by a row that cannot run here. Any other exception fails the row.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Returns the driver's own pointer for a function in the loader's table, so that a call bypasses gpushim's wrapper.
template <class Function>
auto direct(const Function& function) {
  if (!function) throw Skipped("the driver lacks " + function.symbol());
  return function.pointer();
}

// The driver's handles of the `count` kernel, and of its two buffers.
struct NativeLaunch {
  uint64_t kernel, factor, total;
};

// Launches the `count` kernel on a queue of its own. Each launch adds 1 to a total in device memory.
class Launcher {
 public:
  virtual ~Launcher() = default;
  virtual void launch(int times) = 0;
  virtual void launch_and_wait(int times) = 0;
  // Queues kLaunchesPerGraph launches each time, as a graph if the side has graphs.
  virtual void replay(int times) { launch(times * kLaunchesPerGraph); }
  virtual void wait() = 0;
  virtual int total() = 0;
};

// Each copy covers the whole buffer, and the last one has completed when the function returns.
class DeviceBuffer {
 public:
  virtual ~DeviceBuffer() = default;
  virtual void write(const void* from, int times) = 0;
  virtual void read(void* to, int times) = 0;
};

// What is done with an allocation before it is freed. `fill` writes its first 4 bytes and waits. `fill_and_read` also
// reads them back. `queued_fill` fills all of it and does not wait: there is one wait after the last allocation is
// freed.
enum class AllocationUse { none, fill, fill_and_read, queued_fill };

class Side {
 public:
  virtual ~Side() = default;
  virtual std::unique_ptr<Launcher> new_launcher() = 0;
  virtual std::unique_ptr<DeviceBuffer> new_buffer(uint64_t size) = 0;
  // Returns the last word that was read, or 0 if none was.
  virtual uint32_t allocate_and_free(uint64_t size, AllocationUse use, uint32_t fill, int times) = 0;
  // Runs the `bump` kernel on host memory, as a packed call does, and returns the last call's result. `count` is at
  // most kBumpWorkGroupSize, or a multiple of it.
  virtual uint32_t call(uint32_t* words, uint64_t count, int times) = 0;
};

class RawSide : public Side {
 public:
  // A side that has no driver supports only new_buffer() and allocate_and_free().
  virtual bool has_driver() const { return true; }
  // A launcher that replays a graph of that launch, which it has captured with the driver's own calls.
  virtual std::unique_ptr<Launcher> new_capturing_launcher(const NativeLaunch& /*launch*/) {
    throw Skipped("only CUDA has graphs of its own");
  }
  // Like allocate_and_free(), from the driver's stream-ordered pool.
  virtual uint32_t allocate_and_free_pooled(uint64_t /*size*/, AllocationUse /*use*/, uint32_t /*fill*/,
                                            int /*times*/) {
    throw Skipped("only CUDA has a pool of its own");
  }
  virtual std::shared_ptr<void> allocate_pinned(uint64_t size) = 0;
  // Runs `work` with the driver's launch functions replaced by stubs, for both sides. Returns the number of launches.
  virtual int with_launches_stubbed(const std::function<void()>& work) = 0;
  // The arguments that tell start/raw.cpp which driver and device to use.
  virtual std::vector<std::string> start_arguments() const = 0;
};

class LibrarySide : public Side {
 public:
  // Reads an integer or boolean property of the device.
  virtual uint64_t property(const char* name) const = 0;
  // Allocates a buffer, fills it, launches `count` with it and releases it, and never waits. `times` must be even.
  virtual void launch_on_new_buffers(Launcher& launcher, int times) = 0;
  virtual NativeLaunch native_launch_of(Launcher& launcher) const = 0;
  // Returns the kernels as a bundle.
  virtual std::string pack() const = 0;
};

}  // namespace gpushim::bench

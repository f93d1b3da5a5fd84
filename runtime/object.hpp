// What a handle of the C API points to: a reference-counted object that knows its kind and its device.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace shim::runtime {

class Device;

// The values are unusual, so that a pointer to something else is seldom taken for a handle.
enum class Kind : uint32_t { device = 0x67730001, queue, event, buffer, code, program, kernel, graph, image, sampler };

class Object {
 public:
  Object(Kind kind, Device* device) : kind(kind), device_(device) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() noexcept;

  // Only code has no device. Devices are never destroyed, so an object needs no reference to its own.
  bool has_device() const { return device_ != nullptr; }
  Device& device() const { return *device_; }

  const Kind kind;

 protected:
  virtual ~Object() = default;

 private:
  std::atomic<uint32_t> references_{1};
  Device* device_;
};

// One reference to an object.
template <class T>
class Ref {
 public:
  template <class... Arguments>
  static Ref make(Arguments&&... arguments) {
    return Ref(new T(std::forward<Arguments>(arguments)...));
  }

  // One more reference to an object that someone else holds.
  static Ref to(T& object) {
    object.retain();
    return Ref(&object);
  }

  Ref() = default;
  Ref(Ref&& other) noexcept : object_(other.detach()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->release();
  }

  T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  // Hands the reference to the caller.
  T* detach() { return std::exchange(object_, nullptr); }

 private:
  explicit Ref(T* object) : object_(object) {}
  T* object_ = nullptr;
};

}  // namespace shim::runtime

// gpushim for C++17 and later: handles that release themselves, and failures as exceptions. gpushim.h has the rules.
#ifndef GPUSHIM_HPP
#define GPUSHIM_HPP

#include <gpushim.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <exception>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace gpushim {
inline namespace v1 {

class Error : public std::runtime_error {
 public:
  Error(gpushim_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  gpushim_status status() const noexcept { return status_; }

 private:
  gpushim_status status_;
};

// Throws an Error unless a C function's status is GPUSHIM_OK.
inline void check(gpushim_status status) {
  if (status == GPUSHIM_TIMEOUT) throw Error(status, "the work did not finish in the time given");
  if (status != GPUSHIM_OK) throw Error(status, gpushim_last_error());
}

inline void set(const std::string& name, const std::string& value) {
  check(gpushim_setting_set(name.c_str(), value.c_str()));
}

// Names a part of the trace for as long as it lives.
class TraceRange {
 public:
  explicit TraceRange(const std::string& name) { check(gpushim_trace_begin(name.c_str())); }
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange() { gpushim_trace_end(); }
};

// A zeroed C struct with its struct_size set.
template <class Struct>
Struct sized() {
  Struct result{};
  result.struct_size = sizeof(Struct);
  return result;
}

namespace detail {

constexpr gpushim_type integer_type(size_t size, bool is_signed) {
  switch (size) {
    case 1: return is_signed ? GPUSHIM_I8 : GPUSHIM_U8;
    case 2: return is_signed ? GPUSHIM_I16 : GPUSHIM_U16;
    case 4: return is_signed ? GPUSHIM_I32 : GPUSHIM_U32;
    case 8: return is_signed ? GPUSHIM_I64 : GPUSHIM_U64;
    default: return GPUSHIM_UNKNOWN;
  }
}

}  // namespace detail

// The gpushim_type of a C++ number type; UNKNOWN for any other type.
template <class T>
constexpr gpushim_type type_of() {
  if constexpr (std::is_same_v<T, float>) return GPUSHIM_F32;
  if constexpr (std::is_same_v<T, double>) return GPUSHIM_F64;
  if constexpr (std::is_integral_v<T>) return detail::integer_type(sizeof(T), std::is_signed_v<T>);
  return GPUSHIM_UNKNOWN;
}

using Value = std::variant<int64_t, bool, std::string, std::vector<int64_t>>;

struct Signature : gpushim_signature {
  std::vector<gpushim_parameter> parameters;
};

// It is given null, or the Error that a wait would throw. It runs on a thread of gpushim's, and must not throw.
using DoneCallback = std::function<void(const std::exception_ptr& failure)>;

namespace detail {

inline void call_back(void* user, gpushim_status status) noexcept {
  const std::unique_ptr<DoneCallback> callback(static_cast<DoneCallback*>(user));
  std::exception_ptr failure;
  try {
    check(status);
  } catch (...) {
    failure = std::current_exception();
  }
  (*callback)(failure);
}

template <class Raw>
void on_done(gpushim_status (*function)(Raw*, gpushim_done_callback, void*), Raw* handle, DoneCallback callback) {
  if (!callback) throw Error(GPUSHIM_INVALID_ARGUMENT, "the callback is empty");
  auto owned = std::make_unique<DoneCallback>(std::move(callback));
  check(function(handle, call_back, owned.get()));
  [[maybe_unused]] DoneCallback* given = owned.release();  // call_back() deletes it
}

// Calls a C function whose last parameter receives a new handle.
template <class Object, class Function, class... Arguments>
Object make(Function function, Arguments... arguments) {
  typename Object::Raw* raw = nullptr;
  check(function(arguments..., &raw));
  return Object(raw);
}

inline bool finished(gpushim_status status) {
  if (status != GPUSHIM_TIMEOUT) check(status);
  return status == GPUSHIM_OK;
}

inline uint64_t limit(std::chrono::nanoseconds time) { return time.count() < 0 ? 0 : uint64_t(time.count()); }

inline std::string utf8(const std::filesystem::path& path) {
  const auto text = path.u8string();
  return {text.begin(), text.end()};
}

// A count too large to give in bytes becomes a size that every check refuses.
template <class T>
constexpr uint64_t bytes(uint64_t count) {
  return count > UINT64_MAX / sizeof(T) ? UINT64_MAX : count * sizeof(T);
}

// An argument's `element` for a T: a number, or a type such as std::complex or std::array that is made of one number
// type. Those made of chars count as raw bytes.
template <class T, class = void>
struct Element {
  static constexpr gpushim_type value = type_of<T>();
};

template <class T>
struct Element<T,
               std::enable_if_t<std::is_arithmetic_v<typename T::value_type> && (sizeof(typename T::value_type) > 1)>> {
  using Number = typename T::value_type;
  static constexpr gpushim_type value =
      type_of<Number>() | (sizeof(T) == 3 * sizeof(Number) ? GPUSHIM_ELEMENT_TRIPLES : 0);
};

inline std::vector<Signature> signatures(void* object) {
  uint32_t count = 0;
  check(gpushim_signature_count(object, &count));
  std::vector<Signature> all(count, Signature{sized<gpushim_signature>(), {}});
  for (uint32_t index = 0; index < count; ++index) {
    check(gpushim_signature_get(object, index, &all[index]));
    auto& parameters = all[index].parameters;
    parameters.resize(size_t(std::max(all[index].parameter_count, 0)), sized<gpushim_parameter>());
    for (uint32_t position = 0; position < parameters.size(); ++position) {
      check(gpushim_signature_parameter(object, index, position, &parameters[position]));
    }
  }
  return all;
}

}  // namespace detail

// Holds one reference to an object. Copies refer to the same object.
template <class T>
class Handle {
 public:
  using Raw = T;
  Handle() = default;
  explicit Handle(T* adopted) noexcept : raw_(adopted) {}
  Handle(const Handle& other) noexcept : raw_(other.raw_) { gpushim_retain(raw_); }
  Handle(Handle&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() { gpushim_release(raw_); }

  T* get() const noexcept { return raw_; }
  explicit operator bool() const noexcept { return raw_ != nullptr; }
  bool operator==(const Handle& other) const noexcept { return raw_ == other.raw_; }
  bool operator!=(const Handle& other) const noexcept { return raw_ != other.raw_; }

  gpushim_native native() const {
    auto result = sized<gpushim_native>();
    check(gpushim_native_get(raw_, &result));
    return result;
  }

 private:
  T* raw_ = nullptr;
};

// A handle with properties.
template <class T>
class Described : public Handle<T> {
 public:
  using Handle<T>::Handle;

  Value property(const std::string& name) const {
    auto value = sized<gpushim_value>();
    check(gpushim_property_get(this->get(), name.c_str(), &value));
    if (value.kind == GPUSHIM_VALUE_TEXT) return std::string(value.text);
    if (value.kind == GPUSHIM_VALUE_BOOLEAN) return value.integers[0] != 0;
    if (value.kind == GPUSHIM_VALUE_INTEGER) return value.integers[0];
    return std::vector<int64_t>(value.integers, value.integers + value.count);
  }
  template <class Alternative>
  Alternative property(const std::string& name) const {
    return std::get<Alternative>(property(name));
  }
  std::vector<std::string> property_names() const {
    std::vector<std::string> names;
    while (true) {
      const char* name = nullptr;
      check(gpushim_property_name(this->get(), uint32_t(names.size()), &name));
      if (name == nullptr) return names;
      names.emplace_back(name);
    }
  }
  std::string name() const { return property<std::string>("name"); }
};

class Device;

class Event : public Handle<gpushim_event> {
 public:
  using Handle::Handle;
  void wait() const { check(gpushim_event_wait(get(), GPUSHIM_FOREVER)); }
  bool wait_for(std::chrono::nanoseconds time) const {
    return detail::finished(gpushim_event_wait(get(), detail::limit(time)));
  }
  void on_done(DoneCallback callback) const { detail::on_done(gpushim_event_on_done, get(), std::move(callback)); }
  double seconds_since(const Event& start) const {
    double seconds = 0;
    check(gpushim_event_elapsed(start.get(), get(), &seconds));
    return seconds;
  }
};

// An empty Queue stands for the default queue wherever one is passed.
class Queue : public Handle<gpushim_queue> {
 public:
  using Handle::Handle;
  Device device() const;
  void wait() const { check(gpushim_queue_wait(get(), GPUSHIM_FOREVER)); }
  bool wait_for(std::chrono::nanoseconds time) const {
    return detail::finished(gpushim_queue_wait(get(), detail::limit(time)));
  }
  void on_done(DoneCallback callback) const { detail::on_done(gpushim_queue_on_done, get(), std::move(callback)); }
  void after(const Event& event) const { check(gpushim_queue_after(get(), event.get())); }
  Event record() const { return detail::make<Event>(gpushim_event_record, get()); }
};

// A position or a size along up to three axes: {x}, {x, y} or {x, y, z}. An axis that is left out is `kRest`.
template <uint64_t kRest>
struct Axes {
  template <class... Integers, class = std::enable_if_t<(std::is_integral_v<Integers> && ...)>>
  Axes(Integers... given) : values{static_cast<uint64_t>(given)...} {
    for (size_t axis = sizeof...(given); axis < values.size(); ++axis) values[axis] = kRest;
  }
  std::array<uint64_t, 3> values;
};
using Origin = Axes<0>;
using RegionSize = Axes<1>;

// Device memory with no element type. It can be passed for any pointer parameter.
class Buffer : public Handle<gpushim_buffer> {
 public:
  using Handle::Handle;
  Device device() const;
  uint64_t size_bytes() const { return gpushim_buffer_size(get()); }
  Buffer view_bytes(uint64_t offset, uint64_t size) const {
    return detail::make<Buffer>(gpushim_buffer_view, get(), offset, size);
  }
  void write(uint64_t offset, const void* data, uint64_t size, const Queue& queue = {}) const {
    check(gpushim_buffer_write(queue.get(), get(), offset, data, size));
  }
  void read(uint64_t offset, void* data, uint64_t size, const Queue& queue = {}) const {
    check(gpushim_buffer_read(queue.get(), get(), offset, data, size));
  }
  // Copies all of `from` to the start of this buffer.
  void copy_from(const Buffer& from, const Queue& queue = {}) const {
    check(gpushim_buffer_copy(queue.get(), get(), 0, from.get(), 0, from.size_bytes()));
  }
};

// A range of a buffer that the host can address: see gpushim_buffer_map(). Its destructor unmaps it, but only unmap()
// can report a failure.
template <class T>
class Mapping {
 public:
  Mapping(Buffer buffer, uint64_t first, uint64_t count, uint32_t access, Queue queue)
      : buffer_(std::move(buffer)), queue_(std::move(queue)), size_(count) {
    check(gpushim_buffer_map(queue_.get(), buffer_.get(), detail::bytes<T>(first), detail::bytes<T>(count), access,
                             &pointer_));
  }
  Mapping(Mapping&& other) noexcept
      : buffer_(std::move(other.buffer_)),
        queue_(std::move(other.queue_)),
        size_(std::exchange(other.size_, 0)),
        pointer_(std::exchange(other.pointer_, nullptr)) {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping() {
    if (pointer_ != nullptr) gpushim_buffer_unmap(queue_.get(), buffer_.get(), pointer_);
  }

  void unmap() {
    if (pointer_ != nullptr) check(gpushim_buffer_unmap(queue_.get(), buffer_.get(), pointer_));
    pointer_ = nullptr;
    size_ = 0;
  }
  T* data() const noexcept { return static_cast<T*>(pointer_); }
  uint64_t size() const noexcept { return size_; }
  T* begin() const noexcept { return data(); }
  T* end() const noexcept { return data() + size_; }
  T& operator[](uint64_t index) const noexcept { return data()[index]; }

 private:
  Buffer buffer_;
  Queue queue_;
  uint64_t size_;
  void* pointer_ = nullptr;
};

// A buffer whose sizes count elements. A launch checks T against the type that the parameter points to, if T is a
// number, a std::complex or a std::array of numbers. Pass Buffer(array) to skip that check.
template <class T>
class Array : public Buffer {
  static_assert(std::is_trivially_copyable_v<T>, "a device holds only plain data");

 public:
  Array() = default;
  explicit Array(Buffer buffer) : Buffer(std::move(buffer)) {}
  uint64_t size() const { return size_bytes() / sizeof(T); }
  Array view(uint64_t first, uint64_t count) const {
    return Array(view_bytes(detail::bytes<T>(first), detail::bytes<T>(count)));
  }
  void upload(const std::vector<T>& values, const Queue& queue = {}) const {
    write(0, values.data(), values.size() * sizeof(T), queue);
  }
  std::vector<T> download(const Queue& queue = {}) const {
    std::vector<T> values(size());
    read(0, values.data(), values.size() * sizeof(T), queue);
    return values;
  }
  void fill(const T& value, const Queue& queue = {}) const {
    check(gpushim_buffer_fill(queue.get(), get(), 0, size() * sizeof(T), &value, sizeof(T)));
  }
  Mapping<T> map(uint32_t access = GPUSHIM_READ | GPUSHIM_WRITE, const Queue& queue = {}) const {
    return Mapping<T>(*this, 0, size(), access, queue);
  }
  // The elements of a pinned array.
  T* data() const {
    void* pointer = nullptr;
    check(gpushim_buffer_host_pointer(get(), &pointer));
    return static_cast<T*>(pointer);
  }
};

// An order and a channel type, such as {GPUSHIM_ORDER_RGBA, GPUSHIM_CHANNEL_UNORM8}.
struct ImageFormat {
  uint32_t order, channel_type;
};

// Red, green, blue and alpha.
using Color = std::array<double, 4>;

class Image : public Handle<gpushim_image> {
 public:
  using Handle::Handle;
  Device device() const;
  gpushim_image_info info() const {
    auto result = sized<gpushim_image_info>();
    check(gpushim_image_describe(get(), &result));
    return result;
  }
  RegionSize size() const {
    const gpushim_image_info all = info();
    return {all.size[0], all.size[1], all.size[2]};
  }
  uint64_t size_bytes() const {
    const gpushim_image_info all = info();
    return all.size[0] * all.size[1] * all.size[2] * all.pixel_size;
  }

  // These four are for the whole image, with no padding. T is a channel or a pixel.
  void write(const void* data, uint64_t size, const Queue& queue = {}) const {
    check(gpushim_image_write(queue.get(), get(), data, size));
  }
  void read(void* data, uint64_t size, const Queue& queue = {}) const {
    check(gpushim_image_read(queue.get(), get(), data, size));
  }
  template <class T>
  void upload(const std::vector<T>& values, const Queue& queue = {}) const {
    static_assert(std::is_trivially_copyable_v<T>, "a device holds only plain data");
    write(values.data(), values.size() * sizeof(T), queue);
  }
  template <class T>
  std::vector<T> download(const Queue& queue = {}) const {
    static_assert(std::is_trivially_copyable_v<T>, "a device holds only plain data");
    std::vector<T> values(size_bytes() / sizeof(T));
    read(values.data(), values.size() * sizeof(T), queue);
    return values;
  }

  void fill(const Color& color, const Queue& queue = {}) const {
    check(gpushim_image_fill(queue.get(), get(), nullptr, nullptr, color.data()));
  }
  void fill(const Color& color, const Origin& origin, const RegionSize& size, const Queue& queue = {}) const {
    check(gpushim_image_fill(queue.get(), get(), origin.values.data(), size.values.data(), color.data()));
  }
};

class Sampler : public Handle<gpushim_sampler> {
 public:
  using Handle::Handle;
  Device device() const;
};

// The ends of a rectangular copy: see gpushim_copy_end. They hold no reference.
inline gpushim_copy_end at(const Image& image, const Origin& origin = {}) {
  return gpushim_at_image(image.get(), origin.values[0], origin.values[1], origin.values[2]);
}
inline gpushim_copy_end at(const Buffer& buffer, uint64_t offset = 0, uint64_t row_pitch = 0,
                           uint64_t slice_pitch = 0) {
  return gpushim_at_buffer(buffer.get(), offset, row_pitch, slice_pitch);
}
// Const memory can only be a copy's source.
inline gpushim_copy_end at_memory(const void* memory, uint64_t row_pitch = 0, uint64_t slice_pitch = 0) {
  return gpushim_at_memory(const_cast<void*>(memory), row_pitch, slice_pitch);
}

inline void copy_region(const gpushim_copy_end& to, const gpushim_copy_end& from, const RegionSize& size,
                        const Queue& queue = {}) {
  check(gpushim_copy_region(queue.get(), &to, &from, size.values.data()));
}

// The size of a launch: {n}, or Range{width, height}.local({16, 16}), or Range::grid({blocks}, {threads}).
class Range {
 public:
  // One to three sizes of any integer type.
  struct Sizes {
    template <class... Integers, class = std::enable_if_t<(std::is_integral_v<Integers> && ...)>>
    Sizes(Integers... sizes) : values{static_cast<uint64_t>(sizes)...}, count(sizeof...(sizes)) {}
    std::array<uint64_t, 3> values;
    uint16_t count;
  };

  template <class... Integers, class = std::enable_if_t<(std::is_integral_v<Integers> && ...)>>
  Range(Integers... global) : Range(Sizes(global...)) {}
  explicit Range(const gpushim_range& raw) : raw_(raw) {}
  static Range grid(const Sizes& blocks, const Sizes& threads) {
    Range range = Range(blocks).local(threads);
    range.raw_.flags |= GPUSHIM_RANGE_GRID;
    return range;
  }

  // As many blocks as the device can run at once.
  static Range largest_grid(const Sizes& threads) {
    Range range = Range(0).local(threads);
    range.raw_.flags |= GPUSHIM_RANGE_LARGEST_GRID;
    return range;
  }

  Range local(const Sizes& sizes) const { return Range(*this).assign(&gpushim_range::local, sizes, 1); }
  Range offset(const Sizes& sizes) const { return Range(*this).assign(&gpushim_range::offset, sizes, 0); }
  Range cluster(const Sizes& sizes) const { return Range(*this).assign(&gpushim_range::cluster, sizes, 1); }
  Range cooperative() const {
    Range range = *this;
    range.raw_.flags |= GPUSHIM_RANGE_COOPERATIVE;
    return range;
  }
  Range round_up() const {
    Range range = *this;
    range.raw_.flags |= GPUSHIM_RANGE_ROUND_UP;
    return range;
  }
  Range shared_bytes(uint64_t size) const {
    Range range = *this;
    range.raw_.shared_bytes = size;
    return range;
  }
  const gpushim_range* get() const noexcept { return &raw_; }

 private:
  explicit Range(const Sizes& global) { assign(&gpushim_range::global, global, 1); }
  template <class Field>
  Range& assign(Field field, const Sizes& sizes, uint64_t rest) {
    for (size_t axis = 0; axis < 3; ++axis) (raw_.*field)[axis] = axis < sizes.count ? sizes.values[axis] : rest;
    raw_.dimensions = std::max(raw_.dimensions, sizes.count);
    return *this;
  }

  gpushim_range raw_ = sized<gpushim_range>();
};

// The argument for a `local` pointer parameter.
struct Local {
  uint64_t bytes;
};

// The argument for `count` elements of the caller's own memory. A const T is read-only.
template <class T>
gpushim_argument address(T* first, uint64_t count) {
  const gpushim_type read_only = std::is_const_v<T> ? gpushim_type{GPUSHIM_ELEMENT_READ_ONLY} : 0;
  return gpushim_arg_address(reinterpret_cast<uint64_t>(first), detail::bytes<T>(count),
                             detail::Element<std::remove_const_t<T>>::value | read_only);
}

// Turns a C++ value into a launch's argument. The result may point into `value`.
template <class T>
gpushim_argument argument(const T& value) {
  if constexpr (std::is_same_v<T, gpushim_argument>) {
    return value;
  } else if constexpr (std::is_base_of_v<Buffer, T>) {
    return gpushim_arg_buffer(value.get());
  } else if constexpr (std::is_base_of_v<Image, T>) {
    return gpushim_arg_image(value.get());
  } else if constexpr (std::is_base_of_v<Sampler, T>) {
    return gpushim_arg_sampler(value.get());
  } else if constexpr (std::is_null_pointer_v<T>) {
    return gpushim_arg_buffer(nullptr);
  } else if constexpr (std::is_same_v<T, Local>) {
    return gpushim_arg_local(value.bytes);
  } else if constexpr (type_of<T>() != GPUSHIM_UNKNOWN) {
    gpushim_argument number{type_of<T>(), GPUSHIM_UNKNOWN, {0}, 0};
    std::memcpy(&number.value, &value, sizeof value);
    return number;
  } else {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                  "a kernel takes numbers, plain structs, buffers, images and samplers; upload host memory first");
    gpushim_argument bytes = gpushim_arg_bytes(&value, sizeof value);
    bytes.element = detail::Element<T>::value;
    return bytes;
  }
}

template <class T>
gpushim_argument argument(const Array<T>& array) {
  gpushim_argument result = gpushim_arg_buffer(array.get());
  result.element = detail::Element<T>::value;
  return result;
}

class Kernel : public Described<gpushim_kernel> {
 public:
  using Described::Described;
  Device device() const;
  Signature signature() const { return detail::signatures(get()).front(); }
  uint64_t resident_groups(const Range& range) const {
    uint64_t count = 0;
    check(gpushim_kernel_resident_groups(get(), range.get(), &count));
    return count;
  }

  template <class... Values>
  void launch(const Range& range, const Values&... values) const {
    launch_on(Queue(), range, values...);
  }
  template <class... Values>
  void launch_on(const Queue& queue, const Range& range, const Values&... values) const {
    const std::array<gpushim_argument, sizeof...(Values)> arguments{{gpushim::argument(values)...}};
    check(gpushim_launch(queue.get(), get(), range.get(), arguments.data(), uint32_t(arguments.size())));
  }
  // `stream` is a CUstream or a cudaStream_t.
  template <class... Values>
  void launch_on_stream(void* stream, const Range& range, const Values&... values) const {
    const std::array<gpushim_argument, sizeof...(Values)> arguments{{gpushim::argument(values)...}};
    check(gpushim_launch_on_stream(reinterpret_cast<uint64_t>(stream), get(), range.get(), arguments.data(),
                                   uint32_t(arguments.size())));
  }
};

// Launches, copies and fills, recorded once and replayed many times.
class Graph : public Handle<gpushim_graph> {
 public:
  using Handle::Handle;
  Device device() const;
  uint32_t size() const { return gpushim_graph_size(get()); }

  // These append a step and return its number.
  template <class... Values>
  uint32_t launch(const Kernel& kernel, const Range& range, const Values&... values) const {
    const std::array<gpushim_argument, sizeof...(Values)> arguments{{gpushim::argument(values)...}};
    uint32_t step = 0;
    check(gpushim_graph_append_launch(get(), kernel.get(), range.get(), arguments.data(), uint32_t(arguments.size()),
                                      &step));
    return step;
  }
  // Copies all of `from` to the start of `to`.
  uint32_t copy(const Buffer& to, const Buffer& from) const {
    uint32_t step = 0;
    check(gpushim_graph_append_copy(get(), to.get(), 0, from.get(), 0, from.size_bytes(), &step));
    return step;
  }
  template <class T>
  uint32_t fill(const Array<T>& array, const std::common_type_t<T>& value) const {
    uint32_t step = 0;
    check(gpushim_graph_append_fill(get(), array.get(), 0, array.size() * sizeof(T), &value, sizeof(T), &step));
    return step;
  }

  // These append a step too, unless they are given the number of one to replace.
  uint32_t copy_region(const gpushim_copy_end& to, const gpushim_copy_end& from, const RegionSize& size,
                       uint32_t step = GPUSHIM_GRAPH_APPEND) const {
    check(gpushim_graph_copy_region(get(), &to, &from, size.values.data(), &step));
    return step;
  }
  uint32_t fill(const Image& image, const Color& color, uint32_t step = GPUSHIM_GRAPH_APPEND) const {
    return fill(image, color, {}, image.size(), step);
  }
  uint32_t fill(const Image& image, const Color& color, const Origin& origin, const RegionSize& size,
                uint32_t step = GPUSHIM_GRAPH_APPEND) const {
    check(gpushim_graph_fill_image(get(), image.get(), origin.values.data(), size.values.data(), color.data(), &step));
    return step;
  }

  // These replace a step of any kind.
  template <class... Values>
  void set_launch(uint32_t step, const Kernel& kernel, const Range& range, const Values&... values) const {
    const std::array<gpushim_argument, sizeof...(Values)> arguments{{gpushim::argument(values)...}};
    check(gpushim_graph_launch(get(), step, kernel.get(), range.get(), arguments.data(), uint32_t(arguments.size())));
  }
  void set_copy(uint32_t step, const Buffer& to, const Buffer& from) const {
    check(gpushim_graph_copy(get(), step, to.get(), 0, from.get(), 0, from.size_bytes()));
  }
  template <class T>
  void set_fill(uint32_t step, const Array<T>& array, const std::common_type_t<T>& value) const {
    check(gpushim_graph_fill(get(), step, array.get(), 0, array.size() * sizeof(T), &value, sizeof(T)));
  }

  template <class T>
  void set_argument(uint32_t step, uint32_t position, const T& value) const {
    const gpushim_argument changed = gpushim::argument(value);
    check(gpushim_graph_set_argument(get(), step, position, &changed));
  }
  void replay(const Queue& queue = {}) const { check(gpushim_graph_replay(queue.get(), get())); }
};

struct BuildOptions;

class Code : public Handle<gpushim_code> {
 public:
  using Handle::Handle;
  static Code from_bytes(std::string_view bytes, const std::string& name = "",
                         gpushim_code_kind kind = GPUSHIM_CODE_DETECT) {
    return detail::make<Code>(gpushim_code_create, bytes.data(), bytes.size(), name.c_str(), kind);
  }
  static Code from_file(const std::filesystem::path& path, gpushim_code_kind kind = GPUSHIM_CODE_DETECT) {
    return detail::make<Code>(gpushim_code_read, detail::utf8(path).c_str(), kind);
  }
  gpushim_code_kind kind() const { return gpushim_code_kind_of(get()); }
  std::vector<Signature> signatures() const { return detail::signatures(get()); }
  std::string log() const { return gpushim_code_log(get()); }
  // The bytes last as long as the code.
  std::string_view bytes() const {
    const void* data = nullptr;
    uint64_t size = 0;
    check(gpushim_code_bytes(get(), &data, &size));
    return {static_cast<const char*>(data), size};
  }
  // These make a bundle. See gpushim_pack_options.
  Code pack() const { return detail::make<Code>(gpushim_code_pack, get(), nullptr); }
  Code pack(const std::vector<BuildOptions>& variants, const std::string& targets = "",
            const std::vector<Code>& more = {}) const;
};

// See gpushim_build_options.
struct BuildOptions {
  std::vector<std::string> defines{};
  std::vector<std::filesystem::path> include_folders{};
  std::vector<std::pair<std::string, std::string>> headers{};  // name and text
  uint32_t math = GPUSHIM_MATH_DEFAULT;
  std::vector<std::string> cuda_flags{};
  std::vector<std::string> opencl_flags{};
  std::vector<Code> link{};
  std::vector<std::string> instantiate{};
  std::string selector{};
};

namespace detail {

// The C struct for options, which must outlive it.
class RawOptions {
 public:
  explicit RawOptions(const BuildOptions& options) {
    const auto text = [](const std::string& item) { return item.c_str(); };
    const auto header = [](const auto& item) {
      return gpushim_header{item.first.c_str(), item.second.data(), item.second.size()};
    };
    for (const auto& folder : options.include_folders) paths_.push_back(utf8(folder));
    raw_.math = options.math;
    raw_.selector = options.selector.c_str();
    list(raw_.defines, raw_.define_count, defines_, options.defines, text);
    list(raw_.include_folders, raw_.include_folder_count, folders_, paths_, text);
    list(raw_.headers, raw_.header_count, headers_, options.headers, header);
    list(raw_.cuda_flags, raw_.cuda_flag_count, cuda_, options.cuda_flags, text);
    list(raw_.opencl_flags, raw_.opencl_flag_count, opencl_, options.opencl_flags, text);
    list(raw_.link, raw_.link_count, link_, options.link, [](const Code& item) { return item.get(); });
    list(raw_.instantiate, raw_.instantiate_count, templates_, options.instantiate, text);
  }
  RawOptions(const RawOptions&) = delete;
  RawOptions& operator=(const RawOptions&) = delete;
  const gpushim_build_options& raw() const { return raw_; }

 private:
  template <class Raw, class Items, class Convert>
  static void list(const Raw*& first, uint64_t& count, std::vector<Raw>& kept, const Items& items, Convert convert) {
    for (const auto& item : items) kept.push_back(convert(item));
    first = kept.data();
    count = kept.size();
  }

  gpushim_build_options raw_ = sized<gpushim_build_options>();
  std::vector<std::string> paths_;
  std::vector<const char*> defines_, folders_, cuda_, opencl_, templates_;
  std::vector<gpushim_header> headers_;
  std::vector<gpushim_code*> link_;
};

}  // namespace detail

inline Code Code::pack(const std::vector<BuildOptions>& variants, const std::string& targets,
                       const std::vector<Code>& more) const {
  const std::vector<detail::RawOptions> kept(variants.begin(), variants.end());
  std::vector<const gpushim_build_options*> each(kept.size());
  std::transform(kept.begin(), kept.end(), each.begin(), [](const auto& variant) { return &variant.raw(); });
  std::vector<gpushim_code*> files(more.size());
  std::transform(more.begin(), more.end(), files.begin(), [](const Code& file) { return file.get(); });
  const gpushim_pack_options options{sizeof options, 0,           targets.c_str(), each.data(), each.size(),
                                     files.data(),   files.size()};
  return detail::make<Code>(gpushim_code_pack, get(), &options);
}

class Program : public Handle<gpushim_program> {
 public:
  using Handle::Handle;
  Device device() const;
  std::string log() const { return gpushim_program_log(get()); }
  std::vector<Signature> signatures() const { return detail::signatures(get()); }
  Kernel kernel(const std::string& name) const {
    return detail::make<Kernel>(gpushim_program_kernel, get(), name.c_str());
  }
  template <class T>
  Array<T> global(const std::string& name) const {
    return Array<T>(detail::make<Buffer>(gpushim_program_global, get(), name.c_str()));
  }
};

class Device : public Described<gpushim_device> {
 public:
  using Described::Described;
  std::string id() const { return property<std::string>("id"); }
  std::string backend() const { return property<std::string>("backend"); }
  Queue queue() const { return detail::make<Queue>(gpushim_queue_default, get()); }
  Queue new_queue() const { return detail::make<Queue>(gpushim_queue_create, get()); }
  Graph new_graph() const { return detail::make<Graph>(gpushim_graph_create, get()); }
  void trim() const { check(gpushim_device_trim(get())); }

  template <class T>
  Array<T> allocate(uint64_t count, uint32_t flags = 0) const {
    return Array<T>(detail::make<Buffer>(gpushim_buffer_create, get(), detail::bytes<T>(count), flags));
  }
  template <class T>
  Array<T> pinned(uint64_t count) const {
    return allocate<T>(count, GPUSHIM_BUFFER_PINNED);
  }
  template <class T>
  Array<T> upload(const std::vector<T>& values) const {
    auto array = allocate<T>(values.size());
    array.upload(values);
    return array;
  }

  // `kind` is such as GPUSHIM_IMAGE_2D. See gpushim_image_info.
  Image image(uint32_t kind, const ImageFormat& format, const RegionSize& size, uint32_t access = 0) const {
    return make_image(kind, format, size, access, nullptr);
  }
  // An image1d_buffer_t, whose pixels are the start of the buffer.
  Image image(const Buffer& buffer, const ImageFormat& format, uint64_t width, uint32_t access = 0) const {
    return make_image(GPUSHIM_IMAGE_1D_BUFFER, format, width, access, buffer.get());
  }
  Sampler sampler(bool normalized = false, uint32_t addressing = GPUSHIM_ADDRESSING_CLAMP_TO_EDGE,
                  uint32_t filter = GPUSHIM_FILTER_NEAREST) const {
    return detail::make<Sampler>(gpushim_sampler_create, get(), uint32_t{normalized}, addressing, filter);
  }

  // On an empty Device, these choose the best device that can run the code.
  Program build(const Code& code, const BuildOptions& options = {}) const {
    return detail::make<Program>(gpushim_program_build, get(), code.get(), &detail::RawOptions(options).raw());
  }
  Program load(std::string_view code, const BuildOptions& options = {}) const {
    return build(Code::from_bytes(code), options);
  }
  Program load_file(const std::filesystem::path& path, const BuildOptions& options = {}) const {
    return build(Code::from_file(path), options);
  }

 private:
  Image make_image(uint32_t kind, const ImageFormat& format, const RegionSize& size, uint32_t access,
                   gpushim_buffer* buffer) const {
    const auto& [width, height, depth] = size.values;
    const gpushim_image_info info{sizeof info, kind, format.order, format.channel_type, {width, height, depth},
                                  access,      0,    buffer};
    return detail::make<Image>(gpushim_image_create, get(), &info);
  }
};

inline Device Queue::device() const { return detail::make<Device>(gpushim_device_of, get()); }
inline Device Buffer::device() const { return detail::make<Device>(gpushim_device_of, get()); }
inline Device Image::device() const { return detail::make<Device>(gpushim_device_of, get()); }
inline Device Sampler::device() const { return detail::make<Device>(gpushim_device_of, get()); }
inline Device Kernel::device() const { return detail::make<Device>(gpushim_device_of, get()); }
inline Device Graph::device() const { return detail::make<Device>(gpushim_device_of, get()); }
inline Device Program::device() const { return detail::make<Device>(gpushim_device_of, get()); }

inline Device device(const std::string& selector = "") {
  return detail::make<Device>(gpushim_device_select, selector.c_str());
}

inline std::vector<Device> devices(const std::string& selector = "", uint32_t flags = 0) {
  uint32_t count = 0;
  check(gpushim_device_list(selector.c_str(), flags, nullptr, 0, &count));
  std::vector<gpushim_device*> raw(count);
  check(gpushim_device_list(selector.c_str(), flags, raw.data(), count, &count));
  return std::vector<Device>(raw.begin(), raw.end());
}

// These build for the best device that can run the code.
inline Program build(const Code& code, const BuildOptions& options = {}) { return Device().build(code, options); }
inline Program load(std::string_view code, const BuildOptions& options = {}) { return Device().load(code, options); }
inline Program load_file(const std::filesystem::path& path, const BuildOptions& options = {}) {
  return Device().load_file(path, options);
}

}  // namespace v1
}  // namespace gpushim

#endif

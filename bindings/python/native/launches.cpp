// Converts a launch's range and arguments, both for a direct call of a kernel and for a step of a graph.
#include "dlpack.hpp"

// After Python.h.
#include <algorithm>
#include <array>

namespace python {
namespace {

// A launch's keyword arguments. Each is None if it was not given.
struct Keywords {
  Keywords(CallScope& scope, PyObject* given);

  PyObject *size = Py_None, *local = Py_None, *queue = Py_None, *grid = Py_None, *offset = Py_None;
  PyObject *shared_bytes = Py_None, *round_up = Py_None, *cluster = Py_None, *cooperative = Py_None;
};

Keywords::Keywords(CallScope& scope, PyObject* given) {
  using Known = std::pair<PyObject*, PyObject * Keywords::*>;
  const auto named = PyUnicode_InternFromString;
  static const std::array<Known, 9> kKnown{{{named("size"), &Keywords::size},
                                            {named("local"), &Keywords::local},
                                            {named("queue"), &Keywords::queue},
                                            {named("grid"), &Keywords::grid},
                                            {named("offset"), &Keywords::offset},
                                            {named("shared_bytes"), &Keywords::shared_bytes},
                                            {named("round_up"), &Keywords::round_up},
                                            {named("cluster"), &Keywords::cluster},
                                            {named("cooperative"), &Keywords::cooperative}}};
  PyObject *name = nullptr, *value = nullptr;
  for (Py_ssize_t at = 0; given != nullptr && PyDict_Next(given, &at, &name, &value) != 0;) {
    // A keyword in the program's source is interned, so comparing pointers nearly always finds it.
    const auto* found = std::find_if(kKnown.begin(), kKnown.end(), [&](const Known& one) { return one.first == name; });
    if (found == kKnown.end()) {
      const auto is_equal = [&](const Known& one) { return PyObject_RichCompareBool(one.first, name, Py_EQ) == 1; };
      found = std::find_if(kKnown.begin(), kKnown.end(), is_equal);
    }
    if (found == kKnown.end())
      refuse_type("a kernel's arguments are positional, and a launch has no option " + repr_of(scope, name));
    this->*found->second = value;
  }
}

// Reads one number or a sequence of 1 to 3, and returns their count. The remaining axes are set to `left_out`.
uint16_t read_sizes(CallScope& scope, PyObject* given, uint64_t* sizes, uint64_t left_out) {
  if (given == Py_None) return 0;
  std::fill_n(sizes, 3, left_out);
  // A NumPy array has __index__ too, whatever its shape.
  const bool is_one = PyLong_Check(given) || (PyIndex_Check(given) != 0 && PySequence_Check(given) == 0);
  if (is_one || PyFloat_Check(given)) {
    sizes[0] = size_of(scope, given);
    return 1;
  }
  PyObject* items = PyTuple_CheckExact(given) ? given : scope.own(PySequence_Tuple(given));
  const Py_ssize_t count = PyTuple_Size(items);
  if (count < 1 || count > 3) refuse("a launch's sizes must be 1 to 3 numbers, not " + repr_of(scope, given));
  for (Py_ssize_t axis = 0; axis < count; ++axis) sizes[axis] = size_of(scope, PyTuple_GetItem(items, axis));
  return uint16_t(count);
}

bool is_set(PyObject* option) {
  const int truth = option != Py_None ? PyObject_IsTrue(option) : 0;
  if (truth < 0) throw PythonError();
  return truth != 0;
}

gpushim_range range_of(CallScope& scope, const Keywords& given) {
  const bool is_grid = given.grid != Py_None;
  if (is_grid == (given.size != Py_None))
    refuse_type("a launch takes either size=, which counts work-items, or grid=, which counts work-groups");
  const bool is_largest =
      is_grid && PyUnicode_Check(given.grid) && PyUnicode_CompareWithASCIIString(given.grid, "max") == 0;
  gpushim_range range = gpushim_range_1d(0);
  const uint16_t axes = is_largest ? 1 : read_sizes(scope, is_grid ? given.grid : given.size, range.global, 1);
  range.dimensions =
      std::max({axes, read_sizes(scope, given.local, range.local, 1), read_sizes(scope, given.offset, range.offset, 0),
                read_sizes(scope, given.cluster, range.cluster, 1)});
  if (given.shared_bytes != Py_None) range.shared_bytes = size_of(scope, given.shared_bytes);
  if (is_grid) range.flags |= is_largest ? GPUSHIM_RANGE_LARGEST_GRID : GPUSHIM_RANGE_GRID;
  if (is_set(given.round_up)) range.flags |= GPUSHIM_RANGE_ROUND_UP;
  if (is_set(given.cooperative)) range.flags |= GPUSHIM_RANGE_COOPERATIVE;
  return range;
}

// Returns false if the value fits neither an int64 nor a uint64.
bool read_integer(PyObject* value, gpushim_argument& argument) {
  int overflow = 0;
  argument.type = GPUSHIM_ANY_INTEGER;
  argument.value.i64 = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow <= 0) return overflow == 0;
  argument = gpushim_arg_u64(PyLong_AsUnsignedLongLong(value));
  const bool fits = PyErr_Occurred() == nullptr;
  PyErr_Clear();
  return fits;
}

// The fast path. Returns false unless the value is a plain number, a contiguous array or None.
bool read_plain(PyObject* value, gpushim_argument& argument) {
  argument = gpushim_arg_buffer(nullptr);
  if (PyLong_Check(value)) return read_integer(value, argument);
  if (PyFloat_CheckExact(value)) {
    argument.type = GPUSHIM_ANY_REAL;
    argument.value.f64 = PyFloat_AsDouble(value);
    return true;
  }
  const ArrayBase* array = as_array_base(value);
  if (array == nullptr || array->strides != Py_None) return value == Py_None;
  argument.value.buffer = static_cast<gpushim_buffer*>(array->object.handle);
  argument.element = array->element;
  return true;
}

// Returns false unless the value is an image or a sampler. Nothing can make an instance of a subclass of either.
bool read_image_or_sampler(PyObject* value, gpushim_argument& argument) {
  const auto* type = reinterpret_cast<PyObject*>(Py_TYPE(value));
  if (type != registry.image && type != registry.sampler) return false;
  void* handle = reinterpret_cast<Object*>(value)->handle;
  argument = type == registry.image ? gpushim_arg_image(static_cast<gpushim_image*>(handle))
                                    : gpushim_arg_sampler(static_cast<gpushim_sampler*>(handle));
  return true;
}

const KernelFacts& facts_of(CallScope& scope, PyObject* kernel) {
  KernelFacts& facts = reinterpret_cast<KernelBase*>(kernel)->facts;
  if (facts.is_known) return facts;
  PyObject* given = scope.own(PyObject_CallMethod(kernel, "_facts", nullptr));
  facts.is_known = PyArg_ParseTuple(given, "(ii)KK", &facts.dlpack_device_type, &facts.dlpack_device_id,
                                    &facts.number_parameters, &facts.vector_parameters) != 0;
  if (!facts.is_known) throw PythonError();
  return facts;
}

// Reads the arguments of one launch or step. A value that neither read_plain() nor tensors.cpp can read goes to
// the kernel's Python method _adapt(), which returns a plain value, a Local or a ByValue.
class ArgumentReader {
 public:
  // `queue` is null when the launch is recorded in a graph.
  ArgumentReader(CallScope& scope, PyObject* kernel, PyObject* queue) : scope_(scope), kernel_(kernel), queue_(queue) {}

  gpushim_argument read(Py_ssize_t position, PyObject* value) {
    gpushim_argument argument;
    if (read_plain(value, argument) || read_image_or_sampler(value, argument)) return argument;
    const KernelFacts& facts = facts_of(scope_, kernel_);
    const bool takes_number = position < 64 && (facts.number_parameters >> position & 1) != 0;
    PyObject* number = takes_number ? try_read_numpy_number(scope_, value) : nullptr;
    if (number != nullptr && read_plain(number, argument)) return argument;
    const bool takes_vector = position < 64 && (facts.vector_parameters >> position & 1) != 0;
    const auto tensor = queue_ != nullptr && !takes_vector ? tensors_.try_read(scope_, value, facts) : std::nullopt;
    if (!tensor) return adapt(position, value);
    use_stream(tensors_.stream);
    return *tensor;
  }

  std::span<gpushim_argument> read_all(PyObject* values) {
    const auto count = size_t(PyTuple_Size(values));
    gpushim_argument* arguments =
        count <= inline_arguments_.size() ? inline_arguments_.data() : scope_.scratch<gpushim_argument>(count);
    for (Py_ssize_t at = 0; size_t(at) < count; ++at) arguments[at] = read(at, PyTuple_GetItem(values, at));
    return {arguments, count};
  }

  // Notes a stream that the launch must be in order with.
  void use_stream(uint64_t handle) {
    constexpr uint64_t kLegacyStream = 1;  // another name for 0
    if (handle == 0) handle = kLegacyStream;
    if (stream && *stream != handle) needs_queue = true;
    stream = handle;
  }

  gpushim_argument adapt(Py_ssize_t position, PyObject* value) {
    PyObject* adapted = scope_.own(PyObject_CallMethod(kernel_, "_adapt", "nOOO", position, value,
                                                       queue_ != nullptr ? queue_ : Py_None, borrowed()));
    if (as_array_base(adapted) != nullptr) needs_queue = true;  // it was borrowed or copied on the queue
    gpushim_argument argument;
    if (read_plain(adapted, argument)) return argument;
    // A Local is a tuple of one item, and a ByValue a tuple of two.
    if (PyTuple_Size(adapted) == 1) return gpushim_arg_local(size_of(scope_, PyTuple_GetItem(adapted, 0)));
    Py_ssize_t size = 0;
    argument = gpushim_arg_bytes(nullptr, 0);
    if (PyArg_ParseTuple(adapted, "y#i", &argument.value.bytes, &size, &argument.element) == 0) throw PythonError();
    argument.size = uint64_t(size);
    return argument;
  }

  // The list of the streams that must wait for the launch, or None for a graph's step.
  PyObject* borrowed() {
    if (borrowed_ == Py_None && queue_ != nullptr) borrowed_ = scope_.own(PyList_New(0));
    return borrowed_;
  }

  // Call this after a launch on the queue. It makes the libraries that own any borrowed tensors wait for the kernel.
  void synchronize_owners() {
    if (borrowed_ != Py_None && PyList_Size(borrowed_) > 0)
      scope_.own(PyObject_CallMethod(kernel_, "_synchronize_owners", "OO", queue_, borrowed_));
  }

  std::optional<uint64_t> stream;  // set once there is an address among the arguments, or a stream was given
  bool needs_queue = false;        // the launch cannot simply go on `stream`

 private:
  CallScope& scope_;
  PyObject *kernel_, *queue_, *borrowed_ = Py_None;
  TensorReader tensors_;
  std::array<gpushim_argument, 32> inline_arguments_;  // so that the usual launch allocates nothing
};

// One call of a kernel, which takes one of three routes.
class Launch {
 public:
  Launch(CallScope& scope, PyObject* kernel, PyObject* values, const Keywords& given)
      : scope_(scope),
        kernel_(kernel),
        values_(values),
        range_(range_of(scope, given)),
        queue_(is_queue(given.queue) ? given.queue : Py_None),
        reader_(scope, kernel, queue_) {
    if (queue_ != given.queue) {
      given_stream_ = scope.own(PyObject_CallMethod(kernel, "_stream_handle", "(O)", given.queue));
      reader_.use_stream(size_of(scope, given_stream_));
    }
    arguments_ = reader_.read_all(values);
  }

  void run() {
    if (!reader_.stream) return run_on_queue();
    if (facts_of(scope_, kernel_).dlpack_device_type == kDLCPU) return run_and_wait();
    if (!reader_.needs_queue && queue_ == Py_None) {
      return call(
          [&] { return gpushim_launch_on_stream(*reader_.stream, handle(), &range_, arguments_.data(), count()); });
    }
    borrow_addresses();
    run_on_queue();
  }

 private:
  static bool is_queue(PyObject* object) {
    return object == Py_None || PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(registry.queue)) != 0;
  }

  gpushim_kernel* handle() const { return static_cast<gpushim_kernel*>(reinterpret_cast<Object*>(kernel_)->handle); }
  uint32_t count() const { return uint32_t(arguments_.size()); }

  void enqueue() {
    auto* queue = static_cast<gpushim_queue*>(handle_of(queue_));
    call([&] { return gpushim_launch(queue, handle(), &range_, arguments_.data(), count()); });
  }

  void run_on_queue() {
    enqueue();
    reader_.synchronize_owners();
  }

  // A CPU tensor has no stream, and its library may read it as soon as the call returns.
  void run_and_wait() {
    static PyObject* const kDefaultQueue = PyUnicode_InternFromString("_default_queue");
    PyObject* chosen = queue_ != Py_None ? queue_ : scope_.own(PyObject_GetAttr(kernel_, kDefaultQueue));
    auto* queue = static_cast<gpushim_queue*>(handle_of(chosen));
    enqueue();
    try {
      wait_for(queue);
    } catch (const PythonError&) {
      keep_until_done(queue, values_);  // after Ctrl-C the kernel goes on
      throw;
    }
  }

  // Orders the queue after each stream, and turns each address into a buffer that keeps its tensor alive.
  void borrow_addresses() {
    if (given_stream_ != nullptr)
      scope_.own(PyObject_CallMethod(kernel_, "_follow_stream", "OO", given_stream_, reader_.borrowed()));
    for (Py_ssize_t at = 0; size_t(at) < arguments_.size(); ++at) {
      gpushim_argument& argument = arguments_[size_t(at)];
      if (argument.type == GPUSHIM_ADDRESS) argument = reader_.adapt(at, PyTuple_GetItem(values_, at));
    }
  }

  CallScope& scope_;
  PyObject *kernel_, *values_;
  const gpushim_range range_;
  PyObject* queue_;                   // a Queue, or None
  PyObject* given_stream_ = nullptr;  // the handle, if queue= was another library's stream
  ArgumentReader reader_;
  std::span<gpushim_argument> arguments_;
};

}  // namespace

PyObject* launch(PyObject* kernel, PyObject* arguments, PyObject* keywords) {
  return guarded_call([&](CallScope& scope) {
    Launch(scope, kernel, arguments, Keywords(scope, keywords)).run();
    Py_RETURN_NONE;
  });
}

PyObject* resident_groups(CallScope& scope, Args args) {
  require_count(args, 2);
  auto* kernel = static_cast<gpushim_kernel*>(handle_of(args[0], registry.kernel));
  const gpushim_range range = range_of(scope, Keywords(scope, args[1]));
  uint64_t count = 0;
  call([&] { return gpushim_kernel_resident_groups(kernel, &range, &count); });
  return PyLong_FromUnsignedLongLong(count);
}

PyObject* graph_launch(CallScope& scope, Args args) {
  require_count(args, 5);
  auto* graph = static_cast<gpushim_graph*>(handle_of(args[0], registry.graph));
  auto* kernel = static_cast<gpushim_kernel*>(handle_of(args[2], registry.kernel));
  const Keywords keywords(scope, args[4]);
  if (keywords.queue != Py_None) refuse_type("a graph's step has no queue: give one to replay()");
  const gpushim_range range = range_of(scope, keywords);
  ArgumentReader reader(scope, args[2], nullptr);
  const auto read = reader.read_all(args[3]);
  const bool appends = args[1] == Py_None;
  uint32_t step = appends ? 0 : uint32_t(size_of(scope, args[1]));
  call([&] {
    return appends ? gpushim_graph_append_launch(graph, kernel, &range, read.data(), uint32_t(read.size()), &step)
                   : gpushim_graph_launch(graph, step, kernel, &range, read.data(), uint32_t(read.size()));
  });
  return PyLong_FromUnsignedLong(step);
}

PyObject* graph_set_argument(CallScope& scope, Args args) {
  require_count(args, 5);
  auto* graph = static_cast<gpushim_graph*>(handle_of(args[0], registry.graph));
  const auto step = uint32_t(size_of(scope, args[1])), position = uint32_t(size_of(scope, args[3]));
  const gpushim_argument argument = ArgumentReader(scope, args[2], nullptr).read(position, args[4]);
  call([&] { return gpushim_graph_set_argument(graph, step, position, &argument); });
  Py_RETURN_NONE;
}

}  // namespace python

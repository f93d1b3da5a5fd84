// Images, rectangular copies and mapping: the calls whose arguments function_table.cpp cannot convert by their types.
#include "core.hpp"

// After Python.h.
#include <algorithm>

namespace python {
namespace {

using Triple = std::array<uint64_t, 3>;

Triple triple_of(CallScope& scope, PyObject* sizes) {
  PyObject *x = nullptr, *y = nullptr, *z = nullptr;
  if (PyArg_ParseTuple(sizes, "OOO", &x, &y, &z) == 0) throw PythonError();
  return {size_of(scope, x), size_of(scope, y), size_of(scope, z)};
}

// `given` is a CopyEnd, from _rectangles.py.
gpushim_copy_end copy_end_of(CallScope& scope, PyObject* given) {
  PyObject *place = nullptr, *origin = nullptr, *row_pitch = nullptr, *slice_pitch = nullptr;
  if (PyArg_ParseTuple(given, "OOOO", &place, &origin, &row_pitch, &slice_pitch) == 0) throw PythonError();
  gpushim_copy_end end = gpushim_at_memory(nullptr, size_of(scope, row_pitch), size_of(scope, slice_pitch));
  std::ranges::copy(triple_of(scope, origin), std::begin(end.origin));
  if (PyLong_Check(place)) {
    end.memory = reinterpret_cast<void*>(size_of(scope, place));
  } else if (as_array_base(place) != nullptr) {
    end.buffer = static_cast<gpushim_buffer*>(handle_of(place));
  } else {
    end.image = static_cast<gpushim_image*>(handle_of(place, registry.image));
  }
  return end;
}

// The last three arguments of a copy, whether it is queued or recorded.
struct RegionCopy {
  RegionCopy(CallScope& scope, Args args)
      : to(copy_end_of(scope, args[0])), from(copy_end_of(scope, args[1])), size(triple_of(scope, args[2])) {
    require_writable(PyTuple_GetItem(args[0], 0));
  }

  gpushim_copy_end to, from;
  Triple size;
};

// The last four arguments of a fill.
struct ImageFill {
  ImageFill(CallScope& scope, Args args)
      : image(static_cast<gpushim_image*>(handle_of(args[0], registry.image))),
        origin(triple_of(scope, args[1])),
        size(triple_of(scope, args[2])) {
    if (PyArg_ParseTuple(args[3], "dddd", color.data(), &color[1], &color[2], &color[3]) == 0) throw PythonError();
  }

  gpushim_image* image;
  Triple origin, size;
  std::array<double, 4> color{};
};

gpushim_queue* queue_or_default(PyObject* queue) {
  return static_cast<gpushim_queue*>(handle_of(queue, registry.queue));
}

uint32_t step_or_append(CallScope& scope, PyObject* step) {
  return step == Py_None ? GPUSHIM_GRAPH_APPEND : uint32_t(size_of(scope, step));
}

}  // namespace

PyObject* image_create(CallScope& scope, Args args) {
  require_count(args, 7);
  auto* device = static_cast<gpushim_device*>(handle_of(args[0], registry.device));
  const auto constant = [&](size_t at) { return uint32_t(size_of(scope, args[at])); };
  const auto [width, height, depth] = triple_of(scope, args[4]);
  const gpushim_image_info info{sizeof info, constant(1), constant(2),       constant(3), {width, height, depth},
                                constant(5), 0,           buffer_of(args[6])};
  gpushim_image* image = nullptr;
  call([&] { return gpushim_image_create(device, &info, &image); });
  return adopt(registry.image, image);
}

PyObject* image_fill(CallScope& scope, Args args) {
  require_count(args, 5);
  gpushim_queue* queue = queue_or_default(args[0]);
  const ImageFill fill(scope, args.subspan(1));
  call([&] { return gpushim_image_fill(queue, fill.image, fill.origin.data(), fill.size.data(), fill.color.data()); });
  Py_RETURN_NONE;
}

PyObject* copy_region(CallScope& scope, Args args) {
  require_count(args, 4);
  gpushim_queue* queue = queue_or_default(args[0]);
  const RegionCopy copy(scope, args.subspan(1));
  call([&] { return gpushim_copy_region(queue, &copy.to, &copy.from, copy.size.data()); });
  Py_RETURN_NONE;
}

PyObject* graph_fill_image(CallScope& scope, Args args) {
  require_count(args, 6);
  auto* graph = static_cast<gpushim_graph*>(handle_of(args[0], registry.graph));
  uint32_t step = step_or_append(scope, args[1]);
  const ImageFill fill(scope, args.subspan(2));
  call([&] {
    return gpushim_graph_fill_image(graph, fill.image, fill.origin.data(), fill.size.data(), fill.color.data(), &step);
  });
  return PyLong_FromUnsignedLong(step);
}

PyObject* graph_copy_region(CallScope& scope, Args args) {
  require_count(args, 5);
  auto* graph = static_cast<gpushim_graph*>(handle_of(args[0], registry.graph));
  uint32_t step = step_or_append(scope, args[1]);
  const RegionCopy copy(scope, args.subspan(2));
  call([&] { return gpushim_graph_copy_region(graph, &copy.to, &copy.from, copy.size.data(), &step); });
  return PyLong_FromUnsignedLong(step);
}

PyObject* array_map(CallScope& scope, Args args) {
  require_count(args, 3);
  gpushim_queue* queue = queue_or_default(args[0]);
  auto* buffer = static_cast<gpushim_buffer*>(handle_of(args[1]));
  const auto access = uint32_t(size_of(scope, args[2]));
  void* pointer = nullptr;
  call([&] { return gpushim_buffer_map(queue, buffer, 0, gpushim_buffer_size(buffer), access, &pointer); });
  return PyLong_FromVoidPtr(pointer);
}

PyObject* array_unmap(CallScope& scope, Args args) {
  require_count(args, 3);
  gpushim_queue* queue = queue_or_default(args[0]);
  auto* buffer = static_cast<gpushim_buffer*>(handle_of(args[1]));
  auto* pointer = reinterpret_cast<void*>(size_of(scope, args[2]));
  call([&] { return gpushim_buffer_unmap(queue, buffer, pointer); });
  Py_RETURN_NONE;
}

}  // namespace python

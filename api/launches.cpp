// Launches and the packed call.
#include "api/range.hpp"
#include "runtime/launch/packed_call.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::runtime;

namespace {

static_assert(int(Type::i8) == GPUSHIM_I8 && int(Type::u8) == GPUSHIM_U8 && int(Type::f16) == GPUSHIM_F16 &&
              int(Type::bytes) == GPUSHIM_BYTES && int(Type::buffer) == GPUSHIM_BUFFER &&
              int(Type::local) == GPUSHIM_LOCAL && int(Type::native) == GPUSHIM_NATIVE &&
              int(Type::any_integer) == GPUSHIM_ANY_INTEGER && int(Type::any_real) == GPUSHIM_ANY_REAL &&
              int(Type::boolean) == GPUSHIM_BOOL && int(Type::address) == GPUSHIM_ADDRESS);
static_assert(Argument::kTriples == GPUSHIM_ELEMENT_TRIPLES && Argument::kOther == GPUSHIM_ELEMENT_OTHER &&
              Argument::kReadOnly == GPUSHIM_ELEMENT_READ_ONLY);
static_assert(sizeof(Reference) == sizeof(gpushim_reference));

static_assert(Range::kRoundUp == GPUSHIM_RANGE_ROUND_UP && Range::kGrid == GPUSHIM_RANGE_GRID &&
              Range::kCooperative == GPUSHIM_RANGE_COOPERATIVE && Range::kLargestGrid == GPUSHIM_RANGE_LARGEST_GRID);
static_assert(sizeof(Range) == sizeof(gpushim_range) && offsetof(Range, flags) == offsetof(gpushim_range, flags) &&
              offsetof(Range, local) == offsetof(gpushim_range, local) &&
              offsetof(Range, offset) == offsetof(gpushim_range, offset) &&
              offsetof(Range, cluster) == offsetof(gpushim_range, cluster));
static_assert(sizeof(Argument) == sizeof(gpushim_argument) &&
              offsetof(Argument, bits) == offsetof(gpushim_argument, value) &&
              offsetof(Argument, element) == offsetof(gpushim_argument, element));

// The caller's struct may be of a newer, longer version, so the array's stride is the first object's struct_size.
std::vector<CallObject> objects_of(const gpushim_packed_call& call) {
  std::vector<CallObject> objects;
  const auto* next = reinterpret_cast<const char*>(span_of(call.objects, call.object_count, "objects").data());
  for (uint64_t index = 0; index < call.object_count; ++index) {
    const gpushim_object& given = input(reinterpret_cast<const gpushim_object*>(next), "objects");
    check_flags(given.access, GPUSHIM_READ | GPUSHIM_WRITE, "an object's access");
    objects.push_back({given.offset, optional_object<Buffer>(given.buffer, "an object's buffer"),
                       (given.access & GPUSHIM_READ) != 0, (given.access & GPUSHIM_WRITE) != 0, given.memory,
                       given.size, given.acquire, given.release, given.user});
    next += call.objects->struct_size;
  }
  return objects;
}

}  // namespace

[[gnu::flatten]] gpushim_status gpushim_launch(gpushim_queue* queue, gpushim_kernel* kernel, const gpushim_range* range,
                                               const gpushim_argument* arguments, uint32_t count) {
  return guarded([&] {
    object<Kernel>(kernel, "kernel")
        .launch(optional_object<Queue>(queue, "queue"), range_of(range),
                span_of(reinterpret_cast<const Argument*>(arguments), count, "arguments"));
  });
}

gpushim_status gpushim_launch_on_stream(uint64_t stream, gpushim_kernel* kernel, const gpushim_range* range,
                                        const gpushim_argument* arguments, uint32_t count) {
  return guarded([&] {
    object<Kernel>(kernel, "kernel")
        .launch_on_stream(stream, range_of(range),
                          span_of(reinterpret_cast<const Argument*>(arguments), count, "arguments"));
  });
}

gpushim_status gpushim_kernel_resident_groups(gpushim_kernel* kernel, const gpushim_range* range, uint64_t* count) {
  return guarded([&] {
    *required(count, "count") = 0;
    *count = object<Kernel>(kernel, "kernel").resident_groups(range_of(range));
  });
}

gpushim_status gpushim_arguments_check(gpushim_kernel* kernel, const gpushim_argument* arguments, uint32_t count) {
  return guarded([&] {
    const auto given = span_of(reinterpret_cast<const Argument*>(arguments), count, "arguments");
    object<Kernel>(kernel, "kernel").checker.check(given, 0, SmallArray<backend::Argument>(count).data());
  });
}

gpushim_status gpushim_call(const gpushim_packed_call* call) {
  return guarded([&] {
    const gpushim_packed_call& given = input(call, "call");
    check_flags(given.flags, GPUSHIM_CALL_RETURNS_POINTER, "the call's flags");
    run_packed_call({object<Kernel>(given.kernel, "kernel"), optional_object<Queue>(given.queue, "queue"),
                     range_of(given.range),
                     span_of(static_cast<const std::byte*>(given.parameters), given.parameters_size, "parameters"),
                     objects_of(given), span_of(static_cast<std::byte*>(given.result), given.result_size, "result"),
                     (given.flags & GPUSHIM_CALL_RETURNS_POINTER) != 0});
  });
}

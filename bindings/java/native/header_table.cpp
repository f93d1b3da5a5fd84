// The header's constants and struct layouts, by name. gpushim.Header reads them, so Java hard-codes none of them.
#include <gpushim_ops.h>
#include <jni.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace {

struct Entry {
  std::string_view name;
  jint value;
};

// A field that is not an array counts as an array of one.
template <class Field>
constexpr jint kElementSize = sizeof(std::remove_extent_t<Field>);
template <class Field>
constexpr jint kElementCount = std::is_array_v<Field> ? std::extent_v<Field> : 1;

// clang-format off
#define CONSTANT(name) {"GPUSHIM_" #name, GPUSHIM_##name}
#define STRUCT(type) {"size of gpushim_" #type, sizeof(gpushim_##type)}
#define FIELD(type, field) \
  {"offset of gpushim_" #type "." #field, offsetof(gpushim_##type, field)}, \
  {"size of gpushim_" #type "." #field, kElementSize<decltype(gpushim_##type::field)>}, \
  {"count of gpushim_" #type "." #field, kElementCount<decltype(gpushim_##type::field)>}

constexpr Entry kEntries[] = {
    {"size of void*", sizeof(void*)},

    CONSTANT(OK), CONSTANT(INVALID_ARGUMENT), CONSTANT(NO_DEVICE), CONSTANT(NOT_FOUND), CONSTANT(UNSUPPORTED),
    CONSTANT(INVALID_CODE), CONSTANT(BUILD_FAILED), CONSTANT(LIMIT_EXCEEDED), CONSTANT(OUT_OF_MEMORY),
    CONSTANT(TIMEOUT), CONSTANT(DEVICE_LOST), CONSTANT(FORKED), CONSTANT(TOO_LATE), CONSTANT(FILE_ERROR),
    CONSTANT(DRIVER_ERROR), CONSTANT(INTERNAL_ERROR), CONSTANT(SINGULAR), CONSTANT(INTERRUPTED),

    CONSTANT(UNKNOWN), CONSTANT(I8), CONSTANT(I16), CONSTANT(I32), CONSTANT(I64), CONSTANT(U8), CONSTANT(U16),
    CONSTANT(U32), CONSTANT(U64), CONSTANT(F16), CONSTANT(F32), CONSTANT(F64), CONSTANT(BYTES), CONSTANT(BUFFER),
    CONSTANT(LOCAL), CONSTANT(NATIVE), CONSTANT(ANY_INTEGER), CONSTANT(ANY_REAL), CONSTANT(BOOL), CONSTANT(IMAGE),
    CONSTANT(SAMPLER),

    CONSTANT(IMAGE_1D), CONSTANT(IMAGE_1D_BUFFER), CONSTANT(IMAGE_1D_ARRAY), CONSTANT(IMAGE_2D),
    CONSTANT(IMAGE_2D_ARRAY), CONSTANT(IMAGE_3D), CONSTANT(ORDER_R), CONSTANT(ORDER_A), CONSTANT(ORDER_RG),
    CONSTANT(ORDER_RA), CONSTANT(ORDER_RGBA), CONSTANT(ORDER_BGRA), CONSTANT(ORDER_ARGB), CONSTANT(ORDER_INTENSITY),
    CONSTANT(ORDER_LUMINANCE), CONSTANT(CHANNEL_SNORM8), CONSTANT(CHANNEL_SNORM16), CONSTANT(CHANNEL_UNORM8),
    CONSTANT(CHANNEL_UNORM16), CONSTANT(CHANNEL_I8), CONSTANT(CHANNEL_I16), CONSTANT(CHANNEL_I32), CONSTANT(CHANNEL_U8),
    CONSTANT(CHANNEL_U16), CONSTANT(CHANNEL_U32), CONSTANT(CHANNEL_F16), CONSTANT(CHANNEL_F32),
    CONSTANT(ADDRESSING_CLAMP_TO_EDGE), CONSTANT(ADDRESSING_CLAMP), CONSTANT(ADDRESSING_REPEAT),
    CONSTANT(ADDRESSING_MIRRORED_REPEAT), CONSTANT(ADDRESSING_NONE), CONSTANT(FILTER_NEAREST), CONSTANT(FILTER_LINEAR),

    CONSTANT(TRACE_CALL), CONSTANT(TRACE_NOTE), CONSTANT(TRACE_RANGE), CONSTANT(TRACE_WORK),
    CONSTANT(LIST_EACH_CARD_ONCE), CONSTANT(VALUE_BOOLEAN), CONSTANT(VALUE_TEXT), CONSTANT(VALUE_LIST),
    CONSTANT(CODE_DETECT), CONSTANT(CODE_PTX), CONSTANT(CODE_CUBIN), CONSTANT(CODE_FATBIN), CONSTANT(CODE_OPENCL_C),
    CONSTANT(CODE_CUDA_CPP), CONSTANT(CODE_BUNDLE), CONSTANT(MATH_DEFAULT), CONSTANT(MATH_STRICT), CONSTANT(MATH_FAST),
    CONSTANT(RANGE_COOPERATIVE), CONSTANT(RANGE_LARGEST_GRID),
    CONSTANT(RANGE_ROUND_UP), CONSTANT(RANGE_GRID), CONSTANT(ELEMENT_TRIPLES), CONSTANT(READ), CONSTANT(WRITE),
    CONSTANT(CALL_RETURNS_POINTER),

    CONSTANT(ROW_MAJOR), CONSTANT(STRIDED), CONSTANT(WHOLE), CONSTANT(EACH_ROW), CONSTANT(EACH_COLUMN),
    CONSTANT(PROMOTE),

    STRUCT(trace_event), FIELD(trace_event, kind), FIELD(trace_event, source), FIELD(trace_event, name),
    FIELD(trace_event, kernel), FIELD(trace_event, line), FIELD(trace_event, track), FIELD(trace_event, start),
    FIELD(trace_event, duration), FIELD(trace_event, bytes),

    STRUCT(report), FIELD(report, struct_size), FIELD(report, ok), FIELD(report, attempt_count), FIELD(report, version),
    FIELD(report, reason),

    STRUCT(attempt), FIELD(attempt, struct_size), FIELD(attempt, ok), FIELD(attempt, path), FIELD(attempt, outcome),
    FIELD(attempt, advice),

    STRUCT(value), FIELD(value, struct_size), FIELD(value, kind), FIELD(value, count), FIELD(value, integers),
    FIELD(value, text),

    STRUCT(header), FIELD(header, name), FIELD(header, data), FIELD(header, size),

    STRUCT(build_options), FIELD(build_options, struct_size), FIELD(build_options, math),
    FIELD(build_options, selector), FIELD(build_options, defines), FIELD(build_options, define_count),
    FIELD(build_options, include_folders), FIELD(build_options, include_folder_count), FIELD(build_options, headers),
    FIELD(build_options, header_count), FIELD(build_options, cuda_flags), FIELD(build_options, cuda_flag_count),
    FIELD(build_options, opencl_flags), FIELD(build_options, opencl_flag_count), FIELD(build_options, link),
    FIELD(build_options, link_count), FIELD(build_options, instantiate), FIELD(build_options, instantiate_count),

    STRUCT(pack_options), FIELD(pack_options, struct_size), FIELD(pack_options, targets), FIELD(pack_options, variants),
    FIELD(pack_options, variant_count), FIELD(pack_options, more), FIELD(pack_options, more_count),

    STRUCT(signature), FIELD(signature, struct_size), FIELD(signature, parameter_count), FIELD(signature, name),
    FIELD(signature, symbol),

    STRUCT(parameter), FIELD(parameter, struct_size), FIELD(parameter, type), FIELD(parameter, element),
    FIELD(parameter, read_only), FIELD(parameter, size), FIELD(parameter, offset), FIELD(parameter, name),
    FIELD(parameter, type_name), FIELD(parameter, image_kind), FIELD(parameter, image_access),
    FIELD(parameter, is_sampler),

    STRUCT(image_info), FIELD(image_info, struct_size), FIELD(image_info, kind), FIELD(image_info, order),
    FIELD(image_info, channel_type), FIELD(image_info, size), FIELD(image_info, access), FIELD(image_info, buffer),

    STRUCT(copy_end), FIELD(copy_end, struct_size), FIELD(copy_end, image), FIELD(copy_end, buffer),
    FIELD(copy_end, memory), FIELD(copy_end, origin), FIELD(copy_end, row_pitch), FIELD(copy_end, slice_pitch),

    STRUCT(range), FIELD(range, struct_size), FIELD(range, dimensions), FIELD(range, flags), FIELD(range, global),
    FIELD(range, local), FIELD(range, offset), FIELD(range, shared_bytes), FIELD(range, cluster),

    STRUCT(argument), FIELD(argument, type), FIELD(argument, element), FIELD(argument, value), FIELD(argument, size),

    STRUCT(object), FIELD(object, struct_size), FIELD(object, access), FIELD(object, offset), FIELD(object, buffer),
    FIELD(object, memory), FIELD(object, size),

    STRUCT(reference), FIELD(reference, object), FIELD(reference, offset),

    STRUCT(packed_call), FIELD(packed_call, struct_size), FIELD(packed_call, flags), FIELD(packed_call, kernel),
    FIELD(packed_call, range), FIELD(packed_call, parameters), FIELD(packed_call, parameters_size),
    FIELD(packed_call, objects), FIELD(packed_call, object_count), FIELD(packed_call, result),
    FIELD(packed_call, result_size),

    STRUCT(native), FIELD(native, struct_size), FIELD(native, handle),

    STRUCT(array), FIELD(array, struct_size), FIELD(array, dimensions), FIELD(array, type), FIELD(array, order),
    FIELD(array, buffer), FIELD(array, rows), FIELD(array, columns), FIELD(array, leading), FIELD(array, value),

    STRUCT(determinant), FIELD(determinant, struct_size), FIELD(determinant, is_singular), FIELD(determinant, value),
    FIELD(determinant, sign), FIELD(determinant, log_magnitude)};
// clang-format on

#undef FIELD
#undef STRUCT
#undef CONSTANT

}  // namespace

extern "C" JNIEXPORT jint JNICALL Java_gpushim_Native_headerValue(JNIEnv* env, jclass /*type*/, jstring name) {
  const char* text = env->GetStringUTFChars(name, nullptr);
  if (text == nullptr) return -1;  // an exception is pending
  jint value = -1;
  for (const Entry& entry : kEntries) {
    if (entry.name == text) value = entry.value;
  }
  env->ReleaseStringUTFChars(name, text);
  return value;
}

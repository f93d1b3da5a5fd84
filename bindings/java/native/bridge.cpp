// The native half of gpushim.Native. Java fills in the structs as header_table.cpp describes them, and calls each C
// function through call().
#include <gpushim_ops.h>
#include <jni.h>
#include <jvmti.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <new>
#include <span>
#include <string_view>
#include <vector>

#include "bindings/trace_recorder.hpp"

namespace {

using Words = std::array<jlong, 7>;
using Caller = jlong (*)(const Words&);

// Every parameter and result is a pointer, an integer or the bits of a double.
template <class To, class From>
To cast(From value) {
  if constexpr (std::is_pointer_v<To> || std::is_pointer_v<From>) {
    return reinterpret_cast<To>(value);
  } else if constexpr (std::is_same_v<To, double>) {
    return std::bit_cast<double>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class Result, class... Parameters>
jlong call_with(Result (*function)(Parameters...), const Words& words) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>)->jlong {
    if constexpr (std::is_void_v<Result>) {
      function(cast<Parameters>(words[kIndex])...);
      return 0;
    } else {
      return cast<jlong>(function(cast<Parameters>(words[kIndex])...));
    }
  }
  (std::index_sequence_for<Parameters...>());
}

template <auto kFunction>
jlong caller(const Words& words) {
  return call_with(kFunction, words);
}

void* allocate(size_t size) { return std::malloc(size); }
void deallocate(void* memory) { std::free(memory); }
size_t length_of(const char* text) { return std::strlen(text); }
void normalize_booleans(uint8_t* bytes, size_t size) {
  for (uint8_t& byte : std::span(bytes, size)) byte = byte != 0 ? 1 : 0;
}
// Copies the first three channels of each pixel. A fourth channel of `to` gets the low bytes of `alpha`.
void copy_colors(char* to, size_t to_pixel, const char* from, size_t from_pixel, size_t count, uint32_t alpha) {
  const size_t colors = std::min(to_pixel, from_pixel);
  for (size_t pixel = 0; pixel < count; ++pixel) {
    std::memcpy(to + pixel * to_pixel, from + pixel * from_pixel, colors);
    std::memcpy(to + pixel * to_pixel + colors, &alpha, to_pixel - colors);
  }
}
auto packed_call_address() { return &gpushim_call; }

#define LISTED(name) \
  { #name, caller < gpushim_##name> }
const std::map<std::string_view, Caller>& callers() {
  static const auto& all = *new std::map<std::string_view, Caller>{// clang-format off
      LISTED(last_error), LISTED(last_driver_code), LISTED(version), LISTED(release), LISTED(device_of),
      LISTED(setting_set), LISTED(setting_get), LISTED(setting_name), LISTED(trace_begin), LISTED(trace_end),
      LISTED(driver_name), LISTED(driver_report), LISTED(driver_attempt), LISTED(device_select), LISTED(device_list),
      LISTED(device_trim), LISTED(property_get), LISTED(property_name), LISTED(queue_create), LISTED(queue_default),
      LISTED(queue_wait), LISTED(queue_after), LISTED(event_record), LISTED(event_wait), LISTED(event_elapsed),
      LISTED(buffer_create), LISTED(buffer_view), LISTED(buffer_write), LISTED(buffer_read), LISTED(buffer_fill),
      LISTED(buffer_copy), LISTED(buffer_size), LISTED(code_create), LISTED(code_read), LISTED(code_kind_of),
      LISTED(code_bytes), LISTED(code_pack), LISTED(program_build), LISTED(program_log), LISTED(program_kernel),
      LISTED(program_global), LISTED(signature_count), LISTED(signature_get), LISTED(signature_parameter),
      LISTED(launch), LISTED(kernel_resident_groups), LISTED(arguments_check), LISTED(graph_create), LISTED(graph_size),
      LISTED(graph_set_argument), LISTED(graph_replay), LISTED(native_get),
      LISTED(graph_append_launch), LISTED(graph_append_copy), LISTED(graph_append_fill),
      LISTED(buffer_map), LISTED(buffer_unmap), LISTED(image_create), LISTED(image_fill), LISTED(sampler_create),
      LISTED(copy_region), LISTED(graph_copy_region), LISTED(graph_fill_image),
      LISTED(array_write), LISTED(array_read), LISTED(array_compute), LISTED(array_result), LISTED(operation_find),
      LISTED(array_lu), LISTED(array_lu_solve), LISTED(array_solve_within), LISTED(array_determinant),
      {"normalize_booleans", caller<normalize_booleans>}, {"copy_colors", caller<copy_colors>},
      {"allocate", caller<allocate>}, {"deallocate", caller<deallocate>}, {"length_of", caller<length_of>},
      {"packed_call_address", caller<packed_call_address>}, {"recording_start", caller<recording::start>},
      {"recording_stop", caller<recording::stop>}, {"recording_event", caller<recording::event>},
      {"recording_clear", caller<recording::clear>}};
  // clang-format on
  return all;
}

// A Java array that is pinned while the library copies it. An array that is passed twice is pinned once, so that it has
// one address even on a JVM that hands out copies.
struct PinnedArray {
  // Null if the JVM has no memory for a copy.
  char* pin() {
    if (pin_count == 0) memory = static_cast<char*>(env->GetPrimitiveArrayCritical(array, nullptr));
    if (memory != nullptr) ++pin_count;
    return memory;
  }

  void unpin(bool written) {
    --pin_count;
    if (pin_count == 0) env->ReleasePrimitiveArrayCritical(array, memory, written ? 0 : JNI_ABORT);
  }

  JNIEnv* env;
  jarray array;
  char* memory = nullptr;
  int pin_count = 0;
};

// The part of a Java array that is one object of a packed call. The library calls these two around each access.
struct Slice {
  static void* acquire(void* user) {
    const auto& self = *static_cast<Slice*>(user);
    char* memory = self.array->pin();
    return memory != nullptr ? memory + self.offset : nullptr;
  }

  static void release(void* user, void* /*memory*/, uint32_t written) {
    static_cast<Slice*>(user)->array->unpin(written != 0);
  }

  PinnedArray* array;
  size_t offset;
};

JavaVM* jvm = nullptr;
jweak native_class = nullptr;  // a strong reference would keep its class loader from being unloaded

// The library's collector. It does nothing on a thread that is not attached to the JVM.
void collect(void* /*user*/, gpushim_device* /*device*/, uint64_t /*size*/) {
  JNIEnv* env = nullptr;
  if (jvm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK || env->ExceptionCheck()) return;
  auto* found = static_cast<jclass>(env->NewLocalRef(native_class));
  if (found == nullptr) return;
  env->CallStaticVoidMethod(found, env->GetStaticMethodID(found, "collect", "()V"));
  env->ExceptionClear();  // the allocation then fails, and says why
  env->DeleteLocalRef(found);
}

// `user` is a global reference to a Completion. gpushim's thread is attached only for the call, so that it keeps
// neither the JVM nor a class loader alive.
void report_done(void* user, gpushim_status status) {
  JNIEnv* env = nullptr;
  JavaVMAttachArgs thread{JNI_VERSION_10, const_cast<char*>("gpushim callbacks"), nullptr};
  const bool was_attached = jvm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) == JNI_OK;
  if (!was_attached && jvm->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&env), &thread) != JNI_OK) return;
  auto* completion = static_cast<jobject>(user);
  jclass type = env->GetObjectClass(completion);
  env->CallVoidMethod(completion, env->GetMethodID(type, "finish", "(I)V"), jint{status});
  env->ExceptionClear();  // only an OutOfMemoryError is possible, and there is nobody to give it to
  env->DeleteLocalRef(type);
  env->DeleteGlobalRef(completion);
  if (!was_attached) jvm->DetachCurrentThread();
}

}  // namespace

extern "C" {

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* given, void* /*reserved*/) {
  JNIEnv* env = nullptr;
  if (given->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK) return JNI_ERR;
  jvm = given;
  native_class = env->NewWeakGlobalRef(env->FindClass("gpushim/Native"));
  return gpushim_collector_add(collect, nullptr) == GPUSHIM_OK ? JNI_VERSION_10 : JNI_ERR;
}

JNIEXPORT void JNICALL JNI_OnUnload(JavaVM* /*given*/, void* /*reserved*/) {
  gpushim_collector_remove(collect, nullptr);
}

JNIEXPORT jlong JNICALL Java_gpushim_Native_find(JNIEnv* env, jclass /*type*/, jstring name) {
  const char* text = env->GetStringUTFChars(name, nullptr);
  if (text == nullptr) return 0;
  const auto found = callers().find(text);
  env->ReleaseStringUTFChars(name, text);
  return found != callers().end() ? cast<jlong>(found->second) : 0;
}

JNIEXPORT jlong JNICALL Java_gpushim_Native_call(JNIEnv* /*env*/, jclass /*type*/, jlong function, jlong a, jlong b,
                                                 jlong c, jlong d, jlong e, jlong f, jlong g) {
  return cast<Caller>(function)({a, b, c, d, e, f, g});
}

JNIEXPORT jint JNICALL Java_gpushim_Native_callPacked(JNIEnv* env, jclass /*type*/, jlong address,
                                                      jobjectArray given) try {
  const auto& call = *cast<const gpushim_packed_call*>(address);
  if (env->EnsureLocalCapacity(jint(call.object_count) + 16) != JNI_OK) return GPUSHIM_OK;  // an exception is pending
  std::vector<PinnedArray> arrays;
  std::vector<Slice> slices;
  arrays.reserve(call.object_count);
  slices.reserve(call.object_count);
  for (jsize index = 0; index < jsize(call.object_count); ++index) {
    auto* array = static_cast<jarray>(env->GetObjectArrayElement(given, index));
    if (array == nullptr) continue;
    const auto same = std::find_if(arrays.begin(), arrays.end(),
                                   [&](const PinnedArray& one) { return env->IsSameObject(one.array, array); });
    auto& object = const_cast<gpushim_object&>(call.objects[index]);
    PinnedArray* pinned = same != arrays.end() ? &*same : &arrays.emplace_back(PinnedArray{env, array});
    object.user = &slices.emplace_back(Slice{pinned, cast<size_t>(object.memory)});
    object.memory = nullptr;
    object.acquire = Slice::acquire;
    object.release = Slice::release;
  }
  return gpushim_call(&call);
} catch (const std::bad_alloc&) {
  return env->ThrowNew(env->FindClass("java/lang/OutOfMemoryError"), "no native memory is left for a packed call");
}

JNIEXPORT jint JNICALL Java_gpushim_Native_onDone(JNIEnv* env, jclass /*type*/, jlong event, jobject completion) {
  jobject kept = env->NewGlobalRef(completion);
  if (kept == nullptr)
    return env->ThrowNew(env->FindClass("java/lang/OutOfMemoryError"), "no global reference is left");
  const gpushim_status status = gpushim_event_on_done(cast<gpushim_event*>(event), report_done, kept);
  if (status != GPUSHIM_OK) env->DeleteGlobalRef(kept);
  return status;
}

JNIEXPORT void JNICALL Java_gpushim_Native_copy(JNIEnv* env, jclass /*type*/, jarray array, jlong offset, jlong address,
                                                jlong size, jboolean to_array) {
  PinnedArray pinned{env, array};
  if (pinned.pin() == nullptr) return;  // an exception is pending
  char* in_array = pinned.memory + offset;
  char* in_native = cast<char*>(address);
  if (to_array) {
    std::memcpy(in_array, in_native, size_t(size));
  } else {
    std::memcpy(in_native, in_array, size_t(size));
  }
  pinned.unpin(to_array);
}

JNIEXPORT jobject JNICALL Java_gpushim_Native_view(JNIEnv* env, jclass /*type*/, jlong address, jint size) {
  return env->NewDirectByteBuffer(cast<void*>(address), size);
}

JNIEXPORT jlong JNICALL Java_gpushim_Native_addressOf(JNIEnv* env, jclass /*type*/, jobject buffer) {
  return cast<jlong>(env->GetDirectBufferAddress(buffer));
}

JNIEXPORT void JNICALL Java_gpushim_Native_forceCollection(JNIEnv* /*env*/, jclass /*type*/) {
  jvmtiEnv* jvmti = nullptr;
  if (jvm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK) return;
  jvmti->ForceGarbageCollection();
  jvmti->DisposeEnvironment();
}
}

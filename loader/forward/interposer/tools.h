/* The functions of NVRTC and CUPTI that the interposer forwards. The generator reads this in place of NVIDIA's headers,
 * which the build does not need. Enumerations are passed as int, and handles and callbacks as void*. */
#pragma once

#include <stddef.h> /* NOLINT(modernize-deprecated-headers) */

extern "C" {

/* With these the trace has the time, the source and the log of each compilation. */
int nvrtcCreateProgram(void** prog, const char* src, const char* name, int numHeaders, const char* const* headers,
                       const char* const* includeNames);
int nvrtcCompileProgram(void* prog, int numOptions, const char* const* options);
int nvrtcDestroyProgram(void** prog);

/* A program that calls any of these is about to use CUPTI itself. */
int cuptiSubscribe(void** subscriber, void* callback, void* userdata);
int cuptiSubscribe_v2(void** subscriber, void* callback, void* userdata, void* pParams);
int cuptiActivityRegisterCallbacks(void* funcBufferRequested, void* funcBufferCompleted);
int cuptiActivityRegisterTimestampCallback(void* funcTimestamp);
int cuptiActivitySetAttribute(int attr, size_t* valueSize, void* value);
int cuptiActivityEnable(int kind);
int cuptiActivityEnableContext(void* context, int kind);
int cuptiProfilerInitialize(void* pParams);
int cuptiFinalize(void);
}

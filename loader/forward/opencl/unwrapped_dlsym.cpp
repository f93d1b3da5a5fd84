// A program may be linked with the words of both libraries, and call only OpenCL. The linker has then passed the CUDA
// library (cuda/wrapped_dlsym.cpp) before gpushim's own calls of dlsym need the definition that --wrap=dlsym asks for.

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern "C" void* __real_dlsym(void* library, const char* name);

extern "C" void* __wrap_dlsym(void* library, const char* name) { return __real_dlsym(library, name); }
// NOLINTEND(bugprone-reserved-identifier)

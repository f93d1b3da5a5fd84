/* Replaces dlsym, so that a program that opens a driver itself is given wrappers of the driver's functions.
 *
 * The C library's dlsym finds out from its return address who has called it, which RTLD_NEXT and RTLD_DEFAULT depend
 * on. So every other look-up must reach it by a tail call. This file is therefore always optimised. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

/* lookups.cpp defines these. */
bool gpushim_is_traced_lookup(void* library, const char* name);
void* gpushim_traced_lookup(void* library, const char* name, const void* caller);

typedef void* (*Dlsym)(void* library, const char* name);

#ifdef __GLIBC__

/* Every glibc has dlsym under the first symbol version of its architecture. */
#if defined(__x86_64__)
#define DLSYM_VERSION "GLIBC_2.2.5"
#elif defined(__aarch64__) || defined(__powerpc64__)
#define DLSYM_VERSION "GLIBC_2.17"
#else
#define DLSYM_VERSION "GLIBC_2.34"
#endif

/* Sanitizers and allocators call dlsym before any constructor has run. */
static Dlsym real_dlsym(void) {
  static Dlsym known;
  Dlsym found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (found != NULL) return found;
  found = __extension__(Dlsym) dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
  __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  return found;
}

void* dlsym(void* library, const char* name) {
  if (library != RTLD_NEXT && gpushim_is_traced_lookup(library, name))
    return gpushim_traced_lookup(library, name, __builtin_return_address(0));
  return real_dlsym()(library, name);
}

#else

/* Other C libraries have no dlvsym, and so no way to find a dlsym that has been replaced. */
static Dlsym real_dlsym(void) { return dlsym; }

#endif

/* The volatile variable prevents a tail call, so that the caller is the interposer. */
void* gpushim_real_dlsym(void* library, const char* name) {
  void* volatile address = real_dlsym()(library, name);
  return address;
}

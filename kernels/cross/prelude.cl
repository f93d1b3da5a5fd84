// Clang includes this before the user's source. It declares the built-in functions, and refuses misused atomics.

// Clang 14 lacks vload_half unless it reads the whole of opencl-c.h.
#include <opencl-c.h>

// Clang or its header defines these, but a kernel that uses what they stand for is refused.
#undef cl_khr_depth_images
#undef __opencl_c_pipes
#undef __opencl_c_device_enqueue
#undef __opencl_c_program_scope_global_variables

// A pointer of the wrong type is only a warning, so clang would choose the 32-bit atomic_add for a long, and work on
// half of it. The overloads below match such a pointer better, and make the call an error. Their `...` is the worst
// match there is, so an overload of the user's own still wins.
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable

#define __GPUSHIM_REFUSE_IN(space, name, T)                                                                \
  void __attribute__((overloadable, unavailable("incompatible pointer: it is not defined for " #T))) name( \
      volatile space T*, ...);
#define __GPUSHIM_REFUSE(name, T) __GPUSHIM_REFUSE_IN(global, name, T) __GPUSHIM_REFUSE_IN(local, name, T)

// No atomic function works on fewer than 32 bits, and only those named atom_ work on 64.
#define __GPUSHIM_REFUSE_NARROW(name)                        \
  __GPUSHIM_REFUSE(name, char) __GPUSHIM_REFUSE(name, uchar) \
  __GPUSHIM_REFUSE(name, short) __GPUSHIM_REFUSE(name, ushort)
#define __GPUSHIM_GUARD(operation)                                                     \
  __GPUSHIM_REFUSE_NARROW(atomic##operation) __GPUSHIM_REFUSE_NARROW(atom##operation)  \
  __GPUSHIM_REFUSE(atomic##operation, long) __GPUSHIM_REFUSE(atomic##operation, ulong) \
  __GPUSHIM_REFUSE(atomic##operation, double)
__GPUSHIM_GUARD(_add)
__GPUSHIM_GUARD(_sub)
__GPUSHIM_GUARD(_inc)
__GPUSHIM_GUARD(_dec)
__GPUSHIM_GUARD(_min)
__GPUSHIM_GUARD(_max)
__GPUSHIM_GUARD(_and)
__GPUSHIM_GUARD(_or)
__GPUSHIM_GUARD(_xor)
__GPUSHIM_GUARD(_xchg)
__GPUSHIM_GUARD(_cmpxchg)

// Kernels do compare and swap the bits of a float as an integer, but adding to those bits is always a mistake.
#define __GPUSHIM_REFUSE_REALS(name) __GPUSHIM_REFUSE(name, float) __GPUSHIM_REFUSE(name, double)
__GPUSHIM_REFUSE_REALS(atomic_add)
__GPUSHIM_REFUSE_REALS(atomic_sub)
__GPUSHIM_REFUSE_REALS(atom_add)
__GPUSHIM_REFUSE_REALS(atom_sub)

#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable
#undef __cl_clang_variadic_functions

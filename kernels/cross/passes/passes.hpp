// Every pass that gpushim runs over LLVM IR, in order, with the reason for it and the file that has it. compiler.cpp
// calls them.
#pragma once

#include "kernels/cross/kernel_metadata.hpp"
#include "kernels/cross/work_item_state.hpp"

namespace shim::cross::passes {

// builtins/work_items.cl calls these placeholder functions, and the passes replace the calls. The second name is a
// prefix: with an index after it, it is the function that returns that value of the work-item state.
inline constexpr const char* kBarrier = "@__gpushim_barrier";
inline constexpr const char* kStateFunction = "@__gpushim_state";
// builtins/images/descriptor.cl calls this one, for the descriptor of an image.
inline constexpr const char* kImageFunction = "@__gpushim_image";
// builtins/opencl_2/generic_pointers.cl calls this one on the host, for the address space that a pointer is in.
inline constexpr const char* kAddressSpaceFunction = "@__gpushim_address_space";

// A symbol's name as the source spells it, for messages. (reachability.cpp)
std::string name_in_source(const std::string& symbol);

// ---- After the front end ----

// Sets the refusal of each kernel that needs what the target lacks, such as pipes, or on the host NVIDIA's own
// instructions. The later passes do not see those kernels. (refusals.cpp)
void refuse_kernels(const ir::Module& module, KernelInfos& kernels, bool for_host);

// Drops the symbols that no kernel reaches, which may be most of a file. Refuses recursion.
// (reachability.cpp)
void remove_unreachable_symbols(ir::Module& module, const KernelInfos& kernels);

// A sampler is its bits, cast to a pointer. Clang makes a constant one with a call that OpenCL C cannot define, so this
// puts the cast in its place. It also keeps the code that converts pixels from being inlined, until bind_images() lets
// the common formats' code in. (images.cpp)
void prepare_images(ir::Module& module);

// The names of the symbols that the module does not define, and that neither LLVM nor a later pass provides.
// (reachability.cpp)
ir::Lines undefined_symbols(const ir::Module& module);

// Refuses undefined symbols, which would otherwise fail only when the code is loaded. (reachability.cpp)
void check_symbols(const ir::Module& module);

// OpenCL's printf has vectors and its own length modifiers. It becomes CUDA's vprintf, which the host backend provides
// too. (printf.cpp)
void lower_printf(ir::Module& module, bool for_host);

// libclc's integer functions let signed numbers overflow, as in abs_diff(1, INT_MIN), and rely on the result wrapping.
// This stops LLVM from treating that as undefined. (libclc_fixes.cpp)
void let_integer_builtins_wrap(ir::Module& module);

// Host only. libclc indexes tables with float-to-integer conversions, and expects them to saturate as a GPU's do.
// (libclc_fixes.cpp)
void saturate_builtin_conversions(ir::Module& module);

// Turns the front end's NVPTX module into one that any target can compile: it changes names, linkage, calling
// conventions, the constant address space, alignments and attributes. (portability.cpp)
void make_portable(ir::Module& module, KernelInfos& kernels, bool for_host);

// Host only. There an integer division by zero, or of the minimum integer by -1, would kill the process.
// (division_guards.cpp)
void guard_divisions(ir::Module& module);

// Host only. LLVM would round the product in a multiply-add of halves, and may round a double to half by way of float.
// This makes both round once, as on a GPU. (halves.cpp)
void round_halves_once(ir::Module& module);

// Gives each kernel a work-item function, which runs one work-item. Its inputs are the work-group's frames, the
// work-item's index in the group, the work-item state, and the kernel's parameters. Every function that reads the state
// or reaches a barrier is marked to be inlined into it. (work_item_functions.cpp)
void add_work_item_functions(ir::Module& module, KernelInfos& kernels);

// The name of an input of a work-item function. The work-item state comes first, and the kernel's parameters follow
// from kWorkItemFields on.
std::string input_name(size_t index);

// ---- After LLVM has inlined and optimised ----

// Replaces each call of a state function with the matching input, so that no thread-local storage is needed.
// (work_item_functions.cpp)
void bind_work_item_state(ir::Module& module, KernelInfos& kernels);

// Within a kernel an image is only its parameter's position, cast to a pointer. This replaces each look-up of its
// descriptor with the matching input, and records whether the pixels are used as floats or integers. (images.cpp)
void bind_images(ir::Module& module, KernelInfos& kernels);

// Host only. A CPU has one address space, so a generic pointer does not say what it points into. This replaces each
// such question with a comparison against the kernel's private and local variables. (address_spaces.cpp)
void bind_address_spaces(ir::Module& module, const KernelInfos& kernels);

// A GPU converts a pointer between local memory and the generic address space by adding an offset, even to a null
// pointer. This keeps a constant one null. (address_spaces.cpp)
void keep_null_pointers(ir::Module& module);

// Records whether each kernel has barriers or private memory, depends on its work-group size, and can run in slices.
// (work_item_functions.cpp)
void analyze_kernels(const ir::Module& module, KernelInfos& kernels);

// ---- Then for PTX (ptx_passes.cpp) ----

// Defines the barrier as the GPU's bar.sync.
void use_gpu_barriers(ir::Module& module);

// LLVM's NVPTX back end fails to take the count of a 64-bit rotation modulo 64, so this does it first.
void mask_rotation_counts(ir::Module& module);

// A quotient of halves must be correctly rounded, and LLVM would use float's approximate division. (halves.cpp)
void divide_halves_exactly(ir::Module& module);

// Whether the code adds, multiplies or compares halves. GPUs have instructions for that from sm_53 on. (halves.cpp)
bool computes_in_half(const ir::Module& module);

// Uses the GPU's approximate square root, which is within OpenCL's error bound. Clang has no flag for that. It is
// skipped if the build asks for correct rounding.
void use_approximate_sqrt(ir::Module& module);

// From version 18 on, LLVM turns a mask or a flip of a float's sign bit into abs or neg, and on the GPU those do not
// preserve the bits of a NaN. So the text for each run of the optimiser gets the attribute noimplicitfloat. That also
// stops the back end from merging loads, so it is removed again before code generation.
std::string forbid_implicit_floats(std::string_view text);
std::string allow_implicit_floats(std::string_view text);

// ---- Or for the host, after the vectoriser (../vectorizer/) ----

// One thread runs a whole work-group, so an atomic operation on local memory need not lock the bus. (local_atomics.cpp)
void unlock_local_atomics(ir::Module& module);

// ---- And if a kernel that was not vectorised has a barrier ----

// Turns the work-item function into a coroutine that suspends at each barrier. LLVM then splits it into regions, and
// works out which values must be kept from one region to the next. (coroutines.cpp)
void make_coroutines(ir::Module& module, KernelInfos& kernels);

// That pass names private variable number N "%privateN_", so that the next pass can find it in the coroutine's frame.
inline constexpr std::string_view kPrivateVariable = "%private";

// Runs after LLVM's split. Each region becomes a function that has the work-item function's inputs, and returns the
// number of the next region, or 0 at the end. So that the work-item loop vectorises, the frame becomes one array for
// each value, and the inputs are no longer kept in it. (regions.cpp)
void make_regions(ir::Module& module, KernelInfos& kernels);

// The name of a region's function. Region 0 is the work-item function itself.
std::string region_function(const KernelInfo& info, uint64_t region);

}  // namespace shim::cross::passes

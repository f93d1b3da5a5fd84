// The device under test, and the one place that knows which code and which cases suit it.
//
// Each case belongs to one suite, and runs on the devices that the suite names:
//   portable       all
//   opencl c       those that take OpenCL C
//   opencl, host   those of that backend
//   cuda           CUDA devices, unless CONFORMANCE_CROSS has CUDA run OpenCL C in place of PTX
//   streams        every CUDA device, the fake one too
//   asynchronous   those that run queued work while the caller goes on
//   large          all but simulators
//   gpu            GPUs
//   fault          GPUs, and only if CONFORMANCE_FAULT is set, since the case ruins the process
#pragma once

#include <gpushim.hpp>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace conformance {

inline const std::filesystem::path kKernels = "tests/kernels";
inline const std::filesystem::path kGenerated = "tests/kernels/generated";
inline const std::filesystem::path kSamples = "examples/kernels";

const gpushim::Device& device();

// If CONFORMANCE_CHILD is set, this runs in place of the cases, and does not return. See process_state_posix.cpp.
inline void (*run_in_child)(const std::string& name, const std::function<void()>& select_device) = nullptr;

// Every other device of the machine. With none it marks the case as skipped.
std::vector<gpushim::Device> other_devices();

bool takes_opencl_c(const gpushim::Device& which = device());
bool takes_ptx(const gpushim::Device& which = device());
bool is_asynchronous();
bool is_pocl();
bool is_oclgrind();
bool is_fake();  // one of tests/drivers/fakes, which run the portable suite

// The program of that name in tests/kernels, as PTX if the device takes it and else as OpenCL C.
gpushim::Program portable_program(const std::string& name = "portable", const gpushim::Device& which = device());
gpushim::Kernel portable_kernel(const std::string& name);

// Whether portable programs are PTX here, whose signatures say less than those of OpenCL C.
bool portable_is_ptx();

// What a portable program calls the parameter that its source calls `name`.
std::string parameter_name(const std::string& kernel, int position, const std::string& name);

// ".cu" or ".cl": the language of the device's own compiler.
std::string source_extension();

// Whether that compiler is there. Without it the case is marked as skipped.
bool has_compiler();

// Runs a program's saxpy(float, const float*, float*) on its device, and checks the result.
void check_saxpy(const gpushim::Program& program);

}  // namespace conformance

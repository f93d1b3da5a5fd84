// Where each system keeps its drivers.
#pragma once

#include <string>
#include <vector>

#include "loader/report.hpp"
#include "support/files.hpp"

namespace shim::loader::locations {

// Names of each library, the preferred one first. A system that has no such library gives none.
std::vector<Path> cuda_names();
std::vector<Path> opencl_names();
std::vector<Path> nvrtc_names(int major);
Path nvrtc_builtins_name(int major, int minor);
// These two take CUDA's major version, which is not always their own, and may be empty.
Path cublas_name(int major);
Path cusolver_name(int major);
std::vector<Path> clblast_names();
// Only those whose integers have 32 bits.
std::vector<Path> blas_names();

// Absolute paths at which a library of that bare name may be. They matter where the system's own search finds nothing,
// or finds a file that is no use.
std::vector<Path> places(const Path& name);

// The folder of .icd files; empty if the system has none.
Path icd_folder();

// OpenCL vendor libraries that the system lists in some other way.
std::vector<Path> registered_vendors();

// OpenCL vendor libraries that are worth a try though nothing lists them.
std::vector<Path> usual_vendors();

}  // namespace shim::loader::locations

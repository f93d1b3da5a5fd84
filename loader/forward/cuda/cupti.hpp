// Takes the times of kernels and copies from CUPTI, NVIDIA's profiling library. It measures them on the device, and
// sees all of a process's work, even that inside graphs.
#pragma once

namespace shim::forward::cupti {

// Starts CUPTI, if that has not been tried. Returns null if CUPTI reports the device's work, and otherwise the reason
// why it does not.
const char* use(int driver_version);

// A process can have only one user of CUPTI. This ends our use for good, because the program is about to call
// `programs_function` in its own copy of CUPTI.
void give_way(const void* programs_function);

}  // namespace shim::forward::cupti

// Compiles only if our declarations of the CUDA driver API and NVRTC agree with NVIDIA's headers.
#include "loader/cuda/attributes.hpp"
#include "loader/cuda/driver.hpp"
#include "loader/cuda/nvrtc.hpp"

// NVIDIA's headers come after ours, because some of their macros have the names of our constants. With this defined,
// cuda.h declares each function under its exported name, and no bare name is a macro for its _v2.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier): NVIDIA's name
#include <cuda.h>
#include <nvrtc.h>

#include "signature_check.hpp"

template <>
struct AsListed<const CUDA_KERNEL_NODE_PARAMS_v1> {
  using Type = const shim::cuda::KernelNode;
};
template <>
struct AsListed<const CUDA_MEMCPY3D> {
  using Type = const shim::cuda::CopyNode;
};
template <>
struct AsListed<const CUDA_MEMSET_NODE_PARAMS> {
  using Type = const shim::cuda::FillNode;
};

template <>
struct AsListed<const CUlaunchConfig> {
  using Type = const shim::cuda::ExtendedLaunch;
};
template <>
struct AsListed<const CUlaunchAttributeValue> {
  using Type = const shim::cuda::AttributeValue;
};

#define CHECK_TYPE(name) static_assert(kAgree<name, ::name>, "differs: " #name);

// Inside our namespaces an unqualified type is ours, and ::name is NVIDIA's.
namespace shim::cuda {
GPUSHIM_CUDA_FUNCTIONS(CHECK_FUNCTION)
CHECK_TYPE(CUresult)
CHECK_TYPE(CUdevice)
CHECK_TYPE(CUdeviceptr)
CHECK_TYPE(CUcontext)
CHECK_TYPE(CUmodule)
CHECK_TYPE(CUfunction)
CHECK_TYPE(CUstream)
CHECK_TYPE(CUevent)
CHECK_TYPE(CUlinkState)
CHECK_TYPE(CUgraph)
CHECK_TYPE(CUgraphNode)
CHECK_TYPE(CUgraphExec)
CHECK_TYPE(CUuserObject)
CHECK_TYPE(CUhostFn)
static_assert(sizeof(CUuuid_st) == 16);

#define CHECK_SIZE(Ours, Theirs) static_assert(sizeof(Ours) == sizeof(Theirs), "differs: " #Ours);
#define CHECK_FIELD(Ours, ours, Theirs, theirs)                                                                     \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && sizeof(Ours{}.ours) == sizeof(Theirs{}.theirs), \
                "differs: " #theirs);
#define CHECK_KERNEL(field) CHECK_FIELD(KernelNode, field, CUDA_KERNEL_NODE_PARAMS_v1, field)
#define CHECK_FILL(field) CHECK_FIELD(FillNode, field, CUDA_MEMSET_NODE_PARAMS, field)
#define CHECK_COPY(field) CHECK_FIELD(CopyNode, field, CUDA_MEMCPY3D, field)
#define CHECK_ENDS(field)                                     \
  CHECK_FIELD(CopyNode, src.field, CUDA_MEMCPY3D, src##field) \
  CHECK_FIELD(CopyNode, dst.field, CUDA_MEMCPY3D, dst##field)
CHECK_SIZE(KernelNode, CUDA_KERNEL_NODE_PARAMS_v1)
CHECK_SIZE(CopyNode, CUDA_MEMCPY3D)
CHECK_SIZE(FillNode, CUDA_MEMSET_NODE_PARAMS)
#define CHECK_LAUNCH(field) CHECK_FIELD(ExtendedLaunch, field, CUlaunchConfig, field)
CHECK_SIZE(ExtendedLaunch, CUlaunchConfig)
CHECK_SIZE(LaunchAttribute, CUlaunchAttribute)
CHECK_FIELD(LaunchAttribute, id, CUlaunchAttribute, id)
CHECK_FIELD(LaunchAttribute, value, CUlaunchAttribute, value)
CHECK_FIELD(AttributeValue, words[0], CUlaunchAttributeValue, cooperative)
CHECK_FIELD(AttributeValue, words[0], CUlaunchAttributeValue, clusterDim.x)
CHECK_FIELD(AttributeValue, words[1], CUlaunchAttributeValue, clusterDim.y)
CHECK_FIELD(AttributeValue, words[2], CUlaunchAttributeValue, clusterDim.z)
CHECK_LAUNCH(gridDimX)
CHECK_LAUNCH(gridDimY)
CHECK_LAUNCH(gridDimZ)
CHECK_LAUNCH(blockDimX)
CHECK_LAUNCH(blockDimY)
CHECK_LAUNCH(blockDimZ)
CHECK_LAUNCH(sharedMemBytes)
CHECK_LAUNCH(hStream)
CHECK_LAUNCH(attrs)
CHECK_LAUNCH(numAttrs)
CHECK_KERNEL(func)
CHECK_KERNEL(gridDimX)
CHECK_KERNEL(gridDimY)
CHECK_KERNEL(gridDimZ)
CHECK_KERNEL(blockDimX)
CHECK_KERNEL(blockDimY)
CHECK_KERNEL(blockDimZ)
CHECK_KERNEL(sharedMemBytes)
CHECK_KERNEL(kernelParams)
CHECK_KERNEL(extra)
CHECK_FILL(dst)
CHECK_FILL(pitch)
CHECK_FILL(value)
CHECK_FILL(elementSize)
CHECK_FILL(width)
CHECK_FILL(height)
CHECK_COPY(WidthInBytes)
CHECK_COPY(Height)
CHECK_COPY(Depth)
CHECK_ENDS(XInBytes)
CHECK_ENDS(Y)
CHECK_ENDS(Z)
CHECK_ENDS(LOD)
CHECK_ENDS(MemoryType)
CHECK_ENDS(Host)
CHECK_ENDS(Device)
CHECK_ENDS(Array)
CHECK_ENDS(Pitch)
CHECK_ENDS(Height)
}  // namespace shim::cuda

namespace shim::nvrtc {
GPUSHIM_NVRTC_FUNCTIONS(CHECK_FUNCTION)
CHECK_TYPE(nvrtcResult)
CHECK_TYPE(nvrtcProgram)
}  // namespace shim::nvrtc

// Outside them, a constant's name means NVIDIA's.
#define CHECK_CONSTANT(name, value) static_assert(name == value, "differs: " #name);
#define CHECK_ATTRIBUTE(suffix, number) CHECK_CONSTANT(CU_DEVICE_ATTRIBUTE_##suffix, number)
#define CHECK_PROPERTY(field, attributes) attributes
GPUSHIM_CUDA_CONSTANTS(CHECK_CONSTANT)
GPUSHIM_CUDA_STATUSES(CHECK_CONSTANT)
GPUSHIM_NVRTC_STATUSES(CHECK_CONSTANT)
GPUSHIM_CUDA_PROPERTIES(CHECK_PROPERTY, CHECK_ATTRIBUTE)

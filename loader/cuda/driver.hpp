// The functions of the CUDA driver API that gpushim calls, and the loaded libcuda.
#pragma once

#include "loader/cuda/types.hpp"
#include "loader/function.hpp"
#include "loader/report.hpp"
#include "support/os/process.hpp"

// function.hpp explains the rows. Enumerations are passed as int.
// clang-format off
#define GPUSHIM_CUDA_FUNCTIONS(X) \
  X(CUresult, cuInit, bare, required, (unsigned flags)) \
  X(CUresult, cuDriverGetVersion, bare, required, (Out<int> driverVersion)) \
  X(CUresult, cuGetErrorString, bare, optional, (CUresult error, Out<const char*> pStr)) \
  X(CUresult, cuDeviceGetCount, bare, required, (Out<int> count)) \
  X(CUresult, cuDeviceGet, bare, required, (Out<CUdevice> device, int ordinal)) \
  X(CUresult, cuDeviceGetName, bare, required, (char* name, int len, CUdevice dev)) \
  X(CUresult, cuDeviceGetUuid, v2_or_bare, optional, (CUuuid_st* uuid, CUdevice dev)) \
  X(CUresult, cuDeviceGetAttribute, bare, required, (Out<int> pi, int attrib, CUdevice dev)) \
  X(CUresult, cuDeviceTotalMem, v2, required, (Out<size_t> bytes, CUdevice dev)) \
  X(CUresult, cuDevicePrimaryCtxRetain, bare, required, (Out<CUcontext> pctx, CUdevice dev)) \
  X(CUresult, cuCtxGetCurrent, bare, required, (Out<CUcontext> pctx)) \
  X(CUresult, cuCtxSetCurrent, bare, required, (CUcontext ctx)) \
  X(CUresult, cuMemGetInfo, v2, optional, (Out<size_t> free, Out<size_t> total)) \
  X(CUresult, cuMemAlloc, v2, required, (Out<CUdeviceptr> dptr, size_t bytesize)) \
  X(CUresult, cuMemFree, v2, required, (CUdeviceptr dptr)) \
  X(CUresult, cuMemHostAlloc, bare, optional, (Out<void*> pp, size_t bytesize, unsigned flags)) \
  X(CUresult, cuMemFreeHost, bare, required, (void* p)) \
  X(CUresult, cuMemHostRegister, v2_or_bare, optional, (void* p, size_t bytesize, unsigned flags)) \
  X(CUresult, cuMemHostUnregister, bare, optional, (void* p)) \
  X(CUresult, cuMemHostGetDevicePointer, v2, optional, (Out<CUdeviceptr> pdptr, void* p, unsigned flags)) \
  X(CUresult, cuPointerGetAttributes, bare, optional, \
    (unsigned numAttributes, int* attributes, void** data, CUdeviceptr ptr)) \
  X(CUresult, cuMemcpyHtoDAsync, v2, required, \
    (CUdeviceptr dstDevice, const void* srcHost, size_t byteCount, CUstream hStream)) \
  X(CUresult, cuMemcpyDtoHAsync, v2, required, \
    (void* dstHost, CUdeviceptr srcDevice, size_t byteCount, CUstream hStream)) \
  X(CUresult, cuMemcpyDtoDAsync, v2, required, \
    (CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t byteCount, CUstream hStream)) \
  X(CUresult, cuMemcpy3DAsync, v2, optional, (const CopyNode* pCopy, CUstream hStream)) \
  X(CUresult, cuMemsetD8Async, bare, optional, (CUdeviceptr dstDevice, unsigned char uc, size_t n, CUstream hStream)) \
  X(CUresult, cuMemsetD16Async, bare, optional, (CUdeviceptr dstDevice, unsigned short us, size_t n, CUstream hStream)) \
  X(CUresult, cuMemsetD32Async, bare, optional, (CUdeviceptr dstDevice, unsigned ui, size_t n, CUstream hStream)) \
  X(CUresult, cuStreamCreate, bare, required, (Out<CUstream> phStream, unsigned flags)) \
  X(CUresult, cuStreamDestroy, v2_or_bare, required, (CUstream hStream)) \
  X(CUresult, cuStreamGetCtx, bare, optional, (CUstream hStream, Out<CUcontext> pctx)) \
  X(CUresult, cuStreamQuery, bare, required, (CUstream hStream)) \
  X(CUresult, cuStreamSynchronize, bare, required, (CUstream hStream)) \
  X(CUresult, cuStreamWaitEvent, bare, required, (CUstream hStream, CUevent hEvent, unsigned flags)) \
  X(CUresult, cuStreamIsCapturing, bare, optional, (CUstream hStream, Out<int> captureStatus)) \
  X(CUresult, cuStreamGetCaptureInfo, v2, optional, \
    (CUstream hStream, Out<int> captureStatus_out, uint64_t* id_out, Out<CUgraph> graph_out, \
     const CUgraphNode** dependencies_out, size_t* numDependencies_out)) \
  X(CUresult, cuThreadExchangeStreamCaptureMode, bare, optional, (Out<int> mode)) \
  X(CUresult, cuUserObjectCreate, bare, optional, \
    (Out<CUuserObject> object_out, void* ptr, CUhostFn destroy, unsigned initialRefcount, unsigned flags)) \
  X(CUresult, cuUserObjectRelease, bare, optional, (CUuserObject object, unsigned count)) \
  X(CUresult, cuGraphRetainUserObject, bare, optional, \
    (CUgraph graph, CUuserObject object, unsigned count, unsigned flags)) \
  X(CUresult, cuEventCreate, bare, required, (Out<CUevent> phEvent, unsigned flags)) \
  X(CUresult, cuEventDestroy, v2_or_bare, required, (CUevent hEvent)) \
  X(CUresult, cuEventRecord, bare, required, (CUevent hEvent, CUstream hStream)) \
  X(CUresult, cuEventQuery, bare, required, (CUevent hEvent)) \
  X(CUresult, cuEventSynchronize, bare, required, (CUevent hEvent)) \
  X(CUresult, cuEventElapsedTime, v2_or_bare, optional, (Out<float> pMilliseconds, CUevent hStart, CUevent hEnd)) \
  X(CUresult, cuModuleLoadDataEx, bare, required, \
    (Out<CUmodule> module, const void* image, unsigned numOptions, int* options, void** optionValues)) \
  X(CUresult, cuModuleUnload, bare, required, (CUmodule hmod)) \
  X(CUresult, cuModuleGetFunction, bare, required, (Out<CUfunction> hfunc, CUmodule hmod, const char* name)) \
  X(CUresult, cuModuleGetGlobal, v2, optional, \
    (Out<CUdeviceptr> dptr, Out<size_t> bytes, CUmodule hmod, const char* name)) \
  X(CUresult, cuModuleGetFunctionCount, bare, optional, (Out<unsigned> count, CUmodule mod)) \
  X(CUresult, cuModuleEnumerateFunctions, bare, optional, (CUfunction* functions, unsigned numFunctions, CUmodule mod)) \
  X(CUresult, cuLinkCreate, v2_or_bare, optional, \
    (unsigned numOptions, int* options, void** optionValues, Out<CUlinkState> stateOut)) \
  X(CUresult, cuLinkAddData, v2_or_bare, optional, \
    (CUlinkState state, int type, void* data, size_t size, const char* name, unsigned numOptions, int* options, \
     void** optionValues)) \
  X(CUresult, cuLinkComplete, bare, optional, (CUlinkState state, Out<void*> cubinOut, Out<size_t> sizeOut)) \
  X(CUresult, cuLinkDestroy, bare, optional, (CUlinkState state)) \
  X(CUresult, cuFuncGetName, bare, optional, (Out<const char*> name, CUfunction hfunc)) \
  X(CUresult, cuFuncGetParamInfo, bare, optional, \
    (CUfunction func, size_t paramIndex, Out<size_t> paramOffset, Out<size_t> paramSize)) \
  X(CUresult, cuFuncGetAttribute, bare, required, (Out<int> pi, int attrib, CUfunction hfunc)) \
  X(CUresult, cuFuncSetAttribute, bare, optional, (CUfunction hfunc, int attrib, int value)) \
  X(CUresult, cuLaunchKernel, bare, required, \
    (CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY, \
     unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream, void** kernelParams, void** extra)) \
  X(CUresult, cuLaunchCooperativeKernel, bare, optional, \
    (CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY, \
     unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream, void** kernelParams)) \
  X(CUresult, cuLaunchKernelEx, bare, optional, \
    (const ExtendedLaunch* config, CUfunction f, void** kernelParams, void** extra)) \
  X(CUresult, cuOccupancyMaxActiveBlocksPerMultiprocessor, bare, optional, \
    (Out<int> numBlocks, CUfunction func, int blockSize, size_t dynamicSMemSize)) \
  X(CUresult, cuOccupancyMaxActiveClusters, bare, optional, \
    (Out<int> numClusters, CUfunction func, const ExtendedLaunch* config)) \
  X(CUresult, cuGraphCreate, bare, optional, (Out<CUgraph> phGraph, unsigned flags)) \
  X(CUresult, cuGraphDestroy, bare, optional, (CUgraph hGraph)) \
  X(CUresult, cuGraphAddKernelNode, bare, optional, \
    (Out<CUgraphNode> phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies, size_t numDependencies, \
     const KernelNode* nodeParams)) \
  X(CUresult, cuGraphAddMemcpyNode, bare, optional, \
    (Out<CUgraphNode> phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies, size_t numDependencies, \
     const CopyNode* copyParams, CUcontext ctx)) \
  X(CUresult, cuGraphAddMemsetNode, bare, optional, \
    (Out<CUgraphNode> phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies, size_t numDependencies, \
     const FillNode* memsetParams, CUcontext ctx)) \
  X(CUresult, cuGraphKernelNodeSetAttribute, bare, optional, \
    (CUgraphNode hNode, int attr, const AttributeValue* value)) \
  X(CUresult, cuGraphInstantiateWithFlags, bare, optional, \
    (Out<CUgraphExec> phGraphExec, CUgraph hGraph, unsigned long long flags)) \
  X(CUresult, cuGraphExecKernelNodeSetParams, bare, optional, \
    (CUgraphExec hGraphExec, CUgraphNode hNode, const KernelNode* nodeParams)) \
  X(CUresult, cuGraphExecDestroy, bare, optional, (CUgraphExec hGraphExec)) \
  X(CUresult, cuGraphLaunch, bare, optional, (CUgraphExec hGraphExec, CUstream hStream))
// clang-format on

namespace shim::cuda {

using loader::Out;

struct Table {
  GPUSHIM_CUDA_FUNCTIONS(GPUSHIM_DECLARE_FUNCTION)
};

struct Driver : Table {
  loader::Report report;  // if it is ok, the table is complete and cuInit has succeeded
  int version = 0;        // 1000 * major + 10 * minor
  int device_count = 0;
  ForkMark opened;
};

// The first call searches for libcuda, and calls cuInit.
const Driver& driver();

std::string status_name(CUresult status);

inline constexpr loader::Api kApi{"CUDA", status_name, CUDA_ERROR_NOT_READY};

inline constexpr const char* kDriverNotFound =
    "NVIDIA's driver library (libcuda.so.1, or nvcuda.dll) was not found; with an NVIDIA GPU, install the driver, "
    "or give the library's path in GPUSHIM_CUDA_LIBRARY";

// Such as "12.4".
std::string version_text(int version);

}  // namespace shim::cuda

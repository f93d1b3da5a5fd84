# Each variant is the same objects, a name, and a list of symbols to hide.
since_13_0 = ['cuCtxSynchronize_v2']
since_12_3 = since_13_0 + ['cuEventElapsedTime_v2', 'cuFuncGetName', 'cuFuncGetParamInfo', 'cuModuleGetFunctionCount',
  'cuModuleEnumerateFunctions']
since_12_0 = since_12_3 + ['cuGraphAddKernelNode_v2', 'cuGraphExecKernelNodeSetParams_v2']
since_11_8 = since_12_0 + ['cuLaunchKernelEx', 'cuOccupancyMaxActiveClusters']
since_11_3 = ['cuStreamGetCaptureInfo_v2', 'cuUserObjectCreate', 'cuUserObjectRelease', 'cuGraphRetainUserObject']
cuda_variants = {
  'cuda': since_13_0,
  'cuda_stub': [],
  'cuda_no_launch': [],
  'cuda_10_2': since_11_8 + since_11_3 + ['cuDeviceGetUuid_v2', 'cuGraphInstantiateWithFlags',
    'cuGraphKernelNodeSetAttribute'],
  'cuda_11_4': since_11_8,
  'cuda_12_0': since_12_3,
  'cuda_13_0': [],
  'cuda_bare_alloc': ['cuMemAlloc_v2'],
  'cuda_bare_names': ['cuDeviceGetUuid_v2', 'cuStreamDestroy_v2', 'cuEventDestroy_v2', 'cuEventElapsedTime_v2',
    'cuLinkCreate_v2', 'cuLinkAddData_v2'],
  'cuda_no_timing': ['cuEventElapsedTime', 'cuEventElapsedTime_v2'],
  'cuda_no_globals': ['cuModuleGetGlobal_v2'],
  'cuda_no_linker': ['cuLinkComplete'],
  'cuda_early_graphs': ['cuGraphInstantiateWithFlags'],
  'cuda_no_graph_update': ['cuGraphExecKernelNodeSetParams'],
  'cuda_required_only': since_11_8 + since_11_3 + ['cuStreamIsCapturing', 'cuThreadExchangeStreamCaptureMode',
    'cuLaunchCooperativeKernel', 'cuOccupancyMaxActiveBlocksPerMultiprocessor', 'cuGraphKernelNodeSetAttribute',
    'cuGetErrorString', 'cuDeviceGetUuid', 'cuDeviceGetUuid_v2',
    'cuMemGetInfo_v2', 'cuMemHostAlloc', 'cuPointerGetAttributes', 'cuMemsetD8Async', 'cuMemsetD16Async',
    'cuMemsetD32Async', 'cuStreamGetCtx', 'cuEventElapsedTime', 'cuModuleGetGlobal_v2', 'cuLinkCreate',
    'cuLinkCreate_v2', 'cuLinkAddData', 'cuLinkAddData_v2', 'cuLinkComplete', 'cuLinkDestroy', 'cuFuncSetAttribute',
    'cuGraphCreate', 'cuGraphDestroy', 'cuGraphAddKernelNode', 'cuGraphAddMemcpyNode', 'cuGraphAddMemsetNode',
    'cuGraphInstantiateWithFlags', 'cuGraphExecKernelNodeSetParams', 'cuGraphExecDestroy', 'cuGraphLaunch',
    'cuMemHostRegister_v2', 'cuMemHostUnregister', 'cuMemHostGetDevicePointer_v2', 'cuMemcpy3DAsync_v2'],
}
opencl_variants = ['discrete', 'integrated', 'single', 'twin', 'empty', 'old', 'icd2', 'aborts', 'hangs', 'exits',
  'crashes', 'unbound', 'conflicts']

fake_cuda = static_library('fake_cuda_objects',
  'driver_calls.cpp', 'kernels.cpp', 'cuda_attributes.cpp', 'cuda_capture.cpp', 'cuda_devices.cpp', 'cuda_graphs.cpp',
  'cuda_memory.cpp', 'cuda_modules.cpp', 'cuda_streams.cpp',
  gnu_symbol_visibility: 'hidden', override_options: test_options)
fake_opencl = static_library('fake_opencl_objects', 'driver_calls.cpp', 'kernels.cpp', 'opencl_platform.cpp',
  'opencl_images.cpp', 'opencl_programs.cpp', 'opencl_queues.cpp',
  gnu_symbol_visibility: 'hidden', override_options: test_options)

variants = cuda_variants
foreach name : opencl_variants
  variants += {name: []}
endforeach

fakes = []
foreach name, hidden : variants
  is_cuda = name in cuda_variants
  exports = configure_file(input: 'exports.map.in', output: name + '.map', configuration: {
    'exported': is_cuda ? 'cu*; fake_*' : 'clGetExtensionFunctionAddress; fake_live',
    'hidden': '; '.join(hidden + ['*'])})
  fakes += shared_module(name, 'variant.cpp',
    name_prefix: '',
    cpp_args: ['-DFAKE_VARIANT="@0@"'.format(name)] + (name == 'unbound' ? ['-DFAKE_UNBOUND'] : []),
    link_whole: is_cuda ? fake_cuda : fake_opencl,
    link_args: ['-Wl,--version-script=' + meson.current_build_dir() / name + '.map'] +
      (is_cuda ? ['-Wl,-soname,libcuda.so.1'] : []),
    link_depends: exports,
    dependencies: system_deps,
    override_options: test_options)
endforeach

shared_module('clock', 'clock.c', name_prefix: '', override_options: ['b_sanitize=none'])

# The fake card is sm_80, so version 13 here has dropped it, as the real one has dropped Pascal and Volta.
foreach major, oldest : {'12': 50, '13': 90}
  shared_module('nvrtc_' + major, 'nvrtc.c', name_prefix: '',
    c_args: [f'-DMAJOR=@major@', f'-DOLDEST=@oldest@'], override_options: ['b_sanitize=none'])
endforeach

# The raw side takes its function pointers from loader/, which only the static library shows.
executable('launch', 'launch.cpp', 'raw_cuda.cpp', 'raw_opencl.cpp',
  include_directories: root_include,
  dependencies: gpushim_static_dep)

executable('kernels', 'kernels.cpp', 'kernels/workloads.cpp',
  include_directories: root_include,
  dependencies: gpushim_static_dep)

executable('trace', 'trace.cpp', include_directories: root_include, dependencies: gpushim_static_dep)

executable('kernels', 'kernels.cpp', 'kernels/workloads.cpp',
  include_directories: root_include,
  dependencies: gpushim_static_dep)

executable('trace', 'trace.cpp', include_directories: root_include, dependencies: gpushim_static_dep)
executable('launch', 'launch.cpp', dependencies: gpushim_dep)
shared_module('idle_driver', 'idle_driver.c')

library_sources += files('context.cpp', 'driver_calls.cpp', 'kernel.cpp', 'memory.cpp', 'queue.cpp',
  'launch/axis_swap.cpp', 'launch/kernel_pool.cpp', 'launch/sub_buffers.cpp')
cold_sources += files('binary_cache.cpp', 'build.cpp', 'build_log.cpp', 'declarations.cpp', 'device.cpp',
  'device_info.cpp', 'images.cpp', 'missing_features.cpp', 'program.cpp', 'region_copies.cpp', 'signatures.cpp',
  'type_probe.cpp', 'launch/offset_wrapper.cpp')

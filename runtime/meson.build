library_sources += files('buffer.cpp', 'device.cpp', 'device_timer.cpp', 'kernel.cpp', 'queue.cpp')
library_sources += files('graph/graph.cpp', 'graph/steps.cpp')
library_sources += files('launch/arguments.cpp', 'launch/checking.cpp', 'launch/number_conversion.cpp',
  'launch/packed_call.cpp', 'launch/stream_launch.cpp', 'launch/work_group_sizer.cpp')
library_sources += files('memory/collectors.cpp', 'memory/foreign_work.cpp', 'memory/lifetime_tracker.cpp',
  'memory/pool.cpp', 'memory/timeline.cpp')
library_sources += files('transfer/buffer_copy.cpp', 'transfer/fill.cpp', 'transfer/host_arguments.cpp',
  'transfer/host_copier.cpp',
  'transfer/pending_writes.cpp', 'transfer/pipelined_copy.cpp', 'transfer/routes.cpp', 'transfer/staging.cpp',
  'transfer/transfers.cpp')
cold_sources += files('completions.cpp', 'program.cpp', 'properties.cpp', 'registry.cpp', 'selector.cpp',
  'launch/argument_text.cpp')
cold_sources += files('image.cpp', 'image_format.cpp', 'launch/image_arguments.cpp', 'transfer/image_fill.cpp',
  'transfer/mapping.cpp', 'transfer/region.cpp', 'transfer/region_copy.cpp')

system = windows ? 'windows' : 'posix'
cold_sources += files('cache.cpp', 'console.cpp', 'error.cpp', 'files.cpp', 'processor.cpp', 'settings.cpp', 'text.cpp',
  'workshop.cpp', f'child_@system@.cpp', f'machine_@system@.cpp', f'private_folder_@system@.cpp', f'process_@system@.cpp')
library_sources += files('half.cpp', 'interrupts.cpp', 'streaming.cpp', 'workers.cpp', 'trace/batches.cpp',
  'trace/json.cpp', 'trace/lines.cpp', 'trace/summary.cpp', 'trace/switchboard.cpp', f'trace/crashes_@system@.cpp')

library_sources += files('cache.cpp', 'console.cpp', 'error.cpp', 'files.cpp', 'settings.cpp', 'text.cpp',
  windows ? 'process_windows.cpp' : 'process_posix.cpp')
library_sources += files(windows ? 'private_folder_windows.cpp' : 'private_folder_posix.cpp')
library_sources += files('half.cpp', 'processor.cpp', 'streaming.cpp', 'workers.cpp', 'workshop.cpp')
library_sources += windows ? files('child_windows.cpp', 'machine_windows.cpp') : files('child_posix.cpp', 'machine_posix.cpp')
library_sources += files('trace/batches.cpp', 'trace/json.cpp', 'trace/lines.cpp', 'trace/summary.cpp', 'trace/switchboard.cpp',
  windows ? 'trace/crashes_windows.cpp' : 'trace/crashes_posix.cpp')

library_sources += files('device.cpp', 'imports.cpp', 'kernel.cpp', 'queue.cpp')
cold_sources += files('kernel_printf.cpp', 'program.cpp')

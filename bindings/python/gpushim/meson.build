# The build's folder gets a whole package too, which the tests import.
package_files = ['__init__.py', '__main__.py', '_arrays.py', '_borrowing.py', '_core.pyi', '_devices.py', '_dlpack.py',
  '_dtypes.py', '_elementwise.py', '_errors.py', '_exporting.py', '_functions.py', '_graphs.py', '_handles.py',
  '_images.py', '_indexing.py', '_interpreter.py', '_kernel_arguments.py', '_layouts.py', '_mapping.py', '_memory.py',
  '_numpy_dispatch.py', '_operands.py', '_pixel_formats.py', '_pixel_transfers.py', '_printing.py', '_producers.py',
  '_products.py', '_programs.py', '_queues.py', '_rectangles.py', '_reductions.py',
  '_settings.py', '_shapes.py', '_statistics.py', '_streams.py', '_strided_loops.py', '_transfers.py',
  'linalg.py', 'py.typed']
foreach name : package_files
  configure_file(input: name, output: name, copy: true)
endforeach
if is_wheel
  python.install_sources(package_files, subdir: 'gpushim', pure: false)
endif

if not cpp.has_header('dlpack/dlpack.h')
  error('dlpack/dlpack.h is missing: install libdlpack-dev')
endif
shared_module('_core', '../native/arrays.cpp', '../native/callbacks.cpp', '../native/contiguous_arrays.cpp',
  '../native/conversions.cpp', '../native/dlpack.cpp', '../native/errors.cpp', '../native/function_table.cpp',
  '../native/images.cpp', '../native/launches.cpp', '../native/module.cpp', '../native/owners.cpp',
  '../native/tensors.cpp', '../native/waits.cpp',
  name_prefix: '',
  name_suffix: 'abi3.so',
  dependencies: [gpushim_dep, python.dependency(include_type: 'system')],
  gnu_symbol_visibility: 'hidden',
  install: is_wheel,
  install_dir: package_folder,
  install_rpath: '$ORIGIN/lib',
  install_tag: 'runtime')

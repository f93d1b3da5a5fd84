# Each example loads its kernel from the current folder, so run them in examples/kernels.
examples = {
  'saxpy_c': 'saxpy.c',
  'saxpy_cpp': 'saxpy.cpp',
  'two_backends': 'two_backends.cpp',
  'packed_call': 'packed_call.c',
}
folder = get_option('datadir') / 'gpushim' / 'examples'
settings = {'override_options': ['optimization=0'], 'install': true, 'install_dir': folder,
  'install_rpath': '$ORIGIN/../../..' / get_option('libdir')}
install_subdir('.', install_dir: folder, strip_directory: true, exclude_files: 'meson.build')
foreach name, source : examples
  executable(name, source, dependencies: gpushim_dep, kwargs: settings)
endforeach
if get_option('ops')
  executable('vectors', 'vectors.c', dependencies: gpushim_dep, kwargs: settings)
  executable('matrices', 'matrices.cpp', dependencies: gpushim_dep, kwargs: settings)
endif

# packed and sharpen have their kernels inside. The build runs the command to pack them, which needs clang and libclc.
if not get_option('cli') or meson.is_cross_build()
  message('The examples with bundles are left out: this build has no gpushim command that it can run')
  subdir_done()
endif
# clang cannot read a libclc that a newer clang built. libclc's bitcode records the version that built it.
libclc = run_command('grep', '-ahos', 'clang version [0-9]*', '/usr/lib/clc/nvptx64--nvidiacl.bc',
  '/usr/lib64/clc/nvptx64--nvidiacl.bc', '/usr/share/clc/nvptx64--nvidiacl.bc', check: false).stdout().split()
major = libclc.get(2, '0').to_int()
if major < 14 or not find_program('clang-@0@'.format(major), 'clang', required: false,
    version: '>=@0@'.format(major)).found()
  message('The examples with bundles are left out: they need libclc 14 or later, and a clang that is no older')
  subdir_done()
endif
packed_kernels = custom_target(input: 'kernels/packed.cl', output: 'kernels.c',
  command: [command, 'pack', '@INPUT@', '-o', '@OUTPUT@', '-D', 'GROUP=4'],
  env: {'GPUSHIM_CACHE': meson.project_build_root() / 'cache'})
executable('packed', 'packed.c', packed_kernels, dependencies: gpushim_static_dep, link_language: 'cpp',
  kwargs: settings)
sharpen_kernels = custom_target(input: 'kernels/sharpen.cl', output: 'sharpen_kernels.c',
  command: [command, 'pack', '@INPUT@', '-o', '@OUTPUT@'],
  env: {'GPUSHIM_CACHE': meson.project_build_root() / 'cache'})
executable('sharpen', 'sharpen.c', sharpen_kernels, dependencies: gpushim_static_dep, link_language: 'cpp',
  kwargs: settings + {'install': false})

# twins also has CUDA C++ inside. Packing that needs NVRTC, which is looked for beside the toolkit's headers.
toolkit = get_option('toolkit_include') == 'auto' ? '/usr/local/cuda' : fs.parent(get_option('toolkit_include'))
nvrtc = ''
foreach name : ['lib/libnvrtc.so.12', 'lib64/libnvrtc.so.12', 'lib/libnvrtc.so.13', 'lib64/libnvrtc.so.13']
  if get_option('toolkit_include') != 'off' and fs.exists(toolkit / name)
    nvrtc = toolkit / name
  endif
endforeach
if nvrtc == ''
  message('The example `twins` is left out: it needs NVRTC, in the toolkit that the option toolkit_include names')
  subdir_done()
endif
row_sums = custom_target(input: ['kernels/row_sums.cl', 'kernels/row_sums.cu'], output: 'row_sums.c',
  command: [command, 'pack', '@INPUT@', '-o', '@OUTPUT@'],
  env: {'GPUSHIM_CACHE': meson.project_build_root() / 'cache', 'GPUSHIM_NVRTC_LIBRARY': nvrtc})
executable('twins', 'twins.c', row_sums, dependencies: gpushim_static_dep, link_language: 'cpp',
  kwargs: settings + {'install': false})

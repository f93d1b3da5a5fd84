forward_compiler = cpp.cmd_array() + get_option('cpp_args')
forward_generator = [find_program('python3'), '-B', files('generator/generate.py')]
forward_inputs = files('generator/cuda_api.py', 'generator/declarations.py', 'generator/hooks.py',
  'generator/opencl_api.py', 'generator/tool_apis.py', 'generator/wrappers.py')

toolkit_include = get_option('toolkit_include')
if toolkit_include == 'auto' and not meson.is_cross_build()
  foreach folder : ['/usr/local/cuda/include', '/opt/cuda/include']
    if toolkit_include == 'auto' and fs.is_file(folder / 'cuda.h')
      toolkit_include = folder
    endif
  endforeach
elif toolkit_include not in ['auto', 'off'] and not (fs.is_absolute(toolkit_include) and fs.is_file(toolkit_include / 'cuda.h'))
  error('toolkit_include is @0@: give the absolute path of a folder that holds cuda.h, auto or off'.format(toolkit_include))
endif
cuda_args = toolkit_include in ['auto', 'off'] ? [] : ['-isystem' + toolkit_include]
forwards_cuda = toolkit_include != 'off' and cpp.has_header('cuda.h', args: cuda_args)

forward_compiling = {'include_directories': root_include, 'implicit_include_directories': false}
# Hundreds of small functions gain nothing from more optimisation, which doubles their time to build.
generated_options = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

# The CUDA files need no cuda.h, and the interposer always has them.
forward_common = static_library('forward_common', 'call.cpp', 'function_table.cpp', 'kernel_parameters.cpp',
  'loaded_files.cpp', kwargs: forward_compiling)
forward_parts = {
  'cuda': [static_library('forward_cuda', 'cuda/call.cpp', 'cuda/cupti.cpp', 'cuda/cupti_search.cpp', 'cuda/driver.cpp',
    'cuda/event_timer.cpp', 'cuda/images.cpp', 'cuda/kernels.cpp', 'cuda/mappings.cpp', 'cuda/queries.cpp',
    kwargs: forward_compiling)],
  'opencl': [static_library('forward_opencl', 'opencl/call.cpp', 'opencl/pinned_memory.cpp', 'opencl/programs.cpp',
    'opencl/queues.cpp', 'opencl/router.cpp', kwargs: forward_compiling)]}
forward_relinked = static_library('forward_relinked', 'relinked.cpp', kwargs: forward_compiling)

# nvcc accepts neither -pthread nor -Wl, and takes the linker's options after -Xlinker as GCC does.
forwarded = {'opencl': {'title': 'OpenCL', 'replaces': '-lOpenCL', 'args': [],
  'sources': ['opencl/unwrapped_dlsym.cpp'], 'cflags': [], 'libs': []}}
if forwards_cuda
  forwarded += {'cuda': {'title': 'CUDA driver', 'replaces': '-lcuda', 'args': cuda_args,
    'sources': ['cuda/wrapped_dlsym.cpp'], 'cflags': cuda_args.length() > 0 ? ['-I' + toolkit_include] : [],
    'libs': ['-Xlinker', '--wrap=dlsym']}}
endif

forward_generated = []
forward_libraries = {}
foreach api, spec : forwarded
  source = custom_target(api + '_functions',
    input: api / 'official.h',
    output: api + '_functions.cpp',
    depfile: api + '_functions.d',
    depend_files: forward_inputs,
    command: [forward_generator, api, '@INPUT@', '@OUTPUT@', '@DEPFILE@', forward_compiler, spec['args']])
  generated = static_library(api + '_forwarding', source, cpp_args: spec['args'], override_options: generated_options,
    kwargs: forward_compiling)
  forward_generated += generated

  # Each archive holds all of gpushim, so that a program with several of them has one search and one trace.
  objects = []
  foreach part : [generated, forward_common, forward_relinked, libraries.get_static_lib()] + forward_parts[api]
    objects += part.extract_all_objects(recursive: true)
  endforeach
  library = static_library('gpushim-' + api, spec['sources'], objects: objects, install: true, kwargs: forward_compiling)
  forward_libraries += {api: library}
  import('pkgconfig').generate(name: 'gpushim-' + api,
    description: 'The @0@ API, found at run time: link it in place of @1@'.format(spec['title'], spec['replaces']),
    libraries: ['-L${libdir}', '-lgpushim-' + api, '-lstdc++', '-lm', '-ldl', '-lpthread'] + spec['libs'],
    extra_cflags: spec['cflags'])
endforeach

subdir('interposer')

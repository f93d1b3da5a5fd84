# Each loads its kernel from the current folder: run them in examples/kernels.
examples = {
  'saxpy_c': 'saxpy.c',
  'saxpy_cpp': 'saxpy.cpp',
  'two_backends': 'two_backends.cpp',
  'packed_call': 'packed_call.c',
}
foreach name, source : examples
  executable(name, source, dependencies: gpushim_dep, override_options: ['optimization=0'])
endforeach

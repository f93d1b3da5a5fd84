# scripts/fuzz builds with clang, and links libFuzzer in place of mutate.cpp.
is_fuzzer = '-fsanitize=fuzzer-no-link' in get_option('cpp_args')
executable('fuzz', 'targets.cpp', is_fuzzer ? [] : 'mutate.cpp', '../../cli/npy.cpp', '../../cli/numbers.cpp', '../../cli/output.cpp',
  include_directories: root_include,
  link_args: is_fuzzer ? '-fsanitize=fuzzer' : [],
  dependencies: gpushim_static_dep,
  override_options: is_fuzzer ? [] : test_options)

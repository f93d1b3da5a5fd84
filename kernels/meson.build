cold_sources += files('code.cpp', 'cross_compiled_code.cpp', 'image_parameter.cpp', 'signature.cpp', 'type.cpp')
cold_sources += files('cuda/binary.cpp', 'cuda/declarations.cpp', 'cuda/declared_types.cpp',
  'cuda/source_filters.cpp', 'cuda/image.cpp',
  'cuda/target.cpp', 'ptx/debug_info.cpp', 'ptx/parser.cpp')
cold_sources += files('bundle/bundle.cpp', 'bundle/pack.cpp', 'bundle/sections.cpp', 'bundle/twins.cpp',
  'bundle/variant.cpp')
cold_sources += files('source/defines.cpp', 'source/digest.cpp', 'source/encoding.cpp', 'source/image_uses.cpp',
  'source/include_resolver.cpp', 'source/inline_includes.cpp', 'source/opencl_types.cpp', 'source/source.cpp',
  'source/tokenizer.cpp')
subdir('cross')

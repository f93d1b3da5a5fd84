compiler_sources += files('composite_types.cpp', 'cost.cpp', 'dead_code.cpp', 'divergence.cpp', 'instruction_reader.cpp',
  'lifetimes.cpp', 'locks.cpp', 'loops.cpp', 'private_arrays.cpp', 'scalarize.cpp', 'strides.cpp', 'text_blocks.cpp', 'vector_arithmetic.cpp', 'vector_control_flow.cpp',
  'vector_memory.cpp', 'vector_values.cpp', 'vector_writer.cpp', 'vectorizer.cpp')
compiler_headers += files('composite_types.hpp', 'instruction_reader.hpp', 'scalar_code.hpp', 'steps.hpp', 'strides.hpp',
  'text_blocks.hpp', 'vector_values.hpp', 'vector_writer.hpp', 'vectorizer.hpp')

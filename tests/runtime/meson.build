# These test the library's insides, so they link it statically.
executable('policies', 'compressed_texts.cpp', 'image_uses.cpp', 'routes.cpp', 'wait_predictor.cpp',
  'thread_pool.cpp', 'zero_copy_backoff.cpp',
  dependencies: [harness_dep, gpushim_static_dep],
  override_options: test_options)

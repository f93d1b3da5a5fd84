library_sources += files('catalogue.cpp')
ptx_generator_sources = files('generate.cpp')

sources_text = ''
foreach name : ['types', 'scalars', 'map', 'transpose', 'reduce', 'product', 'panel', 'swap_rows', 'gather_rows',
                'clear_upper', 'substitute', 'cholesky', 'weigh_pivots']
  sources_text += '//// @0@.cl\n'.format(name) + fs.read(name + '.cl')
endforeach
configure_file(input: embedded_text, output: 'sources.hpp', configuration: {'NAME': 'kSources', 'TEXT': sources_text})
configure_file(input: embedded_text, output: 'kernels.ptx.hpp',
  configuration: {'NAME': 'kPtx', 'TEXT': fs.read('kernels.ptx')})

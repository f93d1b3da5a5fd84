# Embeds text files in the library. The R package's configure.R does the same. An entry of either list has a constant's
# name, a folder and the files in it, and continues on indented lines. Each entry becomes a header with that constant.
#   texts.txt             It is a string. If there are several files, the line `//// NAME` comes before each.
#   compressed_texts.txt  It is an array of sections: see support/compressed_text.hpp. This is for large texts.
embedded_text = files('text.hpp.in')
compiler_texts = []  # the files that go into the cross-compiler's fingerprint
foreach list : ['texts.txt', 'compressed_texts.txt']
  foreach entry : fs.read(list).replace('\n  ', ' ').strip().split('\n')
    fields = entry.split()
    name = fields[0].strip(':')
    folder = fields[1]
    inputs = []
    foreach index : range(2, fields.length())
      inputs += files('..' / folder / fields[index])
    endforeach
    if folder.startswith('kernels/cross')
      compiler_texts += inputs
    endif

    if list == 'compressed_texts.txt'
      configure_file(input: files('compressed_text.hpp.in') + inputs, output: name + '.hpp',
        command: [find_program('python3'), files('compress.py'), name, '@OUTPUT@', '@INPUT@'])
    else
      text = ''
      foreach file : inputs
        if inputs.length() > 1
          text += '//// @0@\n'.format(fs.name(file))
        endif
        text += fs.read(file)
      endforeach
      configure_file(input: embedded_text, output: name + '.hpp', configuration: {'NAME': name, 'TEXT': text})
    endif
  endforeach
endforeach

# Makes a header of each entry in texts.txt, as the R package's configure.R does too. An entry is a constant's name, a
# folder and its files. Where there are several, each follows a line `//// NAME`.
embedded_text = files('text.hpp.in')
compiler_texts = []
foreach entry : fs.read('texts.txt').replace('\n  ', ' ').strip().split('\n')
  words = entry.split()
  text = ''
  foreach index : range(2, words.length())
    file = files('..' / words[1] / words[index])
    text += (words.length() > 3 ? '//// @0@\n'.format(words[index]) : '') + fs.read(file[0])
    compiler_texts += words[1].startswith('kernels/cross') ? file : []
  endforeach
  name = words[0].strip(':')
  configure_file(input: embedded_text, output: name + '.hpp', configuration: {'NAME': name, 'TEXT': text})
endforeach

subdir('library')

compiler_sources = files('compiler.cpp', 'describe.cpp', 'edit_barriers.cpp', 'edit_printf.cpp', 'edits.cpp',
  'entries.cpp', 'ir.cpp', 'object.cpp', 'toolchain.cpp')
library_sources += compiler_sources

library_text = ''
foreach file : builtin_files
  library_text += fs.read(file)
endforeach
configure_file(input: embedded_text, output: 'library.hpp', configuration: {'NAME': 'kLibrary', 'TEXT': library_text})

templates = {'kCoroutine': 'coroutine.ll', 'kHostHalves': 'host_halves.ll', 'kHostRow': 'host_row.ll',
  'kPtxAxis': 'ptx_axis.ll', 'kPtxEntry': 'ptx_entry.ll'}
hashed = compiler_sources + builtin_files + files('edits.hpp', 'words.hpp')
foreach name, file : templates
  configure_file(input: embedded_text, output: file + '.hpp', configuration: {'NAME': name, 'TEXT': fs.read(file)})
  hashed += files(file)
endforeach

# What the cache holds must not outlive a change here. Reading a file has Meson configure again when it changes.
fingerprint = meson.project_version()
foreach file : hashed
  fingerprint += fs.read(file) == '' ? '' : fs.hash(file, 'sha256').substring(0, 12)
endforeach
configure_file(input: embedded_text, output: 'fingerprint.hpp', configuration: {'NAME': 'kFingerprint', 'TEXT': fingerprint})

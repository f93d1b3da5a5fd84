compiler_sources = files('compiler.cpp', 'describe.cpp', 'edit_barriers.cpp', 'edit_printf.cpp', 'edits.cpp',
  'entries.cpp', 'ir.cpp', 'object.cpp', 'toolchain.cpp')
cold_sources += compiler_sources

# What the cache holds must not outlive a change here. Reading a file has Meson configure again when it changes.
fingerprint = meson.project_version()
foreach file : compiler_sources + compiler_texts + files('edits.hpp', 'words.hpp')
  fingerprint += fs.read(file) == '' ? '' : fs.hash(file, 'sha256').substring(0, 12)
endforeach
configure_file(input: embedded_text, output: 'fingerprint.hpp', configuration: {'NAME': 'kFingerprint', 'TEXT': fingerprint})

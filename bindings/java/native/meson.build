# Only the JDK's headers are used. The library holds all of gpushim, so that a jar needs one file for each system.
add_languages('java', native: true)
if meson.version().version_compare('>=0.62')
  jni = dependency('jni', version: '>=17', include_type: 'system', native: true)
else
  error('the Java package needs Meson 0.62 or later, which can find a JDK')
endif
shared_module('gpushim-jni-' + host_machine.system() + '-' + host_machine.cpu_family(),
  'bridge.cpp', 'header_table.cpp',
  name_prefix: '',
  name_suffix: 'jnilib',
  include_directories: root_include,
  dependencies: [gpushim_static_dep, jni.partial_dependency(compile_args: true, includes: true)],
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-z,nodelete'],
  link_depends: 'exports.map')

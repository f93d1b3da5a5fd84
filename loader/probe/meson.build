probe = executable('gpushim-probe', 'probe.c', dependencies: system_deps, link_args: windows ? ['-s', '-municode'] : ['-s'])
cold_sources += custom_target(input: probe, output: 'probe_bytes.h',
  command: [find_program('python3'), files('embed.py'), '@INPUT@', '@OUTPUT@'])

# What the libraries above the core share. Each gets its own hidden copy.
tool_args = ['-DTLI_BUILDING', '-D_FILE_OFFSET_BITS=64']
tool_words = files('words.c')
tool_library = static_library(
  'tool',
  plain_sources,
  tool_words,
  'buffer.c',
  'catalog.c',
  'checks.c',
  'delete.c',
  'design.c',
  'format.c',
  'imported.c',
  'keys.c',
  'labels.c',
  'nested.c',
  'numerals.c',
  'placeholders.c',
  'plain_json.c',
  'properties.c',
  'rules.c',
  'system_tables.c',
  c_args: tool_args,
  include_directories: [public_include, private_include],
  dependencies: xxhash,
  gnu_symbol_visibility: 'hidden',
  pic: true,
  build_by_default: false,
)
tool_dep = declare_dependency(
  link_with: tool_library,
  compile_args: tool_args,
  include_directories: [public_include, private_include],
  dependencies: xxhash,
)

# Part of the library taula-text.
import_sources = files(
  'plan/fields.c',
  'plan/files.c',
  'plan/ids.c',
  'plan/import.c',
  'plan/key_map.c',
  'plan/links.c',
  'plan/plan.c',
  'plan/prune.c',
  'plan/rows.c',
  'plan/rules.c',
  'plan/tiled.c',
  'plan/write.c',
  'read/csv.c',
  'read/decode.c',
  'read/json.c',
  'read/sheet.c',
)

#!/usr/bin/env bash
# SQL and import obey the rules of fields, and taula check lists what breaks them.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

id() { echo "00000000-0000-4000-8000-00000000000$1"; }
value() { taula sql "$1" "$2" --format csv | tail -n +2; }

# The bat breaks every rule, and the row after it has no key.
cat >game.json <<END
{"taula": 1, "content": [
{"table": "items", "fields": [{"name": "id", "type": "text", "key": true}], "rows": [
  {"id": "fang", "\$id": "$(id 1)"}, {"id": "wing", "\$id": "$(id 2)"}]},
{"attribute": "rare", "rows": [{"\$id": "$(id 2)"}]},
{"resource": "tuning", "fields": [{"name": "speed", "type": "f32", "min": 0, "max": 0.1}], "rows": [{"speed": 0.1}]},
{"table": "mobs", "fields": [
  {"name": "id", "type": "text", "key": true},
  {"name": "title", "type": "text", "required": true},
  {"name": "hp", "type": "i32", "min": 1, "max": 99},
  {"name": "size", "type": "enum", "names": [["small", 0], ["big", 1]]},
  {"name": "loot", "type": "ref", "target": "items", "required": true},
  {"name": "prize", "type": "ref", "target": "rare"},
  {"name": "skills", "type": "struct", "list": true, "fields": [{"name": "name", "type": "text", "required": true}]}
], "rows": [
  {"id": "wolf", "title": "Wolf", "hp": 5, "loot": "$(id 1)", "prize": "$(id 2)", "\$id": "$(id 3)"},
  {"id": "bat", "hp": 500, "size": 7, "loot": "$(id 3)", "skills": [{"name": "fly"}, {"name": null}], "\$id": "$(id 4)"},
  {"title": "Rat", "hp": 1, "loot": "$(id 1)", "\$id": "$(id 5)"}]}]}
END
cp game.json broken.json

diff - <(taula check game.json 2>/dev/null | tr '\t' '|' | LC_ALL=C sort) <<END
mobs[$(id 5)]|mobs.id|the key is null
mobs[bat]|mobs.hp|500 is outside the range 1 to 99
mobs[bat]|mobs.loot|mobs[wolf] is not a row of 'items'
mobs[bat]|mobs.size|7 is not one of the enum's values
mobs[bat]|mobs.skills[1].name|a value is required
mobs[bat]|mobs.title|a value is required
END
refuses 'is intact, but has 6 problems$' taula check game.json --allow-missing
refuses 'takes text or json' taula check game.json --format xml
taula check game.json --format json >problems.json 2>/dev/null && fail "JSON hides the failure"
taula import report.taula problems.json --no-key problems 2>/dev/null
diff - <(value report.taula 'SELECT rule, "table", key, substr(id, -1), field FROM problems ORDER BY 1, 5') <<END
enum,mobs,bat,4,size
key,mobs,,5,id
range,mobs,bat,4,hp
required,mobs,bat,4,skills[1].name
required,mobs,bat,4,title
target,mobs,bat,4,loot
END

# SQL adds no problem.
sql() { taula sql game.json "$1"; }
refuses "field 'title': a value is required" sql "UPDATE mobs SET title = NULL WHERE id = 'wolf'"
refuses "field 'size': 9 is not one of" sql "UPDATE mobs SET size = 9 WHERE id = 'bat'"
refuses "field 'loot': mobs.bat. is not a row of 'items'" sql "UPDATE mobs SET loot = '$(id 4)' WHERE id = 'wolf'"
refuses "field 'skills.1..name'" sql "UPDATE mobs SET skills = '[{\"name\":null},{\"name\":null}]' WHERE id = 'bat'"
refuses "field 'hp': 0 is outside" sql "INSERT INTO mobs(id, title, loot) VALUES ('orc', 'Orc', 'fang')"
refuses "field 'loot': a value is required" sql "INSERT INTO mobs(id, title, hp) VALUES ('orc', 'Orc', 3)"
refuses "cannot delete items.fang., .* 'mobs.loot'; that field is required" sql "DELETE FROM items WHERE id = 'fang'"
refuses "cannot remove the 'rare' of items.wing., which mobs.wolf. needs" sql 'DELETE FROM rare'
cmp game.json broken.json

# Nor does an import, whether by a cell or by a default.
import() { printf '%s\n' "$@" >mobs.csv && taula import game.json mobs.csv --prefer file >/dev/null; }
refuses "mobs.csv: row 2, mobs.wolf.: .*'hp': 0 is outside" import id,hp bat,2 wolf,
refuses "'title': a value is required" import id,title wolf,
refuses "'title': a value is required" import id,hp,loot orc,3,fang
refuses "'size': 9 is not one of" import id,size wolf,9
cmp game.json broken.json

# A row with problems can be edited, and mended a value at a time. Its items may move.
import id,title,size bat,,7 2>/dev/null
sql "UPDATE mobs SET skills = '[{\"name\":null}]' WHERE id = 'bat'"
import id,title,loot bat,Bat,wing 2>/dev/null
refuses 'has 4 problems' taula check game.json
sql "UPDATE mobs SET hp = 2 WHERE id = 'bat'; UPDATE mobs SET size = 'big', skills = '[]'; UPDATE mobs SET id = 'rat' WHERE id IS NULL"
[ "$(taula check game.json --format json 2>/dev/null)" = '[]' ] || fail "a problem is left"

# A reference may wait for its row.
import id,loot bat,claw 2>/dev/null
has "$(taula check game.json --format json --allow-missing 2>/dev/null)" \
    '^\[\{"rule":"missing","table":"mobs","key":"bat","id":"[^"]*4","field":"loot","message":"missing.items,claw."'

# A required field that is left out takes its default, if it has been given one.
cat >spells.json <<'END'
{"taula": 1, "content": [{"table": "spells", "fields": [
  {"name": "id", "type": "text", "key": true},
  {"name": "cost", "type": "i64", "required": true},
  {"name": "school", "type": "text", "required": true, "default": "fire"}], "rows": []}]}
END
refuses "field 'cost': it cannot be null" taula sql spells.json "INSERT INTO spells(id) VALUES ('bolt')"
printf 'id,cost\nbolt,\n' >spells.csv
refuses 'line 2, column 2 .cost.: a value is required' taula import spells.json spells.csv
[ "$(value spells.json "INSERT INTO spells(id, cost) VALUES ('bolt', 0); SELECT * FROM spells")" = bolt,0,fire ] ||
    fail "the default was not taken"

# The references of a resource have rules too, and pruning obeys them as a delete does.
cat >start.json <<END
{"taula": 1, "content": [
{"table": "items", "fields": [{"name": "id", "type": "text", "key": true}], "rows": [
  {"id": "fang", "\$id": "$(id 1)"}, {"id": "wing", "\$id": "$(id 2)"}, {"id": "claw", "\$id": "$(id 3)"}]},
{"attribute": "rare", "fields": [{"name": "odds", "type": "i64"}], "rows": [{"\$id": "$(id 2)"}, {"\$id": "$(id 3)"}]},
{"resource": "start", "fields": [{"name": "weapon", "type": "ref", "required": true},
  {"name": "prizes", "type": "ref", "list": true, "target": "rare"}], "rows": [{"weapon": "$(id 1)", "prizes": ["$(id 2)"]}]}]}
END
refuses "cannot delete items.fang., which the resource 'start' needs" taula sql start.json 'DELETE FROM items'
refuses "cannot remove the 'rare' of items.wing., which the resource 'start' needs" taula sql start.json 'DELETE FROM rare'
printf '_id,odds\n%s,1\n' "$(id 3)" >rare.csv
refuses "rare.csv: cannot remove the 'rare' of items.wing." taula import start.json rare.csv --prune
printf '_id,odds\n%s,1\n' "$(id 2)" >rare.csv
taula import start.json rare.csv --prune 2>/dev/null
taula sql start.json "DELETE FROM items WHERE id = 'claw'"
taula check start.json 2>/dev/null

# A field that an import widens keeps its rules and its default, and a required text stays text.
cat >wide.json <<'END'
{"taula": 1, "content": [{"table": "wide", "fields": [
  {"name": "id", "type": "text", "key": true},
  {"name": "code", "type": "text", "required": true},
  {"name": "cost", "type": "i64", "required": true, "min": 1, "max": 9, "default": 3}], "rows": []}]}
END
printf 'id,code,cost\na,5,9.5\n' >wide.csv
refuses 'outside the range 1 to 9' taula import wide.json wide.csv
printf 'id,code,cost\na,5,1.5\n' >wide.csv
taula import wide.json wide.csv 2>/dev/null
has "$(taula info wide.json wide)" '^  code +text, required$' '^  cost +f64, required, 1 to 9, default 3$'

#!/usr/bin/env bash
# References in lists and resources, in the commands: they read and are written as keys.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

# is DB QUERY VALUE: the first value of the result, without CSV's quoting.
is() {
    local found
    found=$(taula sql "$1" "$2" --format csv | tail -n +2 | tr -d '"')
    [ "$found" = "$3" ] || fail "$2 gives $found, and not $3"
}

cat >empty.json <<'END'
{"taula": 1, "content": [
{"resource": "start", "fields": [{"name": "weapon", "type": "ref", "target": "items"}], "rows": [{}]},
{"table": "items", "fields": [{"name": "name", "type": "text", "key": true},
  {"name": "made_of", "type": "ref", "list": true, "target": "items"}], "rows": []},
{"table": "monsters", "fields": [{"name": "name", "type": "text", "key": true},
  {"name": "drops", "type": "struct", "list": true,
   "fields": [{"name": "item", "type": "ref", "target": "items"}, {"name": "count", "type": "i32"}]}], "rows": []}
]}
END
echo '[{"name": "axe", "made_of": ["wood", "iron"]}, {"name": "wood", "made_of": []}, {"name": "iron", "made_of": []}]' >items.json
echo '[{"name": "orc", "drops": [{"item": "axe", "count": 1}, {"item": "gem", "count": 3}]}]' >monsters.json

# An import resolves keys in any order, and makes placeholders.
cp empty.json db.json
has "$(taula import db.json monsters.json items.json 2>&1)" 'monsters.drops: 1 reference to rows that are missing'
is db.json 'SELECT drops FROM monsters' '[{item:axe,count:1},{item:gem,count:3}]'
refuses 'monsters\[orc\].monsters.drops.item.missing\[items,gem\]' taula check db.json
echo '[{"name": "gem"}]' >items.json
taula import db.json items.json
taula check db.json

# SQL takes keys, and has the link as a table.
taula sql db.json "INSERT INTO items VALUES ('hydra', '[\"gem\", null, \"hydra\"]'); UPDATE start SET weapon = 'axe'"
is db.json "SELECT target FROM \"items.made_of\" WHERE source = 'hydra' ORDER BY 1" $'gem\nhydra'
is db.json "SELECT count(*) FROM start WHERE weapon = 'axe'" 1
refuses "items has no row with the key 'tin'" taula sql db.json "UPDATE items SET made_of = '[\"tin\"]'"
refuses 'write that field' taula sql db.json "INSERT INTO \"items.made_of\" (source, target) VALUES ('gem', 'axe')"
has "$(taula refs db.json items axe)" '^uses.1.items.made_of.items\[wood\]' '^used by.1.monsters.drops.item' \
    '^used by.1.start.weapon'

# Rows that trade their keys in one statement keep their targets.
cp db.json renamed.json
taula sql renamed.json "UPDATE items SET name = upper(items.name), made_of = items.made_of || ' ' FROM monsters"
is renamed.json "SELECT made_of FROM items WHERE name = 'AXE'" '[WOOD,IRON]'

# An export has keys and needs no ids, and its import gives the same lists.
taula export db.json monsters >monsters.csv
taula export db.json items >items.csv
has "$(cat items.csv)" '^axe,"\[""wood"",""iron""\]"$'
cp empty.json again.json
taula import again.json monsters.csv items.csv
is again.json "SELECT made_of FROM items WHERE name = 'hydra'" '[gem,null,hydra]'

# A deleted row that an imported list names becomes a placeholder. One that only has a list just goes.
taula sql db.json "DELETE FROM items WHERE name = 'iron'"
is db.json "SELECT made_of FROM items WHERE name = 'axe'" '[wood,iron]'
taula sql db.json "DELETE FROM items WHERE name = 'hydra'"
is db.json 'SELECT key FROM missing' iron
taula sql db.json "UPDATE start SET weapon = 'iron'; UPDATE items SET made_of = '[]'"
refuses 'start.start.weapon.missing\[items,iron\]' taula check db.json
refuses "the resource 'start' needs" taula sql db.json 'DELETE FROM missing'

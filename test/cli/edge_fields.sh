#!/usr/bin/env bash
# Edge data that has fields, in the text format and the commands.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

# is DB QUERY VALUE: the rows of the result, without CSV's quoting.
is() {
    local found
    found=$(taula sql "$1" "$2" --format csv | tail -n +2 | tr -d '"')
    [ "$found" = "$3" ] || fail "$2 gives $found, and not $3"
}

id=00000000-0000-4000-8000-00000000000
cat >written.json <<END
{"taula": 2, "content": [
{"table": "items", "fields": [{"name": "name", "type": "text", "key": true}], "rows": [
  {"name": "axe", "\$id": "${id}1"}, {"name": "wood", "\$id": "${id}2"}, {"name": "iron", "\$id": "${id}3"}]},
{"link": "needs", "fields": [
  {"name": "count", "type": "u8", "min": 1, "max": 9, "default": 1},
  {"name": "state", "type": "enum", "names": [["raw", 0], ["cut", 1]]},
  {"name": "at", "type": "f32", "count": 2}], "edges": [
  {"from": "${id}1", "to": "${id}2", "data": {"state": "cut", "count": 2}},
  {"from": "${id}1", "to": "${id}3"}]}
]}
END

# Both formats keep it.
taula convert written.json base.json
has "$(cat base.json)" '"data": \{"count": 2, "state": "cut", "at": \[0, 0\]\}' '"data": \{"count": 1, "state": "raw"'
taula convert base.json base.taula
taula convert base.taula again.json
cmp base.json again.json
has "$(taula info base.json --fields)" '^  state +enum'
sed 's/"state": "cut", "count"/"grade"/' written.json >bad.json
refuses "there is no field 'grade'" taula info bad.json
sed 's/"type": "f32"/"type": "text"/' written.json >bad.json
refuses 'edge data cannot hold text' taula info bad.json

# SQL has a column for each field, and obeys its rules.
cp base.json db.json
taula sql db.json "INSERT INTO needs (source, target, at) VALUES ('iron', 'wood', '[0.5, 1]');
    UPDATE needs SET count = count + 1, state = 'cut' WHERE source = 'axe'"
is db.json 'SELECT * FROM needs ORDER BY 1, 2' $'axe,iron,2,cut,[0,0]\naxe,wood,3,cut,[0,0]\niron,wood,1,raw,[0.5,1]'
refuses "field 'count'" taula sql db.json 'UPDATE needs SET count = 10'
has "$(taula export db.json needs)" '^source,target,count,state,at$' '^axe,wood,3,cut,"\[0,0\]"$'
has "$(taula export db.json needs --format json)" '"source":"iron","target":"wood","count":1,"state":"raw","at":\[0.5,1\]'
sed 's/"count": 2}}/"count": 20}}/' written.json >bad.json
refuses 'items\[axe\].needs.count of the edge to items\[wood\]: 20 is outside' taula check bad.json

# A merge goes by field, and follows a rename.
sed 's/"count": 2, "state"/"count": 5, "state"/' base.json >ours.json
sed 's/"name": "state",/"name": "form", "former_names": "state",/; s/"state": "[a-z]*"/"form": "raw"/' base.json >theirs.json
has "$(taula diff base.json ours.json || true)" 'needs\(items\[axe\] -> items\[wood\]\).count.*2.*5'
taula merge base.json ours.json theirs.json
is ours.json "SELECT count, form FROM needs WHERE target = 'wood'" 5,raw
sed 's/"count": 2, "state"/"count": 6, "state"/' base.json >theirs.json
refuses 'needs\(items\[axe\] -> items\[wood\]\).count' taula merge base.json ours.json theirs.json

has "$(taula header base.json --prefix game)" '^typedef struct game_needs_data' \
    'data_size = sizeof\(game_needs_data\), .data_defaults = .*, TL_FIELDS\(game_needs_data_fields\)'

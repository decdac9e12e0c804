#!/usr/bin/env bash
# Real JSON files come back from an export as they were. Skipped where the data is absent.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

data=${TAULA_DATA:-$source_root/../shared/data}
[ -d "$data/minecraft" ] && [ -d "$data/arcana" ] || exit 77

# SQLite reads a file on its own, and lists its values by their paths.
leaves() {
    printf "SELECT fullkey, iif(type IN ('integer', 'real'), atom + 0.0, atom), iif(type = 'integer', 'real', type)
        FROM json_tree('%s') ORDER BY 1;\n" "$(sed "s/'/''/g" "$1")" | taula sql game.taula --format csv
}

taula import game.taula "$data/minecraft" "$data/arcana"
cp game.taula before.taula
taula export game.taula --format json --output out/
for file in "$data"/{minecraft,arcana}/*.json; do
    leaves "$file" >wanted
    leaves "out/$(basename "$file")" >got
    [ "$(wc -l <wanted)" -gt 50 ] || fail "$file was not read"
    cmp wanted got || fail "$file has changed"
done
taula import game.taula out/
[ -z "$(taula diff before.taula game.taula)" ] || fail 'importing the export changed something'

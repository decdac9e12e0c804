#!/usr/bin/env bash
# The editors' own samples give their known answers. Skipped where they are absent.
# shellcheck source=test/import/editors/common.sh
. "$(dirname "$0")/common.sh"

data=${TAULA_DATA:-$source_root/../shared/data}
[ -d "$data/castledb" ] && [ -d "$data/ldtk" ] && [ -d "$data/tiled" ] || exit 77

value() { taula sql $db "$1" --format csv | tail -n +2 | tr -d '\r'; }

# total AGGREGATE NAMES: the sum of that aggregate over the tables whose names the statement NAMES gives.
total() { value "SELECT 0 $(value "$2" | sed "s/.*/+ (SELECT coalesce($1, 0) FROM [&])/" | paste -s)"; }

imports "$data/castledb/data.cdb"
gives "SELECT name, rows FROM \"\$catalog\" WHERE kind = 'record' AND name != 'data_project' ORDER BY name" \
    'armors,2 const,7 items,3 monsters,1 resource,2 weapons,2'
gives "SELECT \"drop\", json_array_length(skills), (SELECT sum(json_array_length(value, '$.sub')) FROM json_each(skills))
    FROM monsters WHERE id = 'wolf'" healp,4,5
gives 'SELECT biome FROM resource' 'Plain Forest'
gives "SELECT stats ->> 'speed' FROM armors WHERE id = 'chainmail'" -2
typed armors 'stats struct'
taula check $db

# How many entities the fields of a project's entities refer to.
references() {
    local table field count=0
    while IFS=, read -r table field; do
        count=$((count + $(value "SELECT count(value) FROM $table, json_each(iif($field LIKE '[%', $field, json_array($field)))")))
    done < <(value "SELECT table_name, value ->> 'identifier' FROM $1_kinds, json_each(definition, '$.fieldDefs')
        WHERE value ->> 'type' = 'F_EntityRef'")
    echo $count
}

# answers PROJECT ANSWERS: its levels, entities, references, the sum of its IntGrids, and its tiles.
answers() {
    afresh
    imports "$data/ldtk/$1.ldtk"
    taula check $db
    local layers="FROM $1_layers AS layer JOIN $1_levels AS level ON level.iid = layer.level" found
    found=(
        "$(value "SELECT count(*) FROM $1_levels")"
        "$(total 'count(*)' "SELECT table_name FROM $1_kinds")"
        "$(references "$1")"
        "$(total 'sum(value)' "SELECT grid || ':' || layer.identifier $layers WHERE type = 'IntGrid'")"
        "$(total 'count(*)' "SELECT grid || ':' || each.value $layers,
            json_each(grid_layers) AS each WHERE each.value = layer.identifier || iif(layer.type = 'IntGrid', '/tiles', '')")"
    )
    [ "${found[*]}" = "$2" ] || fail "$1 gives ${found[*]}, and not $2"
}

answers Entities '1 27 14 1069 1807'
answers Typical_TopDown_example '3 21 4 363 2798'

# Together, with the kinds and the levels whose names they share.
afresh
imports "$data/ldtk"
taula check $db
gives 'SELECT count(*), sum(value) FROM "World_Level_0:IntGrid"' 18,18
gives "SELECT table_name FROM Typical_TopDown_example_kinds WHERE identifier = 'Door'" Typical_TopDown_example_Door

afresh
imports "$data/tiled/workadventure/office.tmj"
layers="SELECT 'office:' || layer FROM office_layers WHERE type = 'tilelayer'"
[ "$(value "$layers" | wc -l) $(total 'count(*)' "$layers") $(total 'sum(value)' "$layers")" = '11 1394 25770999264' ] ||
    fail "office.tmj has other cells"
for packing in b64 b64_zstd; do
    taula import $packing.taula "$data/tiled/pytiled/$packing/map.json"
done
has "$(taula diff b64.taula b64_zstd.taula | grep -c 'grid' || true)" '^0$'

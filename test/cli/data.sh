#!/usr/bin/env bash
# Public data sets give their known answers. Skipped where they are absent.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

data=${TAULA_DATA:-$source_root/../shared/data}
[ -d "$data/pokeapi" ] || exit 77
value() { taula sql "$1" "$2" --format csv | tail -n +2; }

has "$(taula import p.taula "$data/pokeapi" --refs "$data/pokeapi-refs.csv" 2>&1)" \
    'imported 300111 rows .* 147 tables, with 862389 references .0 missing'
taula export p.taula --output pokeapi --raw
# SQLite reads both as text, and must find the same rows, but for the one file that pads some numbers.
for file in "$data"/pokeapi/*.csv; do
    printf '%s\n' ".import --csv '$file' a" ".import --csv 'pokeapi/${file##*/}' b" \
        "SELECT '${file##*/}' FROM (SELECT * FROM a EXCEPT SELECT * FROM b) UNION SELECT '${file##*/}' WHERE (SELECT count(*) FROM a) != (SELECT count(*) FROM b);" \
        'DROP TABLE a; DROP TABLE b;'
done | sqlite3 >differing
[ "$(cat differing)" = encounter_methods.csv ] || fail "the export differs in $(cat differing)"

unity=(--ref dependencies.from_guid=assets --ref dependencies.to_guid=assets)
has "$(taula import u.taula "$data/unity-tiltbrush" "${unity[@]}" 2>&1)" 'imported 12241 rows' '697 references to rows that are missing'
taula import l.taula "$data/unity-tiltbrush" "${unity[@]}" --link dependencies 2>/dev/null
for db in u.taula l.taula; do
    has "$(taula refs $db assets path=Assets/Scenes/Main.unity --uses --transitive 2>&1)" 'uses 2080 other rows'
    refuses '697 missing references' taula check $db
done
taula export u.taula dependencies | diff - "$data/unity-tiltbrush/dependencies.csv"
has "$(value u.taula 'SELECT path, count(*) FROM dependencies JOIN assets ON guid = to_guid GROUP BY 1 ORDER BY 2 DESC LIMIT 3')" \
    'BrushDescriptor.cs,136' 'Oswald-Light.otf,118' 'TextNoFadeWhite.mat,103'

taula import m.taula "$data/minecraft" 2>/dev/null
has "$(taula info m.taula)" '^items +record +1385 ' '^blocks +record +1095 '
[ "$(value m.taula "SELECT value ->> '\$[0].inShape[0]' FROM recipes WHERE id = 811")" = '"[40,null,40]"' ] || fail "a recipe is wrong"

has "$(taula import r.taula "$data/unreal-roguey" --ref DT_AreaNpcs.AreaId=DT_Areas --ref DT_AreaObjects.AreaId=DT_Areas 2>&1)" \
    'imported 409 rows .* 16 tables.* .100 missing'
has "$(taula import s.taula "$data/starforce" 2>&1)" 'imported 38 rows .* 11 tables'
has "$(taula export s.taula Entity)" '^Id,column_3,AssetName$' '^10000,玩家.*,PlayerShip$'

taula import t.taula "$data/tiled/workadventure" 2>/dev/null
taula export t.taula --output tiles
sums=$(awk -F, 'FNR == 1 { layers += on = /^x,y,z/; next } on { n++; sum += $4 } END { printf "%d %d %.0f", layers, n, sum }' tiles/office_*)
[ "$sums" = '11 1394 25770999264' ] || fail "office.tmj has other tiles: $sums"
for form in all_layer_types b64 b64_gzip b64_zlib b64_zstd hexagonal infinite_map infinite_map_b64; do
    taula import $form.taula "$data/tiled/pytiled/$form" 2>/dev/null
    taula export $form.taula 'map:Tile Layer 1' | sort >$form.cells
done
cmp all_layer_types.cells b64.cells && cmp b64.cells b64_gzip.cells && cmp b64.cells b64_zlib.cells
cmp b64.cells b64_zstd.cells
cmp infinite_map.cells infinite_map_b64.cells

# Each cell, as text, is the one that the set gives.
taula import c.taula "$data/conformance/csv-spectrum/csvs" --type comma_in_quotes.zip=text 2>/dev/null
for file in "$data"/conformance/csv-spectrum/json/*.json; do
    taula export c.taula "$(basename "$file" .json)" --output ours.json
    cells() { sqlite3 :memory: "SELECT fullkey, hex(coalesce(atom, '')) FROM json_tree(CAST(readfile('$1') AS TEXT))"; }
    diff <(cells ours.json) <(cells "$file")
done
for file in "$data"/conformance/json-y/*.json; do
    output=$(taula import j.taula "$file" 2>&1) || has "$output" 'valid JSON, but not a table|is already on line'
done

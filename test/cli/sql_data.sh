#!/usr/bin/env bash
# On real data, taula sql gives the same answers as the sqlite3 shell over the same files. Skipped where that
# data is absent.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

data=${TAULA_DATA:-$source_root/../shared/data}
{ [ -d "$data" ] && command -v sqlite3 >/dev/null; } || exit 77

# load TYPE FILE...: the shell's commands to read CSV files into columns of that type, with null for empty cells.
load() {
    local file table column columns nulls
    for file in "${@:2}"; do
        table=${file##*/} && table=${table%.csv} && nulls=
        IFS=, read -ra columns <"$file"
        columns=("${columns[@]%$'\r'}")
        for column in "${columns[@]}"; do nulls+=",\"$column\" = nullif(\"$column\", '')"; done
        echo "CREATE TABLE $table($(printf "\"%s\" $1," "${columns[@]}" | sed 's/,$//'));"
        echo ".import --csv --skip 1 '$file' $table"
        echo "UPDATE $table SET ${nulls#,};"
    done
}

# agree DB SETUP QUERIES: each query is a line, and gives one column that needs no quotes in CSV.
agree() {
    awk '{ print "WITH answer(cell) AS (" $0 ") SELECT hex(quote(cell)) AS cell FROM answer UNION ALL SELECT 0;" }' \
        <<<"$3" >queries.sql
    taula sql "$1" --format csv <queries.sql >ours
    cat <(echo "$2") <(printf '.headers on\n.mode list\n') queries.sql | sqlite3 -bail >theirs
    [ "$(grep -c '^cell$' ours)" = "$(wc -l <queries.sql)" ] || fail "some queries on $1 did not run"
    cmp -s ours theirs || fail "on $1, this differs: $(sed -n "$(head -n "$(cmp ours theirs | grep -Eo '[0-9]+$')" ours | grep -c '^cell$')p" <<<"$3")"
}

taula import poke.taula "$data/pokeapi" --refs "$data/pokeapi-refs.csv" 2>/dev/null
along_references=$(tail -n +2 "$data/pokeapi-refs.csv" | tr -d '\r' | while IFS=, read -r table column target; do
    echo "SELECT count(*) || ' ' || total(t.id) FROM $table s JOIN $target t ON t.id = s.$column WHERE t.id % 8 = 1"
    echo "SELECT count(*) || ' ' || total($column) FROM $table WHERE $column IN (0, -1, '2', 3.0, 9)"
done)
agree poke.taula "$(load INTEGER "$data"/pokeapi/*.csv)" "$along_references
SELECT p.identifier || ' ' || s.base_stat FROM pokemon p JOIN pokemon_stats s ON s.pokemon_id = p.id JOIN stats ON stats.id = s.stat_id WHERE stats.identifier = 'speed' ORDER BY s.base_stat DESC, p.id LIMIT 20
SELECT t.identifier || ' ' || count(*) FROM types t LEFT JOIN pokemon_types pt ON pt.type_id = t.id GROUP BY t.id ORDER BY t.id
SELECT n.name FROM pokemon_species_names n JOIN languages l ON l.id = n.local_language_id WHERE l.identifier = 'ko' AND n.pokemon_species_id BETWEEN 20 AND 40 ORDER BY 1
WITH RECURSIVE line(id, depth) AS (SELECT id, 0 FROM pokemon_species WHERE evolves_from_species_id IS NULL UNION ALL SELECT s.id, depth + 1 FROM pokemon_species s JOIN line ON s.evolves_from_species_id = line.id) SELECT depth || ' ' || count(*) FROM line GROUP BY depth
SELECT identifier FROM moves m WHERE NOT EXISTS (SELECT 1 FROM machines WHERE move_id = m.id) AND power > 140 ORDER BY 1
SELECT count(*) || ' ' || count(power) || ' ' || sum(accuracy IS NULL) || ' ' || avg(power) FROM moves
SELECT count(*) FROM pokemon p JOIN pokemon_species s USING (identifier)
SELECT count(*) FROM moves a JOIN items b ON a.identifier = b.identifier COLLATE NOCASE
SELECT v.identifier || ' ' || count(DISTINCT e.pokemon_id) FROM encounters e JOIN versions v ON v.id = e.version_id JOIN location_areas a ON a.id = e.location_area_id JOIN locations l ON l.id = a.location_id WHERE l.region_id = 1 GROUP BY v.id ORDER BY v.id
SELECT a.identifier || ' ' || ifnull(max(m.ailment_chance), '') FROM move_meta m RIGHT JOIN move_meta_ailments a ON a.id = m.meta_ailment_id GROUP BY a.id ORDER BY a.id
SELECT flavor_text FROM ability_flavor_text WHERE ability_id = 1 ORDER BY version_group_id, language_id
SELECT rank() OVER (ORDER BY weight DESC) || identifier FROM pokemon WHERE identifier LIKE 'char%' ORDER BY id"

unity=$data/unity-tiltbrush
taula import unity.taula "$unity" --ref dependencies.from_guid=assets --ref dependencies.to_guid=assets 2>/dev/null
agree unity.taula "$(load TEXT "$unity"/*.csv)" "SELECT guid || path FROM assets ORDER BY guid
SELECT from_guid || to_guid FROM dependencies ORDER BY 1
SELECT a.path || count(*) FROM dependencies JOIN assets a ON a.guid = to_guid GROUP BY a.guid ORDER BY count(*) DESC, a.path LIMIT 30
SELECT to_guid || count(*) FROM dependencies LEFT JOIN assets ON guid = to_guid WHERE guid IS NULL GROUP BY to_guid ORDER BY 1
SELECT count(*) FROM dependencies a JOIN dependencies b ON a.to_guid = b.to_guid
WITH RECURSIVE used(guid) AS (SELECT guid FROM assets WHERE path = 'Assets/Scenes/Main.unity' UNION SELECT to_guid FROM dependencies JOIN used ON from_guid = guid) SELECT count(*) FROM used JOIN assets USING (guid)"

unreal=$data/unreal-roguey
taula import unreal.taula "$unreal" --ref DT_AreaNpcs.AreaId=DT_Areas --ref DT_AreaObjects.AreaId=DT_Areas 2>/dev/null
agree unreal.taula "$(load NUMERIC "$unreal"/DT_Area{s,Npcs,Objects}.csv)" "SELECT [---] || AreaId FROM DT_AreaNpcs ORDER BY 1
SELECT AreaId || count(*) || count(a.[---]) FROM DT_AreaObjects LEFT JOIN DT_Areas a ON a.[---] = AreaId GROUP BY AreaId ORDER BY 1
SELECT AreaId || count(*) FROM DT_AreaNpcs JOIN DT_AreaObjects USING (AreaId) GROUP BY AreaId ORDER BY 1
SELECT count(*) FROM DT_AreaNpcs WHERE AreaId NOT IN (SELECT [---] FROM DT_Areas)"

# The shell reads neither UTF-16 nor a header among comments.
for table in Aircraft Weapon Sound; do
    iconv -f UTF-16 -t UTF-8 "$data/starforce/$table.txt" | tr -d '\r' |
        awk -F '\t' -v OFS=, 'NR == 2 { $3 = "note" } NR == 2 || !/^#/ { $1 = "mark"; print }' >$table.csv
done
taula import star.taula "$data/starforce" --ref Aircraft.WeaponId0=Weapon --ref Weapon.BulletSoundId=Sound 2>/dev/null
agree star.taula "$(load NUMERIC {Aircraft,Weapon,Sound}.csv)" "SELECT Id || ' ' || WeaponId0 FROM Aircraft ORDER BY Id
SELECT a.Id || ' ' || ifnull(Attack / AttackInterval, '') FROM Aircraft a LEFT JOIN Weapon w ON w.Id = WeaponId0 ORDER BY 1
SELECT AssetName || count(w.Id) FROM Sound s LEFT JOIN Weapon w ON s.Id = BulletSoundId GROUP BY s.Id ORDER BY s.Id"

items="CREATE TABLE items AS SELECT value ->> 'id' id, value ->> 'name' name, value ->> 'stackSize' stackSize, value ->> 'repairWith' repairWith FROM json_each(readfile('$data/minecraft/items.json'));
CREATE TABLE blocks AS SELECT value ->> 'name' name, value ->> 'hardness' hardness, value ->> 'diggable' diggable, value ->> 'drops' drops FROM json_each(readfile('$data/minecraft/blocks.json'));"
taula import craft.taula "$data"/minecraft/{items,blocks}.json 2>/dev/null
agree craft.taula "$items" "SELECT id || name || stackSize || ifnull(json(repairWith), '') FROM items ORDER BY id
SELECT b.name || i.name FROM blocks b, json_each(b.drops) d JOIN items i ON i.id = d.value WHERE b.hardness > 2.5 ORDER BY 1
SELECT count(*) || ' ' || sum(diggable) FROM blocks JOIN items USING (name) WHERE hardness = 0.2"

taula import office.taula "$(find "$data/tiled" -name office.tmj)" 2>/dev/null
layers=$(taula sql office.taula "SELECT 'SELECT value FROM [' || sql_name || '] UNION ALL' FROM \"\$catalog\" WHERE kind = 'layer'" --format csv | tail -n +2)
has "$(taula sql office.taula "SELECT count(value), sum(value) FROM ($layers SELECT NULL)" --format csv)" '^1394,25770999264$'

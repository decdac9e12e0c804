#!/usr/bin/env bash
# Merges in which one side has made a schema edit with the tools.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

sql() { taula sql "$1.json" "$2" 2>said || fail "$2: $(cat said)"; }
field() { taula field "$1.json" "${@:2}" 2>said || fail "$*: $(cat said)"; }
branch() { cp "$1.json" base.json && cp base.json a.json && cp base.json b.json; }

# merges COLUMN VALUES: in either direction, without a conflict.
merges() {
    local sides values
    for sides in 'a.json b.json' 'b.json a.json'; do
        # shellcheck disable=SC2086
        taula merge base.json $sides --output out.json
        values=$(taula sql out.json "SELECT ifnull($1, 'null') FROM spells ORDER BY id" --format csv | tail -n +2 | paste -s -d ' ')
        [ "$values" = "$2" ] || fail "$sides: $1 holds $values"
    done
}
conflicts() { refuses "$1" taula merge base.json a.json b.json --output out.json; }

sql refs "CREATE TABLE items (id TEXT PRIMARY KEY); CREATE TABLE tiers (n INTEGER PRIMARY KEY);
    CREATE TABLE spells (id TEXT PRIMARY KEY, needs REFERENCES items, tier REFERENCES tiers);
    INSERT INTO items VALUES ('bone'), ('fang'), ('gem'); INSERT INTO tiers VALUES (1), (2), (300);
    INSERT INTO spells VALUES ('a', 'bone', 1), ('b', NULL, 1), ('c', 'fang', NULL), ('d', 'fang', 2)"

# References become keys, also those that the other side sets, changes, clears or adds.
branch refs
field a spells.needs --type text
field a spells.tier --type u8
cp a.json keys.json
sql b "UPDATE spells SET needs = 'gem', tier = 2 WHERE id IN ('a', 'b'); UPDATE spells SET needs = NULL WHERE id = 'c';
    DELETE FROM spells WHERE id = 'd'; INSERT INTO items VALUES ('orb'); INSERT INTO spells VALUES ('e', 'orb', 1)"
merges needs 'gem gem null orb'
merges tier '2 2 null 1'
has "$(taula field out.json spells.needs)" '^needs  text$'
sql a "UPDATE items SET id = 'jewel' WHERE id = 'gem'"
merges needs 'jewel jewel null orb'
sql a "UPDATE spells SET needs = 'fang' WHERE id = 'a'"
conflicts 'spells\[a\].needs: both changed it'
sql b 'UPDATE spells SET tier = 300'
conflicts 'spells\[b\].tier: the value of theirs does not fit'

# Keys become references.
branch keys
field a spells.needs --type ref --target items
field a spells.tier --type ref --target tiers
sql b "UPDATE spells SET needs = 'gem', tier = 2 WHERE id IN ('a', 'b'); DELETE FROM spells WHERE id = 'd';
    INSERT INTO items VALUES ('orb'); INSERT INTO spells VALUES ('e', 'orb', 1)"
merges needs 'gem gem fang orb'
merges tier '2 2 null 1'
has "$(taula field out.json spells.needs)" '^needs  ref to items'
sql a "UPDATE items SET id = 'jewel' WHERE id = 'gem'"
merges needs 'jewel jewel fang orb'
sql b "UPDATE spells SET needs = 'nothing' WHERE id = 'c'"
conflicts 'spells\[c\].needs: the value of theirs does not fit'
taula merge base.json a.json b.json --output out.json --prefer theirs >/dev/null 2>&1
has "$(taula sql out.json "SELECT needs FROM spells WHERE id = 'c'" --format csv)" '^nothing$'

# A merge names the checks that it breaks, and no others.
field refs spells.school --names fire,frost
branch refs
field a spells.tier --rename rank
field a spells.school --rename-value fire=flame
taula check b.json --add high --sql 'SELECT _id FROM spells WHERE tier > 2' 2>/dev/null
taula check b.json --add hot --sql "SELECT _id FROM spells WHERE school = 'fire'" 2>/dev/null
taula check b.json --add sound --sql "SELECT _id FROM spells WHERE school = 'frost'" 2>/dev/null
for sides in 'a.json b.json' 'b.json a.json'; do
    # shellcheck disable=SC2086
    diff - <(taula merge base.json $sides --output out.json 2>&1) <<'END'
taula: warning: the merge breaks the check 'high' (no such column: tier): replace it with 'taula check --add'
taula: warning: the merge breaks the check 'hot' (the value 'fire' of school is renamed to 'flame'): replace it with 'taula check --add'
END
done
[ -z "$(taula merge out.json out.json out.json 2>&1)" ] || fail "a check that was broken already is blamed on the merge"

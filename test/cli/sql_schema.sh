#!/usr/bin/env bash
# Schema edits in taula sql, and starting a database.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

# gives SQL ROW...
gives() {
    diff <(printf '%s\n' "${@:2}") <(taula sql "$db" "$1" --format csv) || fail "wrong rows of: $1"
}

for db in game.json game.taula; do
    # Only a CREATE that is committed starts a database.
    for statement in 'SELECT 1' 'DELETE FROM items' 'DROP TABLE IF EXISTS items' 'CREATE TEMP TABLE t(x)' '' \
        'BEGIN; CREATE TABLE items (a INT); ROLLBACK'; do
        refuses "$db.*no such file.*CREATE TABLE would start" taula sql "$db" "$statement"
    done
    [ -z "$(taula sql "$db" 'SELECT 1' 2>/dev/null)" ] || fail "a query ran with no database"
    refuses 'line 1, column 1: .*CHECK' taula sql "$db" 'CREATE TABLE items (a INT CHECK (a > 0))'
    refuses 'line 2, column 9: .*syntax error' taula sql "$db" $'CREATE TABLE items (\n  a INT,)'
    refuses 'line 1, column 28: .*300' taula sql "$db" 'CREATE TABLE items (a u8); INSERT INTO items VALUES (300)'
    refuses 'not committed' taula sql "$db" 'BEGIN; CREATE TABLE items (a u8)'
    ! compgen -G "$db*" >/dev/null || fail "a failure left a file: $(ls)"

    said=$(taula sql "$db" 2>&1 <<'END'
PRAGMA foreign_keys = ON;
DROP TABLE IF EXISTS items;
BEGIN;
CREATE TABLE items (name TEXT PRIMARY KEY, price u16 DEFAULT 1); -- what can be carried
INSERT INTO items VALUES ('wand', 30), ('ash', 2);
COMMIT;
END
    )
    [ "$said" = "taula: started a new database in '$db'" ] || fail "it said: $said"

    said=$(taula sql "$db" 'CREATE TABLE spells (id TEXT PRIMARY KEY, cost INTEGER NOT NULL, needs REFERENCES items)' 2>&1)
    [ -z "$said" ] || fail "it said: $said"
    taula sql "$db" "INSERT INTO spells VALUES ('nova', 60, 'wand'), ('bolt', 5, NULL)"
    taula sql "$db" 'ALTER TABLE spells RENAME COLUMN cost TO mana'
    taula sql "$db" 'ALTER TABLE spells ADD COLUMN fast bool DEFAULT FALSE; ALTER TABLE items RENAME TO things'
    gives 'SELECT * FROM spells' id,mana,needs,fast nova,60,wand,0 bolt,5,,0
    has "$(taula info "$db" spells)" 'needs +ref to things$' 'ordered rows'

    taula sql "$db" 'CREATE UNIQUE INDEX by_mana ON spells(mana)'
    has "$(taula info "$db" spells)" 'unique ordered index by_mana on mana'
    taula check "$db" --add free --sql 'SELECT id FROM spells WHERE fast' 2>/dev/null

    # What fails or changes nothing leaves the very same file.
    ln "$db" original
    refuses 'the database has by_mana$' taula sql "$db" 'DROP INDEX cheap'
    refuses "break the check 'free'" taula sql "$db" 'ALTER TABLE spells DROP COLUMN fast'
    refuses 'spells' taula sql "$db" 'DROP TABLE things'
    refuses 'no such table: absent' taula sql "$db" 'DROP INDEX by_mana; DROP TABLE absent'
    taula sql "$db" 'CREATE TABLE IF NOT EXISTS spells (a INT); DROP INDEX IF EXISTS cheap;
        BEGIN; ALTER TABLE things DROP price; ROLLBACK;
        CREATE TEMP TABLE t(x); CREATE INDEX i ON t(x); ALTER TABLE t ADD y; DROP INDEX i; DROP TABLE t'
    [ "$db" -ef original ] || fail "the file was saved"
    rm original

    # A temporary view outlasts an edit of its table.
    gives 'CREATE TEMP VIEW v AS SELECT * FROM things; ALTER TABLE things DROP price; SELECT * FROM v' name wand ash
    taula sql "$db" "DROP INDEX by_mana; DELETE FROM [\$checks]; DROP TABLE spells; CREATE TABLE spells (n u8)"
    gives 'SELECT * FROM spells' n

    # Links and layers.
    taula link "$db" burns --inverse burnt_by --kind many_to_one --on-delete restrict --acyclic 2>/dev/null
    taula layer "$db" map:ground --type u16 --size 40x20 2>/dev/null
    taula layer "$db" map:solid --type bit 2>/dev/null
    taula sql "$db" "INSERT INTO burns VALUES ('wand', 'ash'); INSERT INTO \"map:ground\" VALUES (3, 4, 0, 7)"
    has "$(taula info "$db")" '^burns .* many_to_one, inverse burnt_by, restrict, acyclic$' '^map:solid .* of bits$'
    refuses 'outside' taula sql "$db" 'INSERT INTO "map:solid" VALUES (40, 0, 0, 1)'
    refuses 'burns' taula link "$db" burns
    refuses 'already a table' taula link "$db" things
    refuses 'ground' taula layer "$db" map:ground --type u8
    refuses 'another size' taula layer "$db" map:roof --type u8 --size 40x20x2
    refuses 'takes WIDTHxHEIGHT' taula layer "$db" other:roof --type u8 --size 40
    refuses 'needs a --type' taula layer "$db" map:roof
    refuses 'as GRID:LAYER' taula layer "$db" roof --type u8
    taula sql "$db" 'ALTER TABLE burns RENAME TO makes; ALTER TABLE "map:ground" RENAME TO floor; DROP TABLE "map:solid"'
    gives 'SELECT target, value FROM makes, "map:floor"' target,value ash,7
    taula sql "$db" 'DROP TABLE makes'
    gives "SELECT sql_name FROM \"\$catalog\" WHERE kind IN ('link', 'layer') AND sql_name NOT LIKE '\$%'" sql_name map:floor
    taula check "$db" 2>/dev/null
done
has "$(taula sql first.json 'CREATE TABLE spells (id TEXT PRIMARY KEY, needs REFERENCES items)' 2>&1)" \
    "there is no table 'items' yet" 'started a new database'
refuses 'nowhere/game.json' taula sql nowhere/game.json 'CREATE TABLE items (a INT)'

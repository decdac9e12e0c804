#!/usr/bin/env bash
# A game that is built from a file's header loads the file and saves it without changing anything.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

cat >main.c <<'END'
#include <stdio.h>
#include <taula/text.h>
#include "game.h"
int main(int argc, char **argv) {
    tl_db *db = tl_db_new(NULL);
    game_tables tables;
    if (game_declare(db, &tables) || tl_db_load_any(db, argv[1]) || tl_db_save_any(db, argv[argc - 1]))
        return puts(tl_last_error()), 1;
    tl_db_free(db);
}
END
checked=(-Wall -Wextra -Wpedantic -Werror -I. -I"$source_root/include")
game() { LD_LIBRARY_PATH=$build_root/lib ./main "$@"; }

# resaves FILE: builds the game for it, and tries both formats.
resaves() {
    taula header "$1" --prefix game >game.h
    "${cc[@]}" -std=c11 "${checked[@]}" main.c -L"$build_root/lib" -ltaula-text -ltaula -o main
    "${cc[@]}" -x c++ -std=c++20 "${checked[@]}" -Wno-missing-field-initializers -fsyntax-only main.c
    for format in json taula; do
        rm -f "before.$format" "after.$format"
        taula convert "$1" "before.$format"
        game "before.$format" "after.$format"
        taula diff "before.$format" "after.$format" --exit-code || fail "the game changed $1 as $format"
    done
    diff before.json after.json
}

# What only a program or the text format can make: defaults without a text, opaque bytes, and edge fields.
cat >all.json <<'END'
{"taula": 1, "content": [
{"table": "mobs", "fields": [
  {"name": "id", "type": "text", "key": true},
  {"name": "hp", "type": "i16", "default": 10},
  {"name": "title", "type": "text", "default": ""},
  {"name": "luck", "type": "f32", "nullable": true, "default": 0.1},
  {"name": "tags", "type": "text", "list": true, "default": ["new"]},
  {"name": "home", "type": "struct", "default": {"x": 1, "y": 2}, "fields": [{"name": "x", "type": "u8"}, {"name": "y", "type": "u8"}]}
], "rows": []},
{"attribute": "blob", "size": 4, "default": "00ff0100", "rows": []},
{"attribute": "boss", "rows": []},
{"resource": "settings", "fields": [{"name": "speed", "type": "f64", "nullable": true, "default": 1.5}], "rows": []},
{"link": "roads", "fields": [
  {"name": "length", "type": "f32", "min": 0, "max": 99, "description": "Miles", "former_names": "miles", "default": 2},
  {"name": "toll", "type": "u8", "nullable": true, "default_text": "3"}], "edges": []},
{"link": "marks", "kind": "one_to_one", "on_target_destroy": "cascade", "data_size": 2, "default": "0700", "edges": []}
]}
END
sql() { taula sql all.json "$1" 2>said || fail "$1: $(cat said)"; }
field() { taula field all.json "$@" 2>said || fail "$*: $(cat said)"; }
sql 'CREATE TABLE items (id TEXT PRIMARY KEY, price i32 NOT NULL DEFAULT 1, weight f32, sold BOOLEAN, code TEXT)'
field items.price --min 0 --max 999 --required --description 'In "gold"'
field items.weight --min 0
field items.rarity --names common=3,rare=1,epic=0 --default rare
field items.uses --type flags --names cut,burn --size 1
field items.tag --type chars --size 8 --default none
field items.at --type f32 --count 2 --default '[1,2]'
field items.extra --type json --default '{}'
field items.part_of --target items --inverse parts --on-delete restrict --acyclic
field 'items.drops[].item' --target items --required --on-delete cascade
field items.drops.odds --type f32 --nullable --max 1 --default 0.5
taula link all.json up --inverse down --acyclic 2>/dev/null
taula layer all.json map:ground --type u8 2>/dev/null
sql "CREATE UNIQUE INDEX by_code ON items (code); CREATE INDEX by_price ON items (price, weight);
    INSERT INTO items (id, weight, sold, part_of) VALUES ('sword', 3, 1, NULL), ('hilt', 1, 0, 'sword'), ('axe', 2, 0, 'sword');
    UPDATE items SET drops = '[{\"item\": \"hilt\"}]' WHERE id = 'axe';
    INSERT INTO mobs (id) VALUES ('orc'), ('elf');
    INSERT INTO up VALUES ('sword', 'hilt'), ('sword', 'axe');
    INSERT INTO roads (source, target) VALUES ('orc', 'elf');
    INSERT INTO \"map:ground\" VALUES (1, 2, 0, 7);
    ALTER TABLE items RENAME TO gear; ALTER TABLE up RENAME TO evolves; ALTER TABLE \"map:ground\" RENAME TO \"map:floor\""
field gear.price --rename cost --before id
field gear.drops.odds --rename chance
field gear.rarity --rename-value rare=scarce
taula check all.json --add dear --sql 'SELECT _id FROM gear WHERE cost > 500' 2>/dev/null
resaves all.json
has "$(cat game.h)" '"gear".*former_names = "items"' '"evolves".*former_names = "up"' '^    bool has_weight;'
has "$(cat after.json)" '"layer": "floor".*"former_names": "ground"'

# The first null in a nullable column does not stop the game.
sql "INSERT INTO gear (id) VALUES ('rope')"
game all.json after.json
taula diff all.json after.json --exit-code

printf 'id,price,needs\nbow,5,string\n' >items.csv
taula import imported.taula items.csv --ref items.needs=items 2>/dev/null
resaves imported.taula
resaves "$source_root/test/persist/fixtures/1/world.taula"

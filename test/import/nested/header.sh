#!/usr/bin/env bash
# A program reads an imported list of structs through its generated header.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

echo '[{"id": "wizard", "name": "Wizard"}, {"id": "bard", "name": "Bard"}]' >classes.json
echo '[{"id": "bolt", "classes": [{"index": "wizard", "level": 2}, {"index": "bard"}]}]' >spells.json
taula import game.taula classes.json spells.json --ref 'spells.classes[].index=classes'
taula header game.taula >game.h
cat >main.c <<'END'
#include "game.h"

int main(void) {
    tl_db *db = tl_db_new(NULL);
    game_tables tables;
    if (game_declare(db, &tables) || tl_db_load(db, "game.taula")) return 2;
    const game_spells_row *bolt = tl_table_rows(tables.spells.raw);
    const game_classes_row *bard = tl_table_get(tables.classes.raw, bolt->classes.items[1].index);
    const bool is_right = *bard->name == 'B' && bolt->classes.items[0].level == 2 && !bolt->classes.items[1].has_level;
    tl_db_free(db);
    return !is_right;
}
END
"${cc[@]}" -std=c11 -I"$source_root/include" main.c -L"$build_root/lib" -ltaula -o main
LD_LIBRARY_PATH=$build_root/lib ./main

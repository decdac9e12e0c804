#!/usr/bin/env bash
# The header of any database compiles as C and as C++, and a program that uses it loads and saves the same data.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

printf '%s\n' '---,int,class,2nd,a b,a_b,名前,"??/""x",n,has_n,NULL,size_t,up' 'a,1,x,1.5,true,1,y,2,,1,1,1,b' 'b,2,,2,false,2,z,3,4,1,1,1,' >odd.csv
printf 'whole,part\na,b\na,absent\n' >odd_table.csv
taula import odd.taula odd.csv odd_table.csv --ref odd.up=odd --link odd_table --ref odd_table.whole=odd --ref odd_table.part=odd 2>/dev/null
cat >main.c <<'END'
#include <stdio.h>
#include "game.h"
int main(int argc, char **argv) {
    tl_db *db = tl_db_new(NULL);
    game_tables tables;
    if (argc != 2 || game_declare(db, &tables) || tl_db_load(db, argv[1]) || tl_db_save(db, "again.taula"))
        return puts(tl_last_error()), 1;
    tl_unknown unknown[64];
    for (size_t i = 0, count = tl_db_unknown(db, unknown, 64); i < count; i++)
        if (tl_table_name(unknown[i].table)[0] != '$') return puts("something is undeclared"), 1;
    tl_db_free(db);
}
END

checked=(-Wall -Wextra -Wpedantic -Werror -I. -I"$source_root/include")
for file in odd.taula "$source_root"/test/persist/fixtures/1/world.taula; do
    taula header "$file" --prefix game >game.h
    "${cc[@]}" -std=c11 "${checked[@]}" main.c -L"$build_root/lib" -ltaula -o main
    "${cc[@]}" -x c++ -std=c++20 "${checked[@]}" -Wno-missing-field-initializers -fsyntax-only main.c
    LD_LIBRARY_PATH=$build_root/lib ./main "$file"
    diff <(taula info "$file" --fields | grep 'index on') <(taula info again.taula --fields | grep 'index on')
    for table in $(taula info "$file" | awk '$2 == "record" { print $1 }'); do
        diff <(taula export "$file" "$table") <(taula export again.taula "$table")
    done
done
has "$(taula header odd.taula)" '^    int64_t int_;' '^    const char .row_name;' '^    bool has_n_2;' 'odd_odd_row'
has "$(taula header odd.taula)" '^    bool has_int;'

# Enums, structs and lists have types of their own, so a program reads them without a cast.
cat >typed.json <<'END'
{"taula": 1, "content": [{"table": "mobs", "fields": [
  {"name": "name", "type": "text", "key": true, "required": true},
  {"name": "mood", "type": "enum", "names": [["calm", 0], ["angry", -1]]},
  {"name": "size", "type": "enum", "item_size": 1, "names": [["small", 0], ["big", 200]]},
  {"name": "era", "type": "enum", "item_size": 8, "names": [["late", 5000000000]]},
  {"name": "senses", "type": "flags", "names": [["sight", 1], ["smell", 4294967296]]},
  {"name": "tags", "type": "text", "list": true},
  {"name": "codes", "type": "chars", "item_size": 4, "list": true},
  {"name": "home", "type": "struct", "fields": [{"name": "at", "type": "f32", "count": 2}]},
  {"name": "drops", "type": "struct", "list": true, "fields": [
    {"name": "odds", "type": "u8"},
    {"name": "when", "type": "enum", "item_size": 2, "list": true, "names": [["day", 0], ["night", 1]]}]}
], "rows": [{"name": "orc", "mood": "angry", "size": "big", "era": "late", "senses": "smell", "tags": ["a", "b"],
  "codes": ["xyz"], "home": {"at": [1, 2]}, "drops": [{"odds": 3, "when": []}, {"odds": 7, "when": ["day", "night"]}],
  "$id": "00000000-0000-4000-8000-000000000001"}]}]}
END
taula convert typed.json game.taula
taula header game.taula >game.h
cat >typed.c <<'END'
#include <stdio.h>
#include "game.h"
static const char *word_for(game_mobs_mood mood) {
    switch (mood) {
    case game_mobs_mood_calm: return "calm";
    case game_mobs_mood_angry: return "angry";
    }
    return "";
}
int main(void) {
    tl_db *db = tl_db_new(NULL);
    game_tables tables;
    if (game_declare(db, &tables) || tl_db_load(db, "game.taula")) return puts(tl_last_error()), 1;
    const game_mobs_row *orc = (const game_mobs_row *)tl_table_rows(tables.mobs.raw);
    const game_mobs_drops *drop = &orc->drops.items[orc->drops.count - 1];
    const game_mobs_size size = orc->size;
    printf("%s %d %d %d %s %s %g %d %d %d\n", word_for(orc->mood), size == game_mobs_size_big,
           orc->era == game_mobs_era_late, orc->senses == game_mobs_senses_smell, orc->tags.items[1],
           orc->codes.items[0], orc->home.at[1], drop->odds, drop->when.items[1] == game_mobs_drops_when_night,
           game_mobs_fields[0].required);
    tl_db_free(db);
}
END
"${cc[@]}" -std=c11 "${checked[@]}" typed.c -L"$build_root/lib" -ltaula -o typed
"${cc[@]}" -x c++ -std=c++20 "${checked[@]}" -Wno-missing-field-initializers -fsyntax-only typed.c
has "$(LD_LIBRARY_PATH=$build_root/lib ./typed)" '^angry 1 1 1 b xyz 2 7 1 1$'
has "$(cat game.h)" '^typedef enum game_mobs_mood \{$'

# A header from after some renames reads a file from before them, and its handles notice a change of layout.
taula sql before.json "CREATE TABLE items (id TEXT PRIMARY KEY, cost INTEGER NOT NULL)" 2>/dev/null
taula field before.json items.grade --type enum --names plain,rare 2>/dev/null
taula sql before.json "INSERT INTO items VALUES ('bow', 5, 'rare')"
taula convert before.json before.taula
taula sql before.json 'ALTER TABLE items RENAME TO gear'
taula field before.json gear.grade --rename-value rare=epic 2>/dev/null
taula header before.json --prefix game >game.h
cat >renamed.c <<'END'
#include <stdio.h>
#include "game.h"
int main(void) {
    tl_db *db = tl_db_new(NULL);
    game_tables tables = {0};
    if (game_declare(db, &tables) || tl_db_load(db, "before.taula") || tl_db_save(db, "after.taula")) return 1;
    TL_EACH(game_gear_table, tables.gear, it) printf("%d\n", it.row->grade == game_gear_grade_epic);
    const tl_table_desc shorter = {.size = sizeof(game_gear_row), .fields = game_gear_fields, .field_count = 2};
    if (tl_table_set_fields(tables.gear.raw, &shorter)) return puts(tl_last_error()), 1;
    printf("%zu\n", game_gear_table_count(tables.gear));
    puts(tl_last_error());
    tl_db_free(db);
}
END
"${cc[@]}" -std=c11 "${checked[@]}" renamed.c -L"$build_root/lib" -ltaula -o renamed
has "$(LD_LIBRARY_PATH=$build_root/lib ./renamed)" '^1$' '^0$' 'the layout of its rows has changed'
has "$(taula export after.taula gear)" '^bow,5,epic'
has "$(taula sql after.taula 'SELECT grade FROM gear')" '^epic'

# A blank cell does not stop a game from loading its file, and a game that knows of no has_ members loses no value.
printf '%s\n' id,price,rare bow,20,true rope,5,false cap,1,false >items.csv
taula import shop.taula items.csv 2>/dev/null
taula header shop.taula >shop.h
refuses 'nullable' taula header shop.taula --nullable
cat >shop.c <<'END'
#include <stdio.h>
#include "shop.h"
static tl_table *items;
static tl_id id_of(const char *key) {
    const tl_value value = tl_text(key);
    return tl_index_find(tl_table_find_index(items, NULL), &value);
}
int main(void) {
    tl_db *db = tl_db_new(NULL);
    shop_tables tables;
    if (shop_declare(db, &tables) || tl_db_load(db, "shop.taula")) return puts(tl_last_error()), 1;
    items = tables.items.raw;
    shop_items_row row = *(const shop_items_row *)tl_table_get(items, id_of("axe"));
    row.price = 9;
    if (tl_table_set(items, id_of("axe"), &row)) return 1;
    if (tl_table_set(items, id_of("bow"), &(shop_items_row){.id = "bow", .price = 20, .rare = true})) return 1;
    if (tl_table_add(items, &(shop_items_row){.id = "club", .price = 5}, NULL)) return 1;
    ((shop_items_row *)tl_table_get_mut(items, id_of("net")))->price = 7;
#ifndef NO_FLAGS
    ((shop_items_row *)tl_table_get_mut(items, id_of("rope")))->has_price = false;
    if (tl_table_set(items, id_of("cap"), &(shop_items_row){.id = "cap", .has_price = true})) return 1;
#endif
    if (tl_db_save(db, "sold.taula")) return puts(tl_last_error()), 1;
    tl_db_free(db);
}
END
"${cc[@]}" -std=c11 "${checked[@]}" shop.c -L"$build_root/lib" -ltaula -o shop
# The header of 0.1.0 had no flag for a field that was never null.
sed -i -E '/has_[a-z]+;|private_seen\[2\];/d; s/, TL_(NULLABLE|OPTIONAL)\([^)]*\)//g' shop.h
"${cc[@]}" -std=c11 "${checked[@]}" -DNO_FLAGS shop.c -L"$build_root/lib" -ltaula -o old_shop
printf '%s\n' axe,,true net,, >>items.csv
taula import shop.taula items.csv 2>/dev/null
LD_LIBRARY_PATH=$build_root/lib ./shop
has "$(taula export sold.taula items)" '^bow,20,true$' '^rope,,false$' '^cap,0,$' '^axe,9,true$' '^net,7,$' '^club,5,$'
refuses "table 'items', row .*field 'price'.*null" env LD_LIBRARY_PATH="$build_root/lib" ./old_shop

#!/usr/bin/env bash
# The header of any database compiles as C and as C++, and a program that uses it loads and saves the same data.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

printf '%s\n' '---,int,class,2nd,a b,a_b,名前,"??/""x",n,has_n,NULL,size_t,up' 'a,1,x,1.5,true,1,y,2,,1,1,1,b' 'b,2,,2,false,2,z,3,4,1,1,1,' >odd.csv
printf 'a,b\na,b\na,absent\n' >odd_table.csv
taula import odd.taula odd.csv odd_table.csv --ref odd.up=odd --link odd_table --ref odd_table.a=odd --ref odd_table.b=odd 2>/dev/null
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
        diff <(taula export "$file" "$table" --format json) <(taula export again.taula "$table" --format json)
    done
done
has "$(taula header odd.taula)" '^    int64_t int_;' '^    const char .row_name;' '^    bool has_n_2;' 'odd_odd_row'
has "$(taula header odd.taula --nullable)" '^    bool has_int;'

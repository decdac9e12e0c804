#!/usr/bin/env bash
# Commands that write one file at once, with and without locks in the file system: each is saved, or says that it is not.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

# add_rows DB FIRST: ten rows, each tried until it is saved.
add_rows() {
    local row said
    for ((row = $2; row < $2 + 10; row++)); do
        until said=$(taula sql "$1" "INSERT INTO items VALUES ($row)" 2>&1); do
            has "$said" 'nothing was saved: another program has changed'
        done
    done
}

printf 'id\n0\n' >items.csv
printf '#include <errno.h>\nint flock(int f, int o) { errno = ENOLCK; return -1; }
int renameat2(void) { errno = EINVAL; return -1; }\n' >plain.c
systems=('')
# A sanitizer's library must be the first that is loaded.
if [ "$(uname)" = Linux ] && ! grep -q '__[at]san_init' "$(command -v taula)"; then
    "${cc[@]}" -shared -fPIC plain.c -o plain.so
    systems+=("$scratch/plain.so")
fi

mkdir data
for system in "${systems[@]}"; do
    for db in data/game.taula data/game.json; do
        LD_PRELOAD=$system taula import $db items.csv 2>/dev/null
        jobs=()
        for first in 10 20 30 40; do
            LD_PRELOAD=$system add_rows $db $first &
            jobs+=($!)
        done
        for job in "${jobs[@]}"; do wait "$job"; done
        has "$(taula sql $db 'SELECT count(*) FROM items')" '\b41\b'
        [ "$(ls data)" = "${db#data/}" ] || fail "left behind: $(ls data)"

        cp $db before
        chmod 444 $db
        refuses 'read-only' taula sql $db 'DELETE FROM items'
        refuses 'read-only' taula import $db items.csv --prune
        refuses 'read-only' taula convert before $db
        refuses 'read-only' taula merge before $db before
        refuses 'read-only' taula export before items --format csv --output $db
        refuses 'read-only' taula export before --format sqlite --output $db
        cmp before $db
        rm -f $db before
    done
done

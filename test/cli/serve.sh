#!/usr/bin/env bash
# `taula serve`: an acknowledged edit outlives kill -9, and a signal leaves one whole file.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

server=
trap '[ -z "$server" ] || kill -9 "$server"; rm -rf "$scratch"' EXIT

# start ARGUMENT...: a server on a free port, once it has printed its address.
start() {
    rm -f printed && mkfifo printed
    taula serve "$@" >printed 2>said &
    server=$!
    read -r address <printed || fail "no address: $(cat said)"
    has "$address" '^http://127\.0\.0\.1:[0-9]+/#token=[0-9a-f]{32}$'
}

# stop SIGNAL STATUS
stop() {
    local status=0
    kill "-$1" "$server" 2>/dev/null || true
    wait "$server" 2>/dev/null || status=$?
    server=
    [ "$status" = "$2" ] || fail "exit status $status after $1: $(cat said)"
}

# api ROUTE [BODY]: the answer, and then its status.
api() {
    curl -q --silent --show-error --noproxy '*' --max-time 60 --write-out ' %{http_code}' \
        --header "Authorization: Bearer ${address#*=}" ${2+--data-binary "$2"} "${address%#*}api/v1/$1"
}

set_price() { api sql "{\"sql\": \"UPDATE items SET price = $1\"}"; }
price_is() { has "$(taula sql "$1" 'SELECT price FROM items')" "\\b$2\\b"; }

mkdir data
printf 'name,price\nsword,120\n' >items.csv
for db in data/game.taula data/game.json; do
    taula import "$db" items.csv >/dev/null 2>&1

    start "$db" --port 0
    has "$(api 'rows?table=items')" '"sword",120.* 200$'
    has "$(set_price 121)" ' 200$'
    has "$(set_price 122)" ' 200$'
    has "$(api undo '{}')" ' 200$'
    stop KILL 137
    price_is "$db" 121

    for signal in INT TERM; do
        start "$db"
        has "$(set_price $((${#signal} + 500)))" ' 200$'
        stop "$signal" 0
        [ "$(ls data)" = "${db#data/}" ] || fail "$signal left: $(ls data)"
        price_is "$db" $((${#signal} + 500))
    done

    cp "$db" before
    start "$db" --read-only
    has "$(set_price 1)" 'read_only.* 403$'
    port=${address##*:}
    refuses 'cannot listen.*in use' taula serve "$db" --read-only --port "${port%%/*}"
    stop TERM 0
    cmp before "$db"
    mv "$db" .
done

# A binary file has one writer.
start game.taula
refuses 'locked by another writer' taula serve game.taula
refuses 'locked by another writer' taula sql game.taula 'UPDATE items SET price = 2'
stop TERM 0

# Another program's change to a text file wins, and is served from then on.
start game.json
taula sql game.json 'UPDATE items SET price = 777' >/dev/null 2>&1
has "$(set_price 3)" 'another program changed.* 409$'
has "$(api 'rows?table=items')" '"sword",777'
has "$(set_price 778)" ' 200$'
price_is game.json 778

# Unless it cannot be read: then the server stops, and leaves it alone.
echo '<<<<<<< ours' >game.json
has "$(set_price 4)" ' 409$'
stop 0 1
has "$(cat said)" 'could not be saved'
has "$(cat game.json)" '^<<<<<<< ours$'

refuses 'absent.taula' taula serve absent.taula
refuses 'items.csv' taula serve items.csv
if [ -e absent.taula ] || [ -e items.csv.journal ]; then fail "a refusal left a file: $(ls)"; fi
refuses "port takes a number from 0 to 65535, not '65536'" taula serve game.taula --port 65536

mkfifo fifo
refuses "cannot replace 'fifo': it is a pipe" taula serve fifo

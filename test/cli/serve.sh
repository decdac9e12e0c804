#!/usr/bin/env bash
# `taula serve`: an acknowledged edit outlives kill -9, a signal leaves one whole file, and the server follows
# what other programs do to its file.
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
    curl -q --silent --show-error --no-buffer --noproxy '*' --max-time 60 --write-out ' %{http_code}' \
        --header "Authorization: Bearer ${address#*=}" ${2+--data-binary "$2"} "${address%#*}api/v1/$1"
}

# eventually COMMAND...
eventually() {
    for _ in {1..600}; do
        "$@" 2>/dev/null && return
        sleep 0.1
    done
    fail "never true: $*"
}

no_journals() { ! compgen -G "*.journal*" >/dev/null; }
port_of() { echo "${address%%/#*}"; }
identity() { stat -c '%i %y' "$1"; }
set_price() { api sql "{\"sql\": \"UPDATE items SET price = $1\"}"; }
price_is() { has "$(taula sql "$1" 'SELECT price FROM items')" "\\b$2\\b"; }

printf 'name\nghost\n' >spirits.csv
taula import spirits.json spirits.csv 2>/dev/null
taula sql spirits.json 'SELECT _id FROM spirits' --format csv >"\$disabled.csv"
taula import spirits.json "\$disabled.csv" 2>/dev/null
start spirits.json --port 0
has "$(api tables)" '"name":".disabled","kind":"attribute"'
has "$(api 'rows?table=%24disabled')" 'ghost.* 200$'
has "$(api "entity?id=$(tail -n 1 "\$disabled.csv")")" '".disabled".* 200$'
stop TERM 0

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

    before=$(identity "$db")
    start "$db"
    first_port=$(port_of)
    has "$(api sql '{"sql": "UPDATE items SET price = price"}')" ' 200$'
    stop TERM 0
    start "$db" --read-only
    has "$(set_price 1)" 'read_only.* 403$'
    [ "$(port_of)" = "$first_port" ] || fail "a restart went from $first_port to $(port_of)"
    port=${address##*:}
    refuses 'cannot listen.*in use' taula serve "$db" --read-only --port "${port%%/*}"
    stop TERM 0
    [ "$(identity "$db")" = "$before" ] || fail "$db was written with no edit"
    mv "$db" .
done

# The rest is for each format, and for a binary file that is large enough to get a journal.
printf 'name,cost\naxe,9\n' >other.csv
{ echo id,text && for row in {1..600}; do printf '%s,x%02000d\n' "$row" 0; done; } >filler.csv
taula import large.taula items.csv filler.csv 2>/dev/null
for db in game.json game.taula large.taula; do
    cp $db ours
    rm -f "theirs.${db#*.}" && taula import "theirs.${db#*.}" other.csv --table items 2>/dev/null && mv "theirs.${db#*.}" theirs

    # An edit soon reaches the file itself, and other writers can then go on from it.
    start $db
    has "$(set_price 700)" ' 200$'
    eventually test ! -e $db.journal
    price_is <(cat $db) 700
    taula sql $db 'UPDATE items SET price = price + 1'
    has "$(api sql '{"sql": "UPDATE items SET price = price + 1"}')" ' 200$'
    eventually test ! -e $db.journal
    price_is $db 702

    # A version with other fields is served as it is, and pages are told with no request.
    : >heard
    api events >heard 2>/dev/null &
    eventually grep -q 'event: hello' heard
    cp theirs $db
    eventually grep -q 'event: reload' heard
    has "$(api 'rows?table=items')" '"values":\["axe",9\]'
    has "$(api sql '{"sql": "UPDATE items SET cost = 10"}')" ' 200$'
    [ "$(taula sql $db 'SELECT * FROM items' --format csv | paste -sd' ')" = 'name,cost axe,10' ] || fail "$(taula convert $db)"

    # While it cannot be read, the last version stays in view, and an edit is told why it is refused.
    echo '<<<<<<< ours' >$db
    has "$(api sql '{"sql": "DELETE FROM items"}')" 'until the file can be read again: .*conflict.* 409$'
    has "$(cat $db)" '^<<<<<<< ours$'
    rm $db
    has "$(api sql '{"sql": "DELETE FROM items"}')" 'there is no such file.* 409$'
    has "$(api 'rows?table=items')" '"axe",10'
    [ ! -e $db ] || fail "the server made $db again"
    cp ours $db
    chmod 444 $db
    has "$(set_price 5)" 'read-only.* 500$'
    has "$(api 'rows?table=items')" '"sword",(120|504)\]'
    chmod 644 $db
    has "$(set_price 6)" ' 200$'
    stop TERM 0
    wait
    price_is $db 6

    start $db --read-only
    cp theirs $db
    has "$(api 'rows?table=items')" '"axe",9'
    stop TERM 0
    cp ours $db
done

# Edits that a killed server has left in the journal outlast writes to another version, and return with theirs.
for _ in {1..20}; do
    cp ours large.taula
    start large.taula
    has "$(set_price 77)" ' 200$'
    stop KILL 137
    [ ! -e large.taula.journal ] || break # unless this machine was slower than the checkpoint
done
cp theirs large.taula
has "$(taula sql large.taula 'UPDATE items SET cost = 1' 2>&1)" 'keeps edits that were made to another version'
start large.taula
cp ours large.taula
has "$(api 'rows?table=items')" '"sword",77'
eventually no_journals
stop TERM 0
price_is <(cat large.taula) 77

# The usual port is only a preference.
start game.taula
other=$server usual=$(port_of)
start game.taula
kill "$other"
[ "$(port_of)" != "$usual" ] || fail "two servers have $usual"
stop TERM 0
wait

# A database is started where there is no file, but only by a server that can run and write.
for db in new.taula new.json; do
    start "$db"
    has "$(cat said)" "started a new database in '$db'"
    has "$(api sql '{"sql": "CREATE TABLE items (price u8); INSERT INTO items VALUES (7)"}')" ' 200$'
    price_is "$db" 7
    taula field "$db" items.price --rename cost 2>/dev/null
    has "$(api sql '{"sql": "SELECT cost FROM items"}')" '\[\[7\]\].* 200$'
    port=${address##*:}
    refuses 'cannot listen.*in use' taula serve absent.taula --port "${port%%/*}"
    stop TERM 0
done
refuses 'absent.taula' taula serve absent.taula --read-only
refuses 'nowhere/absent.taula' taula serve nowhere/absent.taula
refuses 'items.csv' taula serve items.csv
if [ -e absent.taula ] || [ -e items.csv.journal ]; then fail "a refusal left a file: $(ls)"; fi
refuses "port takes a number from 0 to 65535, not '65536'" taula serve game.taula --port 65536

mkfifo fifo
refuses "cannot replace 'fifo': it is a pipe" taula serve fifo

#!/usr/bin/env bash
# The prompt of taula sql, on a terminal that util-linux's script provides.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

script --version 2>/dev/null | grep -q util-linux || exit 77

printf 'id,name\n1,sword\n2,rope\n' >items.csv
taula import game.taula items.csv 2>/dev/null
# The locale is one that knows only ASCII, and the user's own key bindings are left out.
export TERM=vt100 LC_ALL=C EDITRC=$PWD/editrc
echo 'bind ^O ed-move-to-beg' >editrc
coproc SHELL=/bin/sh script --quiet --return --echo never --command 'exec taula sql game.taula --format csv' /dev/null
program=$COPROC_PID
exec {from}<&"${COPROC[0]}" {to}>&"${COPROC[1]}"

# Reads up to the next prompt, into $shown.
await() {
    local piece
    shown=
    until [[ $shown =~ (taula\*?|\.\.\.)$ ]]; do
        IFS= read -r -d '>' -t 60 -u "$from" piece || fail "no prompt after: $shown$piece"
        shown+=${piece//$'\r'/}
    done
}

# enter LINE PATTERN...
enter() {
    printf '%s\n' "$1" >&"$to"
    await
    has "$shown" "${@:2}"
}

saved() {
    [ "$(taula sql game.taula 'SELECT count(*) FROM items' --format csv | tail -n 1)" = "$1" ] || fail "the file does not have $1 rows"
}

await
enter .help '\.schema'
enter .tables '^items,record,2$'
enter '.schema ITEMS' '"id" INTEGER,$' '"_id" TEXT HIDDEN$'
enter '.schema nothing' "no table 'nothing'"
enter .nonsense "no command '.nonsense'"
enter 'SELECT name' '\.\.\.$'
enter 'FROM itmes;' 'no such table: itmes' 'taula$'
enter "INSERT INTO items VALUES (3, 'lamp');" 'taula$'
saved 3
enter 'BEGIN; DELETE FROM items WHERE id = 1;' 'taula\*$'
saved 3
enter 'COMMIT;' 'taula$'
saved 2

# The prompt goes on from what another program saves. A transaction that was open meanwhile is not saved.
enter 'CREATE TEMP TABLE notes AS SELECT 41 + 1 AS n;' 'taula$'
taula sql game.taula "INSERT INTO items VALUES (4, 'oil')"
enter "INSERT INTO items SELECT n, 'map' FROM notes;" 'has been read again$'
saved 4
enter 'BEGIN; DELETE FROM items;' 'taula\*$'
taula sql game.taula 'DELETE FROM items WHERE id > 3'
enter 'COMMIT;' 'nothing was saved: another program has changed'
saved 2
enter 'SELECT count(*) FROM items;' 'without the commits that could not be saved' '^2$'

# Editing and history. A character of several bytes is one step for the cursor, and one for Backspace.
up=$'\e[A' down=$'\e[B' left=$'\e[D' backspace=$'\177'
enter "SELECT 'épée ß剣🗡' AS word;" '^épée ß剣🗡$'
enter "SELECT hex('é剣🗡ü$backspace');$left$left$left$left$left$backspace" '^E589A3F09F97A1$'
enter $'SELECT\t6 * 7;' '^42$'
enter "$up$up$up" '^épée ß剣🗡$'
enter "$up$up$up$down$left${backspace}9" '^54$'
enter $'\022hex\005' '^E589A3F09F97A1$'    # Ctrl-R searches
enter $'5 + 6;\017SELECT 10 * ' '^56$'    # ~/.editrc is read
enter "SELECT length('$(printf 'é%.0s' {1..3000})');" '^3000$'

# Lines that are pasted together all run.
printf '%s\n' 'SELECT 20 + 1;' 'SELECT 20 + 2;' >&"$to"
await
has "$shown" '^21$'
await
has "$shown" '^22$'

# Ctrl-C drops an unfinished statement, with the line that is being typed.
enter 'DELETE FROM items' '\.\.\.$'
printf 'WHERE 1 =' >&"$to"
read -r -d = -t 60 -u "$from"
printf '\3' >&"$to"
await
enter 'SELECT count(*) FROM items;' '^2$'

# Once it has printed something after the line itself, the query is running.
printf '%s\n' 'WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT zeroblob(40000) FROM n WHERE i = 1;' >&"$to"
read -r -d ';' -t 60 -u "$from"
read -r -N 1000 -t 60 -u "$from"
printf '\3' >&"$to"
await
has "$shown" 'interrupted'

enter 'BEGIN; DELETE FROM items;' 'taula\*$'
printf '.quit\n' >&"$to"
has "$(cat <&"$from")" 'rolled back'
wait "$program" && fail "a commit that was not saved left no trace in the exit status"
saved 2

# Ctrl-D leaves, with the terminal as it was. Standard output has only the results.
coproc SHELL=/bin/sh script --quiet --return --command \
    'stty -g >before; taula sql game.taula --format csv >results && stty -g >after' /dev/null
program=$COPROC_PID
exec {from}<&"${COPROC[0]}" {to}>&"${COPROC[1]}"
await
enter "SELECT 'né' AS word;" 'taula$'
printf '\4' >&"$to"
wait "$program"
cmp before after
diff results <(printf 'word\nné\n')

# A CREATE starts a database, and a schema edit that fails leaves its transaction open.
coproc SHELL=/bin/sh script --quiet --return --echo never --command 'exec taula sql new.json --format csv' /dev/null
program=$COPROC_PID
exec {from}<&"${COPROC[0]}" {to}>&"${COPROC[1]}"
await
enter 'SELECT 1;' 'no such file.*CREATE TABLE would start'
enter 'BEGIN; CREATE TABLE spells (cost u8); INSERT INTO spells VALUES (5);' 'taula\*$'
enter 'ALTER TABLE spells ADD level u8 NOT NULL;' 'needs a DEFAULT' 'taula\*$'
[ ! -e new.json ] || fail "the file came before the commit"
enter 'COMMIT;' "started a new database in 'new.json'"
enter 'ALTER TABLE spells RENAME cost TO mana;' 'taula$'
has "$(taula sql new.json 'SELECT mana FROM spells' --format csv)" '^5$'
printf '\4' >&"$to"
wait "$program"

# A file that another program has started meanwhile is not replaced.
coproc SHELL=/bin/sh script --quiet --return --echo never --command 'exec taula sql race.json --format csv' /dev/null
program=$COPROC_PID
exec {from}<&"${COPROC[0]}" {to}>&"${COPROC[1]}"
await
enter 'BEGIN; CREATE TABLE mine (a u8);' 'taula\*$'
taula sql race.json 'CREATE TABLE theirs (b u8)' 2>/dev/null
enter 'COMMIT;' 'nothing was saved'
enter 'SELECT * FROM theirs;' 'without the commits that could not be saved' '^b$'
printf '\4' >&"$to"
wait "$program" && fail "a lost commit left no trace in the exit status"
has "$(taula info race.json)" '^theirs '

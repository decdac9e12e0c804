#!/usr/bin/env bash
# An imported table keeps the order of its sheet, through every command and in both formats.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

column() { tr -d '\r' | tail -n +2 | awk -F, '{ print $NF }' | xargs; }

# follows DB TABLE FIELD WORDS: both an export and SQL give those values of the table's last field.
follows() {
    local exported selected
    exported=$(taula export "$1" "$2" | column)
    selected=$(taula sql "$1" "SELECT $3 FROM $2" --format csv | column)
    [ "$exported, $selected" = "$4, $4" ] || fail "$1, $2: exported $exported, and selected $selected"
}

sheet() {
    local name
    echo id,title
    for name in "$@"; do echo "$name,$name"; done
}

printf 'speaker,line\nAda,one\nBo,two\nAda,three\nBo,four\n' >talk.csv
for db in game.json game.taula; do
    sheet start fight rest end >steps.csv
    taula import $db talk.csv steps.csv
    follows $db talk line 'one two three four'
    taula sql $db "DELETE FROM steps WHERE id = 'start'; INSERT INTO steps(id, title) VALUES ('credits', 'credits')"
    follows $db steps title 'fight rest end credits'

    # Importing again gives the sheet's rows the sheet's order.
    sheet rest shop fight end >steps.csv
    taula import $db steps.csv
    follows $db steps title 'rest shop fight end credits'
    taula check $db
    has "$(taula info $db steps)" 'ordered rows'
    has "$(taula header $db)" 'ordered = true'
done

taula convert game.json converted.taula
taula convert converted.taula again.json
cmp game.json again.json
taula export game.json --output game.sqlite
[ "$(sqlite3 game.sqlite 'SELECT title FROM steps' | xargs)" = 'rest shop fight end credits' ] || fail "SQLite's order differs"

# One side moves a row, and the other inserts one.
cp game.json ours.json
cp game.json theirs.json
sheet shop fight end credits rest >steps.csv
taula import ours.json steps.csv
has "$(taula diff game.json ours.json)" 'place of steps\[rest\]: row 1 -> row 5, after steps\[credits\]'
[ "$(diff game.json ours.json | grep -c '^[<>].*"id"')" = 2 ] || fail "a move has touched other lines"
sheet fight boss end >steps.csv
taula import theirs.json steps.csv
taula merge game.json ours.json theirs.json
follows ours.json steps title 'shop fight boss end credits rest'

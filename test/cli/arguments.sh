#!/usr/bin/env bash
# How the program sorts its arguments into operands and options.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

# misused PATTERN ARGUMENT...: the status is 2, and the one message matches.
misused() {
    local output status=0
    output=$(taula "${@:2}" 2>&1) || status=$?
    [ $status = 2 ] || fail "the status is $status for: ${*:2}"
    has "$(head -n 1 <<<"$output")" "^taula: $1\$"
}

# prints TEXT ARGUMENT...
prints() {
    [ "$(taula "${@:2}")" = "$1" ] || fail "does not print $1: ${*:2}"
}

check_all() {
    # Options go anywhere, in either spelling, and the last value counts.
    prints '[{"n":1}]' sql --format json game.taula 'SELECT 1 AS n'
    prints '[{"n":1}]' sql game.taula --format=json 'SELECT 1 AS n'
    prints '[{"n":1}]' sql game.taula --format csv 'SELECT 1 AS n' --format json

    # An SQL comment is no option. After --, nothing is. A value may look like anything.
    prints '[{"n":1}]' sql game.taula $'--comment\nSELECT 1 AS n' --format json
    prints '' sql game.taula '-- format=none'
    has "$(taula refs game.taula items -- -5 2>&1)" '^taula: uses 0 other rows$'
    misused 'refs has no option -5' refs game.taula items -5
    misused "'--raw' is one argument too many" sql -- game.taula 'SELECT 1' --raw
    misused "--format takes table, csv or json, not '--help'" sql game.taula --format=--help
    misused "--format takes table, csv or json, not 'a b'" sql game.taula '--format=a b'
    misused "--format takes table, csv or json, not ''" sql game.taula --format=
    has "$(taula convert game.taula -)" '"sword"'

    # Only a whole name will do.
    misused 'sql has no option --form' sql game.taula --form json
    misused 'sql has no option --form' sql game.taula --form
    misused 'sql has no option --ra' sql game.taula --ra=1
    misused 'refs has no option --use' refs game.taula items 1 --use
    misused 'sql has no option --hel' sql --hel
    misused 'sql has no option -raw' sql game.taula -raw
    misused 'sql has no option -hx' sql -hx
    misused 'sql has no option -é' sql -é
    misused 'sql has no option --' sql --=json
    misused 'convert has no option --raw' convert game.taula --raw

    misused '--raw takes no value' sql game.taula --raw=yes
    misused '--format needs a value: FORMAT' sql game.taula --format
    misused '--output needs a value: PATH .*--output=--bom.' \
        export game.taula items --output --bom
    misused 'sql needs more arguments' sql --raw
    has "$(taula sql game.taula --raw -h --nonsense)" '^usage: taula sql '
}

printf 'id,name\n1,sword\n-5,rope\n' >items.csv
taula import game.taula items.csv 2>/dev/null
check_all
POSIXLY_CORRECT=1 check_all

# A repeated option keeps all its values, and --ref is not short for --refs.
printf 'id,a,b\n1,1,-5\n' >pairs.csv
taula import game.taula --ref pairs.a=items pairs.csv --raw --ref=pairs.b=items 2>/dev/null
has "$(taula info game.taula pairs)" 'a +ref to items' 'b +ref to items'

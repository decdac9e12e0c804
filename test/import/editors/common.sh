# shellcheck shell=bash
# What the tests of the editors' files share. They work on the database $db.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

db=game.taula

# Starts again in an empty folder.
afresh() { cd "$(mktemp -d "$scratch/XXXXXX")" || exit; }

# gives SQL ROWS: the statement has those rows, as CSV without quotes, and with a space after each but the last.
gives() {
    local rows
    rows=$(taula sql $db "$1" --format csv | tail -n +2 | tr -d '\r"' | paste -sd' ')
    [ "$rows" = "$2" ] || fail "$1: gives '$rows', and not '$2'"
}

# imports ARGUMENT...: the import succeeds, and a second one changes nothing. $said has what the first printed.
imports() {
    said=$(taula import $db "$@" 2>&1) || fail "$said"
    cp $db before.taula
    local again
    again=$(taula import $db "$@" 2>&1) || fail "the second time: $again"
    again=$(taula diff before.taula $db) || fail "importing again has changed: $again"
    [ -z "$again" ] || fail "importing again has changed: $again"
}

# typed TABLE PATTERN...: each pattern matches the start of a line that describes one of the table's fields.
typed() {
    local fields pattern
    fields=$(taula info $db "$1" | tr -s ' ')
    for pattern in "${@:2}"; do has "$fields" "^ ?$pattern"; done
}

# Writes its arguments with commas between them.
joined() {
    local IFS=,
    echo "$*"
}

# Turns apostrophes into the quotes of JSON.
as_json() { tr "'" '"'; }

# Runs each function in an empty folder, and fails at the end if any did.
run_each() {
    local name failed=()
    for name in "$@"; do
        (afresh; "$name") &
        wait $! || failed+=("$name")
    done
    ((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
}

#!/usr/bin/env bash
# Holds the copy that is installed under ROOT to a record of its interface. Both actions fail if an entry is gone or
# has changed. `check` also fails on an entry that is not recorded yet, which nothing would protect; `record` adds it.
# usage: compare.sh check|record ROOT RECORD
set -euo pipefail
action=$1 record=$3
present=$("$(dirname "$0")/describe.sh" "$2")

# only_in A B: the lines of A that B lacks.
only_in() { grep -vxFf <(echo "$2") <<<"$1" || true; }
show() { printf '%s\n%s\n\n' "$1" "$2" >&2; }

# What was promised under a soname ends with it, and a limit gives way to a higher one.
promised=$(awk '
    NR == FNR { current[$1]; if ($2 == "limit") limits[$1, $3] = $4; next }
    $2 == "limit" && limits[$1, $3] + 0 > $4 + 0 { next }
    $1 !~ /\.so\./ || $1 in current' <(echo "$present") "$record")
lost=$(only_in "$promised" "$present")
added=$(only_in "$present" "$promised")

if [ -n "$lost" ]; then
    show "Removed or changed, against docs/compatibility.md:" "$lost"
    [ -z "$added" ] || show "New:" "$added"
    echo "Put them back. An entry that starts with a soname may change if the soname does; one that was never" \
        "released can be deleted from $record." >&2
    exit 1
elif [ "$action" = record ]; then
    echo "$present" >"$record"
    [ -z "$added" ] || printf 'Recorded:\n%s\n' "$added"
elif [ -n "$added" ]; then
    show "Not recorded yet:" "$added"
    echo "If they are meant to be public for ever, run: test/compat/run record" >&2
    exit 1
fi

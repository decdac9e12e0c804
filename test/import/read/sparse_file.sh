#!/usr/bin/env bash
# A small file that leaves out nearly all its cells is refused before it takes much memory.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

within_limit() (ulimit -v 300000 && "$@")

# A sanitizer needs more address space than that.
within_limit taula --version >/dev/null 2>&1 || exit 77
{ seq -s, -f c%g 1999 && seq 100000; } >wide_first.csv
{ echo c && seq 100000 && seq -s, 1999; } >wide_last.csv
for file in wide_first.csv wide_last.csv; do
    refuses 'nearly all absent, are past the limit' within_limit taula import game.taula $file
done

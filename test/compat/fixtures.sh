#!/usr/bin/env bash
# The fixtures stand for what users have stored, so none may change or go, and each has a checksum.
# usage: fixtures.sh SOURCE_ROOT
set -euo pipefail
cd "$1/test"
command -v sha256sum >/dev/null || exit 77
diff <(sort compat/fixtures.sha256) <(sha256sum -- */fixtures/[0-9]*/* | sort) ||
    { echo "Put back each fixture marked <. For a new one, run test/compat/add_fixtures." >&2 && exit 1; }

#!/usr/bin/env bash
# Stored checks: adding, running, removing and merging them.
# shellcheck disable=SC2016
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

printf 'id,price,resale,tags\nsword,100,40,[1]\nrope,5,8,[2]\n' >items.csv
taula import game.taula items.csv 2>/dev/null
cp game.taula base.taula
problems() { taula check "$@" 2>/dev/null | tr '\t' '|' || true; }

# Reading the checks adds nothing to a database that has none.
[ "$(taula sql game.taula 'SELECT count(*) n FROM "$checks"' --format csv)" = $'n\n0' ] || fail "there are checks"
[ "$(taula check game.taula --list --format json)" = '[]' ] || fail "checks are listed"
for query in 'DELETE FROM items' 'DELETE FROM items RETURNING id' 'SELECT 1; SELECT 2' 'PRAGMA query_only' '' \
    "ATTACH 'side.db' AS side"; do
    refuses "check 'bad': a check must be one query that only reads" taula check game.taula --add bad --sql "$query"
done
refuses 'no such column: cost' taula check game.taula --add bad --sql 'SELECT cost FROM items'
refuses 'no such column: cost' taula sql game.taula "INSERT INTO \"\$checks\" VALUES ('bad', 'SELECT cost FROM items')"
refuses 'only reads' taula sql game.taula "INSERT INTO \"\$checks\" VALUES ('bad', 'DELETE FROM items')"
refuses 'needs a name' taula check game.taula --add '' --sql 'SELECT 1'
refuses 'go together' taula check game.taula --add bad
refuses "has no check 'bad'" taula check game.taula --remove bad
cmp game.taula base.taula
[ ! -e side.db ] || fail "a check made a file"

profit="SELECT _id, 'resale' field, 'it sells at a profit' message, price FROM items WHERE resale > price"
taula check game.taula --add profit --sql "$profit" 2>/dev/null
[ "$(taula check game.taula --list)" = "profit"$'\t'"$profit" ] || fail "the check is not listed"
[ "$(problems game.taula)" = 'items[rope].resale|check profit|it sells at a profit: price = 5' ] || fail "$(problems game.taula)"
refuses 'has 1 problem$' taula check game.taula
has "$(problems game.taula --format json)" '^\[\{"rule":"check","table":"items","key":"rope",.*"field":"resale",.*"check":"profit"\}\]$'
taula header game.taula >game.h
grep -q checks game.h && fail "the header declares the checks"

# They are rows like any other, to the text format, diff, merge, export and import.
taula convert game.taula ours.json
has "$(taula diff base.taula ours.json)" '^\+ .checks\[profit\]'
cp base.taula theirs.taula
taula sql theirs.taula "INSERT INTO \"\$checks\" VALUES ('few', 'SELECT count(*) n FROM items, json_each(tags) HAVING n < 3');
    UPDATE items SET resale = 1"
taula merge base.taula ours.json theirs.taula
[ "$(problems ours.json)" = '|check few|n = 2' ] || fail "$(problems ours.json)"
taula export ours.json --output sheets
taula import again.taula sheets 2>/dev/null
diff <(taula check ours.json --list) <(taula check again.taula --list)

# One that no longer runs, never ends, or has been made to write, is a problem itself.
sed -i 's/SELECT count(\*) n FROM items, json_each(tags) HAVING n < 3/DELETE FROM items RETURNING id/; s/resale > price/gone > 1/' ours.json
endless='WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n'
taula sql ours.json "INSERT INTO \"\$checks\" VALUES ('slow', '$endless')"
diff - <(problems ours.json --timeout 0.05) <<'END'
|check few|the check cannot run: a check must be one query that only reads
|check profit|the check cannot run: no such column: gone
|check slow|the check cannot run: it was stopped after 50 ms
END
taula check ours.json --remove slow 2>/dev/null
taula sql ours.json 'DELETE FROM "$checks"'
taula check ours.json 2>/dev/null

# Checks that are exported and imported are the same checks, whatever their names look like.
cp base.taula numbered.taula
taula check numbered.taula --add 1 --sql 'SELECT 1 WHERE 0' 2>/dev/null
taula export numbered.taula --output exported
cp base.taula again.taula
taula import again.taula exported 2>/dev/null
taula diff numbered.taula again.taula --exit-code
printf 'name\nbad\n' >'$checks.csv'
refuses "no column 'sql', which stored checks need" taula import new.taula '$checks.csv'

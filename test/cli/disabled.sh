#!/usr/bin/env bash
# Disabled entities in every command: they are kept, compared, merged, shown, exported and imported.
# shellcheck disable=SC2016 # the table's name has a $
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

value() { taula sql "$1" "$2" --format csv | tail -n +2; }
disabled_in() { value "$1" 'SELECT name FROM items JOIN "$disabled" USING (_id) ORDER BY name' | xargs; }

# disable DB NAME...: makes those items, and no others, the disabled ones.
disable() {
    local name
    {
        echo _id
        for name in "${@:2}"; do value "$1" "SELECT _id FROM items WHERE name = '$name'"; done
    } >'$disabled.csv'
    taula import "$1" '$disabled.csv' --prune
}

printf 'name,price\nsword,5\nclub,3\naxe,4\n' >items.csv
taula import base.json items.csv
cp base.json ours.json && disable ours.json sword
cp base.json theirs.json && disable theirs.json club
[ "$(disabled_in ours.json)" = sword ] || fail "SQL shows $(disabled_in ours.json)"
[ "$(value ours.json 'SELECT count(*) FROM items')" = 3 ] || fail "SQL has hidden a row"
has "$(taula info ours.json)" '^\$disabled +attribute +1 '
taula check ours.json

# Both formats.
taula convert ours.json ours.taula
taula convert ours.taula again.json
cmp ours.json again.json

# Both sides make the table. Then one empties it, while the other adds to it.
has "$(taula diff base.json ours.json)" '^\+ \$disabled\(items'
taula merge base.json ours.json theirs.json --output merged.json
[ "$(disabled_in merged.json)" = 'club sword' ] || fail "the merge has $(disabled_in merged.json)"
cp merged.json emptied.json && disable emptied.json
cp merged.json added.json && disable added.json club sword axe
taula merge merged.json emptied.json added.json
[ "$(disabled_in emptied.json)" = axe ] || fail "the second merge has $(disabled_in emptied.json)"

# Importing the source again leaves an entity disabled, and an export comes back whole.
taula import ours.json items.csv
[ "$(disabled_in ours.json)" = sword ] || fail "an import has enabled an entity"
for format in csv json; do
    taula export merged.json --output $format/ --format $format
    taula import from_$format.json $format
    taula diff merged.json from_$format.json --exit-code
done
taula export merged.json --output merged.sqlite
[ "$(sqlite3 merged.sqlite 'SELECT count(*) FROM items JOIN "$disabled" USING (_id)')" = 2 ] || fail "SQLite lacks them"

# A program does not declare the table.
mkdir plain marked && cp base.json plain/game.json && cp merged.json marked/game.json
[ "$(taula header plain/game.json)" = "$(taula header marked/game.json)" ] || fail "the header has changed"

refuses 'disabled' taula sql ours.json 'DELETE FROM "$disabled"'
sed 's/{"attribute": "\$disabled"/{"table": "$disabled"/' theirs.json >wrong.json
refuses 'not an attribute without data' taula info wrong.json
printf '_id,why\n%s,old\n' "$(value base.json 'SELECT _id FROM items LIMIT 1')" >'$disabled.csv'
refuses 'has no data' taula import base.json '$disabled.csv'
refuses 'cannot have fields' taula import ours.json '$disabled.csv'

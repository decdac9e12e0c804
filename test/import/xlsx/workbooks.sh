#!/usr/bin/env bash
# `taula export` writes workbooks, and importing one again changes nothing.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

printf '%s\n' id,name,weight,rarity 007,Pistol,0.5,rare axe,=Axe,2,common >items.csv
printf '%s\n' id,boss 12345678901234567,true 2,false >monsters.csv
printf '%s\n' monster,item 12345678901234567,007 2,axe 2,axe >drops.csv
printf '%s\n' source,target 007,axe >beats.csv
echo '[{"id": "a", "note": "", "tags": [1, 2], "items": ["007"]}, {"id": "b", "note": "hi", "items": []}]' >notes.json
echo '{"type": "map", "tilewidth": 8, "layers": [{"type": "tilelayer", "id": 1, "name": "floor", "width": 1, "height": 1, "data": [3]}]}' >cave.tmj
taula import game.taula ./*.csv notes.json cave.tmj --ref drops.monster=monsters --ref drops.item=items \
    --ref beats.source=items --ref beats.target=items --link beats --ref 'notes.items[]=items' --type 'items.rarity=enum'
cp game.taula before.taula

taula export game.taula --output all.xlsx
has "$(taula import game.taula all.xlsx 2>&1)" "passed over the sheet 'cave-floor', which was exported only to be seen" '.0 new.'
taula diff --exit-code before.taula game.taula

# The same tables give the same bytes, wherever they go.
taula export game.taula items --output items.xlsx
taula export game.taula items --format xlsx | cmp - items.xlsx
taula export game.taula items monsters --format xlsx --output books/
cmp books/items.xlsx items.xlsx
touch "books/~\$items.xlsx"
taula import new.taula books
for table in items monsters; do
    diff <(taula export game.taula $table) <(taula export new.taula $table)
done

has "$(taula import one.taula all.xlsx --sheet monsters 2>&1)" '2 rows .* 1 table'
refuses "sheet called 'monster'" taula import one.taula all.xlsx --sheet monster

# Temporary files are removed, and a failure leaves the old workbook.
mkdir temporary
TMPDIR=temporary taula export game.taula --output all.xlsx
rmdir temporary
TMPDIR=temporary refuses "temporary file in 'temporary'" taula export game.taula --output items.xlsx
seq 0 9999 | sed 1s/0/id/ >many.csv
taula import many.taula many.csv
(trap '' XFSZ && ulimit -f 200 && refuses 'cannot make the workbook' taula export many.taula --output items.xlsx)
cmp books/items.xlsx items.xlsx

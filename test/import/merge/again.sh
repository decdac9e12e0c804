#!/usr/bin/env bash
# Importing again with the program: in clones, on branches, from pipes, and as a dry run.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

rows() { taula sql "$1" "SELECT * FROM $2" --format csv | tail -n +2 | tr -d '\r' | xargs; }
holds() { [ "$(rows "$1" "$2")" = "$3" ] || fail "$1: $2 has $(rows "$1" "$2")"; }
sheet() { printf '%s\n' "${@:2}" >"$1"; }

mkdir -p one/data one/db
cd one
sheet data/items.csv id,price bow,20 rope,5 axe,9
taula import db/game.json data
taula sql db/game.json "UPDATE items SET price = 99 WHERE id = 'bow'"
grep -q "$scratch" db/game.json && fail "a path of this clone is stored"

# Another clone, and another working folder, have the same memory.
cd ..
mv one two
cd two/data
cp ../db/game.json ../db/base.json
taula import ../db/game.json items.csv
cmp ../db/game.json ../db/base.json
cd ..

sheet data/items.csv id,price bow,20 rope,6 axe,9
[ "$(taula import db/game.json data --dry-run)" = '~ items[rope].price: 5 -> 6' ] || fail "the dry run shows something else"
cmp db/game.json db/base.json
taula import db/new.json data --dry-run >/dev/null
[ ! -e db/new.json ] || fail "a dry run has made a database"
taula import db/game.json data
[ "$(taula diff db/base.json db/game.json)" = '~ items[rope].price: 5 -> 6' ] || fail "the diff shows the memory"
[ "$(diff db/base.json db/game.json | grep -c '^>')" = 2 ] || fail "one cell has changed more than its row and one line"

cp db/game.json db/before.json
sheet data/items.csv id,price bow,30 rope,7 axe,9
refuses 'conflict: items.bow..price: .*line 2, column 2' taula import db/game.json data
refuses 'file: +30' taula import db/game.json data --dry-run
cmp db/game.json db/before.json
refuses 'database, file' taula import db/game.json data --prefer sheet
taula import db/game.json data --prefer database >/dev/null
holds db/game.json items 'bow,99 rope,7 axe,9'

# Two branches import their own edits of the sheet. After both have been merged, the sheet has nothing new.
sheet mobs.csv name,hp,speed rat,5,1 bat,7,2 imp,9,3
taula import base.json mobs.csv
cp base.json ours.json
cp base.json theirs.json
sheet mobs.csv name,hp,speed rat,6,1 bat,7,2 imp,9,3 orc,1,1
taula import ours.json mobs.csv
sheet mobs.csv name,hp,speed,note rat,5,4,x bat,7,2,
taula import theirs.json mobs.csv
taula sql theirs.json "UPDATE mobs SET hp = 70 WHERE name = 'bat'"
taula merge base.json ours.json theirs.json
sheet mobs.csv name,hp,speed,note rat,6,4,x bat,7,2, orc,1,1,
[ -z "$(taula import ours.json mobs.csv --dry-run)" ] || fail "the merged sheet changes the merged database"
sheet mobs.csv name,hp,speed,note rat,8,8,y bat,7,2,
taula import ours.json mobs.csv
holds ours.json mobs 'rat,8,8,y bat,70,2,'

# A pipe has no name, so its rows tell which earlier one it follows.
pipe() { printf '%s\n' mob,item "$@" | taula import pipes.taula /dev/stdin --table drops; }
pipe rat,tail bat,wing imp,horn
pipe ogre,club
pipe rat,tail bat,wing
holds pipes.taula drops 'rat,tail bat,wing ogre,club'

# The memory is not content.
taula export ours.json --output exported/
for output in "$(taula info ours.json)" "$(taula header ours.json)" "$(ls exported)"; do
    [[ $output != *sources* ]] || fail "the memory is shown in: $output"
done

# A new database gets no edges for its references, and is saved just as one that has them.
sheet a.csv id,next,other 1,3,9 2,1, 3,3,9 4,1,2 5,3,2
taula sql old.taula 'CREATE TABLE gone (id TEXT)'
taula sql old.taula 'DROP TABLE gone'
for name in old new; do taula import $name.taula a.csv --ref next=a --ref other=a; done
cmp old.taula new.taula

# fork FILE OPTION...: three databases that have all imported it.
fork() {
    rm -f base.json
    taula import base.json "$@"
    cp base.json ours.json
    cp base.json theirs.json
}

# One branch moves a sheet, and the other edits it.
sheet loot.csv mob,item rat,tail bat,wing
fork loot.csv
sheet loot.csv mob,item rat,tail bat,wing imp,horn
taula import theirs.json loot.csv
mkdir moved
rm loot.csv
sheet moved/loot.csv mob,item rat,tail bat,wing
taula import ours.json moved
taula merge base.json ours.json theirs.json
sheet moved/loot.csv mob,item rat,tail bat,wing imp,horn
[ -z "$(taula import ours.json moved --dry-run)" ] || fail "the moved sheet has lost the other branch's edit"

# Each branch changes one member of a struct. What the file says next is not passed over.
spell() { echo "[{\"id\": 1, \"d\": {\"dice\": $1, \"scale\": $2}, \"kind\": \"$3\"}]" >s.json; }
spell 1 1 fire
fork s.json --type d=struct --type kind=enum
spell 2 1 fire && taula import ours.json s.json
spell 1 3 fire && taula import theirs.json s.json
taula merge base.json ours.json theirs.json
spell 2 1 fire
refuses 'conflict: s.1..d' taula import ours.json s.json
spell 2 3 fire && taula import ours.json s.json

# An edit of the fields is none of the cells.
taula field ours.json s.d.dice --rename rolls
taula field ours.json s.d.scale --before rolls
taula field ours.json s.d.crit --type i32 --nullable --default 2
taula field ours.json s.kind --rename-value fire=flame
spell 5 3 frost && taula import ours.json s.json
has "$(rows ours.json s)" 'scale:3,rolls:5,.*frost'
refuses 'taula field DB s.d.scale --drop' taula import ours.json s.json --drop d.scale

# Each branch paints another tile of one chunk.
map() { echo "{\"type\":\"map\",\"tilewidth\":8,\"tiledversion\":\"1.10\",\"layers\":[{\"id\":1,\"type\":\"tilelayer\",\"name\":\"floor\",\"width\":2,\"height\":1,\"data\":[$1]}]}" >m.tmj; }
map 1,2 && fork m.tmj
map 3,2 && taula import ours.json m.tmj
map 1,4 && taula import theirs.json m.tmj
taula merge base.json ours.json theirs.json
map 1,2 && taula import ours.json m.tmj
taula diff base.json ours.json --exit-code

# One branch deletes a row's file, and the other edits it. If the row stays, it can still be pruned.
mkdir gear
for name in lute harp; do echo "{\"id\": \"$name\", \"price\": 1}" >gear/$name.json; done
fork gear
echo '{"id": "lute", "price": 2}' >gear/lute.json
taula import ours.json gear
rm gear/lute.json
taula import theirs.json gear --prune
taula merge base.json ours.json theirs.json --prefer ours >/dev/null
taula import ours.json gear --prune
holds ours.json gear harp,1

# An exported workbook can be a version of a CSV file.
sheet drops.csv mob,item,n rat,tail,1 bat,wing,2
fork drops.csv
taula sql theirs.json 'UPDATE drops SET n = 5'
taula export theirs.json --output all.xlsx
refuses "--source 'all.xlsx'" taula import ours.json all.xlsx
taula import ours.json all.xlsx --source drops.csv
holds ours.json drops 'rat,tail,5 bat,wing,5'

#!/usr/bin/env bash
# import, export, info, refs and check, as a user runs them.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

has "$(taula --version)" '^taula [0-9]+\.[0-9]+'
has "$(taula import --help)" '^usage: taula import DB' '--ref TABLE.PATH=TARGET' '^Examples:'
has "$(taula help --man)" '^\.SS taula import' '\\-\\-prune'
refuses "no command 'imprt'" taula imprt
refuses 'has no option --tabel' taula import a b --tabel c
refuses 'needs a value' taula import a b --table
refuses 'csv, json, xlsx or sqlite' taula export a --format xml
refuses 'absent.taula' taula info absent.taula

mkdir data
printf 'id,name,price\nsword,Sword,120\nbow,=Bow,80\nwood,Wood,1\n' >data/items.csv
printf 'item,needs\nsword,iron\nbow,wood\nsword,bow\n' >data/parts.csv
echo 'Some words.' >data/notes.txt
rules=(--ref parts.item=items --ref=parts.needs=items)
has "$(taula import data/game.taula data "${rules[@]}" 2>&1 >out)" 'notes.txt: passed over' \
    '1 reference to rows that are missing' 'imported 6 rows .6 new. into 2 tables, with 6 references .1 missing'
[ ! -s out ] || fail "messages went to stdout"
mv data/game.taula .
has "$(taula info game.taula)" '^items +record +3 rows' '^entities: 7, references: 6'
has "$(taula info game.taula parts items)" 'needs +ref to items' 'id +text, key' 'price +i64'
refuses "no table 'item'; it has items, missing, parts" taula info game.taula item

refuses $'parts.needs\tmissing.items,iron' taula check game.taula
taula check game.taula --allow-missing >/dev/null 2>&1
has "$(taula refs game.taula items bow 2>&1)" $'^uses\t1\tparts\titems.wood.\tWood$' $'^used by\t1\tparts\titems.sword'
has "$(taula refs game.taula items name=Sword --uses --transitive 2>&1)" $'^uses\t2\tparts\titems.wood' \
    'uses 2 other rows, and 1 that is missing'
[ "$(taula refs game.taula items bow --used-by 2>/dev/null)" = $'used by\t1\tparts\titems[sword]\tSword' ] ||
    fail "--used-by lists something else"
printf 'id,path,label,boss\n1,a/b,Chief,\n2,c/d,Cook,1\n' >crew.csv
taula import crew.taula crew.csv --ref crew.boss=crew 2>/dev/null
has "$(taula refs crew.taula crew 2 2>&1)" $'crew.1.\tChief$'
refuses "no row with the key 'axe'" taula refs game.taula items axe

taula export game.taula parts | diff data/parts.csv -
has "$(taula export game.taula items)" "^bow,'=Bow,80$"
taula export game.taula items --raw | diff data/items.csv -
refuses 'name one, or give a folder' taula export game.taula
refuses 'is the database itself' taula export game.taula items --output game.taula
for format in csv json; do
    taula export game.taula --format $format --output $format
    taula import $format.taula $format "${rules[@]}" 2>/dev/null
    [ -z "$(taula diff game.taula $format.taula)" ] || fail "exporting as $format and importing changes something"
done
taula export game.taula --output game.sqlite
[ "$(sqlite3 game.sqlite 'SELECT sum(price) FROM parts JOIN items ON id = needs')" = 81 ] || fail "the SQLite file is wrong"

# A failure leaves the file as it was, or absent.
cp game.taula before
printf 'id,name,price\niron,Iron,5\nwood,Wood,cheap\n' >items.csv
refuses "items.csv: line 3, column 3 .price.: 'cheap'" taula import game.taula items.csv
cmp game.taula before
refuses 'absent.csv' taula import new.taula items.csv absent.csv
[ ! -e new.taula ] || fail "a failed import made a database"
refuses 'not from Taula' taula import items.csv data/items.csv
printf 'id;name\niron;Iron\n' | taula import game.taula /dev/stdin --table items 2>/dev/null
has "$(taula check game.taula 2>&1)" 'no reference is missing'
head -c 100 game.taula >cut.taula
refuses 'cut.taula' taula check cut.taula
[ ! -e /dev/full ] || refuses 'cannot write the output' sh -c 'taula export game.taula items >/dev/full'

taula import odd.taula data/items.csv --table ../Up 2>/dev/null
taula import odd.taula data/items.csv --table ../up 2>/dev/null
taula export odd.taula --output odd 2>/dev/null
[ "$(LC_ALL=C ls odd)" = $'_._Up.csv\n_._up~2.csv' ] || fail "the files are called $(ls odd)"

# Pipes, a disk that fills up, and a format that convert does not write.
[ "$(taula export odd.taula ../up --output - | wc -l)" = 4 ] || fail "--output - is not stdout"
taula export odd.taula ../up --raw --output >(cat >piped)
wait $!
cmp piped data/items.csv
seq -f 'row%g' 5000 >long.csv
cp game.taula before
refuses 'too large' bash -c 'ulimit -f 20 && taula import game.taula long.csv'
cmp game.taula before
[ "$(echo game.taula*)" = game.taula ] || fail "a failed save left a file behind"
refuses 'taula export' taula convert game.taula items.csv

taula import pairs.taula data --key parts.item,needs "${rules[@]}" 2>/dev/null
has "$(taula refs pairs.taula parts bow,wood --uses 2>&1)" $'parts.needs\titems.wood'

# An import finds a row that SQL added, whose key is a reference. SQL leaves other rows' placeholders alone.
uuid=0123456789abcdef0123456789abcdef
printf 'id,n\n%s,1\n' $uuid >extras.csv
taula import one.taula extras.csv --ref extras.id=assets 2>/dev/null
cp one.taula two.taula
taula sql two.taula "DELETE FROM extras; INSERT INTO extras VALUES ('$uuid', 1)"
cp two.taula three.taula
taula import three.taula extras.csv 2>/dev/null
[ -z "$(taula diff two.taula three.taula)" ] || fail "SQL and import disagree on a key that is a reference"
printf 'id\nsword\n' >gear.csv
printf 'gear\nsword\n' >kit.csv
taula import kit.taula gear.csv kit.csv --ref kit.gear=gear 2>/dev/null
taula sql kit.taula "UPDATE gear SET id = 'old'"
taula import kit.taula <(echo id) --table gear --prune --source gear.csv --prefer file >/dev/null 2>&1
has "$(taula sql kit.taula "INSERT INTO gear VALUES ('sword'); SELECT * FROM kit" --format csv)" '^old$'
has "$(taula sql kit.taula "SELECT count(*) FROM kit WHERE gear = 'old'" --format csv)" '^1$'
taula sql kit.taula "INSERT INTO gear VALUES ('old')"
has "$(taula check kit.taula 2>&1)" 'no reference is missing'

# The converter holds back a letter that an accent may follow, and here the file ends with one.
printf 'id,name\n1,Hanoi' >towns.csv
taula import towns.taula towns.csv --encoding windows-1258 2>/dev/null
has "$(taula sql towns.taula 'SELECT name FROM towns' --format csv)" '^Hanoi$'

# reads_as FILE JSON OPTION...: the options settle how the file is read.
reads_as() {
    rm -f t.taula
    printf %b "$1" >t.csv
    taula import t.taula t.csv "${@:3}" 2>/dev/null
    [ "$(taula sql t.taula 'SELECT * FROM t' --format json | tr -d '\n')" = "$2" ] || fail "${*:3} does not give $2"
}
reads_as 'id\n7\n7\n' '[{"id":7},{"id":7}]' --no-key t
refuses 'line 3' taula import keyed.taula t.csv
reads_as 'a,b:c\nx,y:2\n' '[{"a,b":"x,y","c":2}]' --separator :
reads_as 'a,b\tc\nx,y\t2\n' '[{"a,b":"x,y","c":2}]' --separator tab
reads_as 'a;b\nx;1,234\n' '[{"a":"x","b":1.234}]' --decimal comma
reads_as 'a;b\nx;1,234\n' '[{"a":"x","b":1234}]' --decimal point
reads_as 'a,b\nc,d\ne,f\n' '[{"c":"e","d":"f"}]' --header-line 2
taula export t.taula t --bom | cmp - <(printf '\xef\xbb\xbfc,d\ne,f\n')

# A column that changes its type keeps its default and its rules, and whether it can be null.
taula sql shop.json "CREATE TABLE shop (id TEXT PRIMARY KEY, price i32 NOT NULL DEFAULT 1, mana INTEGER NOT NULL DEFAULT 5,
    note TEXT DEFAULT 'none', rank u8); INSERT INTO shop (id) VALUES ('bone')" 2>/dev/null
taula field shop.json shop.price --max 9e9 2>/dev/null
taula field shop.json shop.note --no-required 2>/dev/null
imports() { printf 'id,%s\nbone,%s\n' "$1" "$2" >shop.csv && taula import shop.json shop.csv "${@:3}" 2>&1; }
refuses "'2.5' does not fit the field's type, i32; .* --type 'shop.price=real'" imports price 2.5
refuses "'256' does not fit the field's type, u8; .* --type 'shop.rank=int'" imports rank 256
refuses "'-1' does not fit the field's type, u8" imports rank -1
imports price,rank -7,255 >/dev/null
imports price,mana,rank 2.5,0.5,256 --type shop.price=real --type shop.rank=int >/dev/null
has "$(taula field shop.json shop.price)" '^price  f64, required, .*9000000000, default 1$'
has "$(taula field shop.json shop.mana)" '^mana  f64, required, default 5$'
has "$(taula field shop.json shop.rank)" '^rank  i64, nullable$'
has "$(imports note 3 --type shop.note=int)" "column 'note' loses its default 'none'"
has "$(taula sql shop.json "INSERT INTO shop (id) VALUES ('new'); SELECT * FROM shop" --format csv)" '^bone,2.5,0.5,3,256$' '^new,1(.0)?,5(.0)?,,$'

#!/usr/bin/env bash
# CastleDB's sheets become tables, and follow the edits that its editor makes.
# shellcheck source=test/import/editors/common.sh
. "$(dirname "$0")/common.sh"

# sheet NAME COLUMNS LINES [MEMBERS], where COLUMNS is such as "id=0 price=3". A type @PATH shares that column's.
sheet() {
    local column columns=()
    for column in $2; do
        case ${column#*=} in
        @*) columns+=("{'name':'${column%%=*}','structRef':'${column#*=@}'}") ;;
        '') columns+=("{'name':'${column%%=*}'}") ;;
        *) columns+=("{'name':'${column%%=*}','typeStr':'${column#*=}'}") ;;
        esac
    done
    printf "\n{'name':'%s','columns':[%s],\n'lines':[%s]%s}" "$1" "$(joined "${columns[@]}")" "$3" "${4:+,$4}"
}

save() { echo "{'sheets':[$(joined "$@")],'customTypes':[{'name':'Effect','cases':[]}],'compress':false}" | as_json >game.cdb; }

takes() {
    save "$@"
    imports game.cdb
}

rejects() {
    save "${@:2}"
    refuses "$1" taula import $db game.cdb
}

every_type_has_its_field() {
    takes "$(sheet items 'id=0 text=1 on=2 n=3 f=4 kind=5:Sword,Bow next=6:items icon=7 fx=9:Effect bits=10:Hot,Wet,Old
        color=11 layer=12:items file=13 tile=14 tiles=15 any=16 ramp=18 curve=19 guid=20 newer=99 untyped=' \
        "{'id':'a','text':'007','on':true,'n':-3,'f':1,'kind':1,'next':'b','icon':'0f','fx':[1, 'a'],'bits':5,'color':255,
          'layer':'AAE=','file':'a.png','tile':{'file':'t.png','size':16,'x':1,'y':2},'tiles':{'stride':4,'data':'AA=='},
          'any':'a \\\\ b','ramp':{'colors':[1]},'curve':[0.5],'guid':'#1','newer':[1],'untyped':2},
         {'id':'b','text':'','next':'','bits':0}")"
    typed items 'id text.*key' 'text text' 'on bool' 'n i64' 'f f64' 'kind enum' 'next ref.*items' 'fx json' 'bits flags' \
        'color i64' 'tile struct' 'tiles json' 'any json' 'newer json' 'untyped json'
    gives "SELECT text, \"on\", n, f, kind, next, fx, bits, color, layer, tile ->> 'y', tiles, newer, untyped FROM items WHERE id = 'a'" \
        '007,1,-3,1.0,Bow,b,[1,a],Hot|Old,255,AAE=,2,{stride:4,data:AA==},[1],2'
    gives "SELECT \"any\" ->> '$' FROM items WHERE id = 'a'" 'a \ b'
    gives "SELECT text = '', next IS NULL, bits, n IS NULL, kind IS NULL FROM items WHERE id = 'b'" 1,1,0,1,1
    gives "SELECT custom_types ->> '\$[0].name', other FROM game_project" 'Effect,{compress:false}'
    taula check $db
}

sub_sheets_are_nested_fields() {
    takes "$(sheet mobs 'id=0 drops=8 stats=17 spare=@mobs@stats value=21 empty=8 part=6:mobs@drops' \
        "{'id':'rat','drops':[{'id':'x','item':'fur','how':1,'tags':2,'left':7},{'item':'gone'}],'stats':{'hp':3},'spare':{'hp':4},
          'value':{'more':{'more':{'n':1}}},'empty':[{}],'part':'x','old':[1]}")" \
        "$(sheet mobs@drops 'id=0 item=6:items how=5:Kill,Steal tags=10:A,B' "{'item':'stale'}")" \
        "$(sheet mobs@stats hp=3 '')" "$(sheet mobs@value 'n=3 more=@mobs@value' '')" "$(sheet mobs@empty '' '')" \
        "$(sheet items id=0 "{'id':'fur'}")"
    has "$said" 'imported 3 rows' '1 missing'
    typed mobs 'drops (list of )?struct' 'stats struct' 'spare struct' 'value struct' 'empty json' 'part text'
    gives "SELECT value ->> 'item', value ->> 'how', value ->> 'tags', value ->> 'left' FROM json_each((SELECT drops FROM mobs))" \
        'fur,Steal,B,7 gone,,,'
    gives "SELECT stats ->> 'hp', spare ->> 'hp', value, empty, part, other FROM mobs" '3,4,{more:{more:{n:1}}},[{}],x,{old:[1]}'
    gives "SELECT sheets ->> '\$[1].lines[0].item' FROM game_project" stale
    has "$(taula refs $db items fur)" rat
    refuses '1 missing reference' taula check $db
}

names_that_no_enum_can_have_are_kept() {
    takes "$(sheet zoom 'size=5:1x,2x bits=10:1st,2nd twice=5:A,A' "{'size':1,'bits':3,'twice':1}")"
    gives 'SELECT * FROM zoom' '2x,[1st,2nd],1'
}

only_an_id_or_a_guid_is_a_key() {
    takes "$(sheet log 'id=1' "{'id':'same'},{'id':'same'}")" "$(sheet marks 'n=3 mark=20' "{'n':1,'mark':'#a'}")" \
        "$(sheet things 'name=0 n=3' "{'name':'','n':1},{'name':'','n':2},{'n':3},{'name':'a'}")"
    gives 'SELECT count(*) FROM log' 2
    typed marks 'mark text.*key'
    gives 'SELECT count(*), count(name) FROM things' 4,1
}

a_repeated_id_is_refused() {
    rejects "line 4.*'a' is already on line 3.*--no-key" "$(sheet items id=0 $'{"id":"a"},\n{"id":"a"}')"
    imports game.cdb --no-key items
    imports game.cdb
    gives 'SELECT id FROM items' 'a a'
}

separators_name_groups() {
    local lines="{'id':'a'},{'id':'b'},{'id':'c'},{'id':'d'}"
    takes "$(sheet new id=0 "$lines" "'props':{'hasGroup':true},'separators':[{'id':'b','title':'B'},{'index':2},{'index':3,'title':'D'}]")" \
        "$(sheet old 'id=0 group=3' "$lines" "'props':{'hasGroup':true,'separatorTitles':['A',null,'D']},'separators':[0,1,3]")"
    gives "SELECT id || coalesce(\"group\", '-') FROM new" 'a- bB cB dD'
    gives 'SELECT group_ FROM old' 'A A A D'
}

edits_import_with_no_options() {
    takes "$(sheet items 'id=0 kind=5:Sword,Bow bits=10:A,B n=3 gone=3' "{'id':'a','kind':1,'bits':2,'n':1,'gone':1},{'id':'b'}")" \
        "$(sheet mobs 'id=0 drop=6:items loot=8' "{'id':'rat','drop':'a','loot':[{'item':'a'}]}")" "$(sheet mobs@loot item=6:items '')"
    # New names go first, so the old ones get other numbers.
    takes "$(sheet items 'id=0 kind=5:Axe,Sword,Bow bits=10:Z,A,B n=4 new=1' "{'id':'a','kind':2,'bits':5,'n':1.5},{'id':'c','kind':0,'new':'x'}")" \
        "$(sheet mobs 'id=0 drop=6:items loot=8' "{'id':'rat','drop':'a','loot':[{'item':'c','n':2}]}")" "$(sheet mobs@loot 'item=6:items n=3' '')"
    gives 'SELECT id, kind, bits, n, gone, new FROM items' 'a,Bow,B|Z,1.5,, c,Axe,,,,x'
    gives 'SELECT loot FROM mobs' '[{item:c,n:2}]'
    # The sheet is renamed.
    takes "$(sheet things id=0 "{'id':'a'},{'id':'c'}")" \
        "$(sheet mobs 'id=0 drop=6:things loot=8' "{'id':'rat','drop':'a','loot':[{'item':'c'}]}")" "$(sheet mobs@loot item=6:things '')"
    gives 'SELECT count(*) FROM items' 0
    typed mobs 'drop ref.*things'
    has "$(taula refs $db things c)" rat
    taula check $db
}

a_column_can_change_its_type() {
    local step type value read
    for step in '3 7 7' "1 'a' a" '5:a,b 1 b' '10:a,b 3 a|b' '2 true 1' '4 0.5 0.5' "6:items 'x' x" "8 [{'n':1}] [{n:1}]" \
        "17 {'n':2} {n:2}" '16 [3] [3]' '3 4 4'; do
        read -r type value read <<<"$step"
        takes "$(sheet items "id=0 v=$type" "{'id':'x','v':$value}")" "$(sheet items@v n=3 '')"
        gives 'SELECT v FROM items' "$read"
    done
    takes "$(sheet items 'id=0 v=8' "{'id':'x','v':[{'n':1}]}")" "$(sheet items@v n=3 '')"
    takes "$(sheet items 'id=0 v=8' "{'id':'x','v':[{'n':'b'}]}")" "$(sheet items@v n=1 '')"
    gives 'SELECT v FROM items' '[{n:b}]'
}

a_sheet_can_gain_and_lose_its_id() {
    takes "$(sheet items 'name=1 n=3' "{'name':'a','n':1},{}")"
    takes "$(sheet items 'name=0 n=3' "{'name':'a','n':1},{'name':'b'}")" "$(sheet mobs drop=6:items "{'drop':'b'}")"
    typed items 'name text, key'
    gives 'SELECT * FROM items' 'a,1 b,'
    taula check $db
    takes "$(sheet items 'name=1 n=3' "{'name':'a','n':1},{'name':'a'}")"
    gives 'SELECT * FROM items' 'a,1 a,'
}

a_renamed_id_is_followed_by_an_option() {
    local mobs
    mobs=$(sheet mobs drop=6:items "{'drop':'a'}")
    takes "$(sheet items id=0 "{'id':'a'}")" "$mobs"
    rejects "no column 'id'" "$(sheet items name=0 "{'name':'a'}")" "$mobs"
    taula import $db game.cdb --rename items.id=name
    imports game.cdb
    gives 'SELECT name FROM items JOIN mobs ON "drop" = name' a
    taula check $db
}

options_are_remembered() {
    printf 'id\nfire\n' >spells.csv
    save "$(sheet items 'code=1 spell=1 n=3' "{'code':'a','spell':'fire','n':1}")"
    imports game.cdb spells.csv --key items.code --ref items.spell=spells --type items.n=text
    imports game.cdb
    typed items 'code text, key' 'spell ref to spells' 'n text'
}

edits_in_the_database_are_kept() {
    takes "$(sheet items 'id=0 n=3 kind=5:A,B' "{'id':'a','n':1,'kind':0},{'id':'b','n':2,'kind':0}")"
    taula sql $db "UPDATE items SET kind = 'B' WHERE id = 'a'; INSERT INTO items(id) VALUES ('own')"
    taula field $db items.n --type i32
    takes "$(sheet items 'id=0 n=3 kind=5:C,A,B' "{'id':'a','n':5,'kind':1}")"
    gives 'SELECT * FROM items' 'a,5,B own,,'
    typed items 'n i32'
}

a_sheet_cannot_take_a_reserved_name() {
    takes "$(sheet missing id=0 "{'id':'a'}")" "$(sheet game to=6:missing "{'to':'a'}")"
    gives 'SELECT id FROM game JOIN game_missing ON id = "to"' a
}

a_fault_is_named() {
    rejects "line 3, column 15.*one of the 2 values of 'a@k'" "$(sheet a k=5:A,B "{'k':2}")"
    rejects "not one of the 2 flags of 'a@k'" "$(sheet a k=10:A,B "{'k':4}")"
    rejects "line 3.*\(n\).*'x' is not a whole number" "$(sheet a n=3 "{'n':'x'}")"
    rejects "an array is expected in 'a@k'" "$(sheet a k=8 "{'k':{}}")" "$(sheet a@k n=3 '')"
    rejects "an object is expected in 'a@k'" "$(sheet a k=8 "{'k':[1]}")" "$(sheet a@k n=3 '')"
    rejects "'k' is there twice" "$(sheet a 'k=1 k=3' '')"
    rejects "'a' is there twice" "$(sheet a k=1 '')" "$(sheet a k=1 '')"
    rejects 'cannot hold a NUL' "$(sheet a k=1 "{'k':'\\u0000'}")"
    [ ! -e $db ] || fail "a refused import has made the database"
}

shared_types_cannot_multiply_without_limit() {
    local sheets=() depth columns
    for depth in 0 1 2 3 4 5 6; do
        columns=$(printf "c%s=@t@s$((depth + 1)) " {1..30})
        sheets+=("$(sheet "t@s$depth" "$columns" '')")
    done
    rejects limit "$(sheet t "$(printf 's%s=17 ' {0..6})" '')" "${sheets[@]}"
}

absent_values_count_towards_the_limit() {
    rejects 'more memory than the limit' "$(sheet a "$(printf 'c%s=14 ' {1..1000})" "$(printf '{},%.0s' {1..1000}){}")"
}

run_each every_type_has_its_field sub_sheets_are_nested_fields names_that_no_enum_can_have_are_kept \
    only_an_id_or_a_guid_is_a_key a_repeated_id_is_refused separators_name_groups edits_import_with_no_options \
    a_column_can_change_its_type edits_in_the_database_are_kept a_sheet_cannot_take_a_reserved_name a_fault_is_named \
    a_sheet_can_gain_and_lose_its_id a_renamed_id_is_followed_by_an_option options_are_remembered \
    shared_types_cannot_multiply_without_limit absent_values_count_towards_the_limit

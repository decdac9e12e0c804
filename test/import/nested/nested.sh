#!/usr/bin/env bash
# A column with references inside it, through every command and in both formats.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

# is DB QUERY VALUE
is() {
    local found
    found=$(taula sql "$1" "$2" --format csv | tail -n +2 | tr -d '"\r' | paste -sd ' ')
    [ "$found" = "$3" ] || fail "$2 gives $found, and not $3"
}

cat >spells.json <<'END'
[{"id": "bolt", "classes": [{"index": "wizard", "level": 1, "note": null, "more": {"7": [1, "a"]}},
                            {"index": "bard", "note": "rare", "more": "none"}],
  "cost": {"item": 7, "count": 2}}]
END
printf 'id,name\n7,Gem\n' >items.csv

for db in game.json game.taula; do
    printf 'id,name\nwizard,Wizard\n' >classes.csv
    has "$(taula import $db spells.json classes.csv items.csv --ref 'spells.classes[].index=classes' \
        --ref spells.cost.item=items 2>&1)" "1 reference to rows that are missing; the first is 'bard'"

    # SQL's JSON functions find the same nodes as in the file.
    for column in classes cost; do
        diff <(taula sql $db "SELECT fullkey, type, atom FROM spells, json_tree($column)" --format csv) \
            <(taula sql $db "SELECT fullkey, type, atom FROM json_tree('$(cat spells.json)' -> '\$[0].$column')" --format csv)
    done
    is $db "SELECT name FROM spells, json_each(classes) c JOIN classes k ON k.id = c.value ->> 'index'" Wizard
    is $db "SELECT name FROM spells JOIN items ON items.id = cost ->> 'item'" Gem

    has "$(taula refs $db classes wizard --used-by)" 'spells.classes.index.spells\[bolt\]'
    refuses 'spells\[bolt\].spells.classes.index.missing\[classes,bard\]' taula check $db
    printf 'bard,Bard\n' >>classes.csv
    taula import $db classes.csv
    taula check $db

    # What SQL reads, it can write.
    taula sql $db "UPDATE spells SET classes = json_set(classes, '\$[0].level', 2), cost = json_remove(cost, '\$.count')"
    is $db 'SELECT classes, cost FROM spells' \
        '[{index:wizard,level:2,note:null,more:{7:[1,a]}},{index:bard,note:rare,more:none}],{item:7}'
    is $db "SELECT json_type(classes, '\$[1].more') FROM spells" text
    refuses "no field 'colour'" taula sql $db "UPDATE spells SET cost = '{\"colour\": 1}'"

    # A row that is in use leaves a placeholder.
    taula sql $db 'DELETE FROM items'
    is $db "SELECT json_type(cost, '\$.item'), cost ->> 'item' FROM spells" integer,7
done

taula convert game.json converted.taula
diff <(taula export converted.taula spells) <(taula export game.taula spells)

# The keys show, and can be written, before their table is there.
taula import early.taula spells.json --ref spells.classes.index=classes 2>/dev/null
taula sql early.taula "UPDATE spells SET classes = json_remove(classes, '\$[0]')"
is early.taula "SELECT classes ->> '\$[0].index' FROM spells" bard

echo '[{"id": "imp", "is": ["Small", "Evil"]}, {"id": "ox", "is": []}]' >mobs.json
taula import flags.taula mobs.json --type 'mobs.is=flags(Small,Evil,Fast)'
taula sql flags.taula "CREATE INDEX by_kind ON mobs(\"is\");
    UPDATE mobs SET \"is\" = json_insert(\"is\", '\$[#]', 'Fast'); INSERT INTO mobs VALUES ('bat', 'Small|Evil')"
is flags.taula 'SELECT value FROM mobs, json_each("is")' 'Small Evil Fast Fast Small Evil'
is flags.taula "SELECT id FROM mobs WHERE \"is\" = json_array('Fast')" ox
has "$(taula export flags.taula mobs --format json)" '"is": ?\["Small", ?"Evil", ?"Fast"\]'

# A workbook has lists as texts, and gives them back.
taula export game.taula --output game.xlsx
taula import book.taula game.xlsx --sheet spells --ref spells.classes.index=classes --ref spells.cost.item=items 2>/dev/null
diff <(taula sql book.taula 'SELECT * FROM spells') <(taula sql game.taula 'SELECT * FROM spells')
for db in game.taula flags.taula; do
    taula export $db --output back.xlsx
    cp $db back.taula
    taula import back.taula back.xlsx 2>/dev/null
    diff <(taula info $db --fields | grep -v '^\$') <(taula info back.taula --fields | grep -v '^\$')
done
diff <(taula sql back.taula 'SELECT * FROM mobs') <(taula sql flags.taula 'SELECT * FROM mobs')

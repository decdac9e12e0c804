#!/usr/bin/env bash
# A blank column has no type until someone chooses one, and a chosen type stays.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

value() { taula sql game.taula "$1" --format csv | tail -n +2; }

printf 'id,armor,note,code,hp\na,,,,\nb,,,,\n' >mobs.csv
taula import game.taula mobs.csv 2>/dev/null
fill="UPDATE mobs SET armor = CASE id WHEN 'a' THEN 9 ELSE 10 END"
refuses "field 'armor': it was blank .* --type i64" taula sql game.taula "$fill"
taula field game.taula mobs.armor --type i64 2>/dev/null
taula sql game.taula "$fill"
[ "$(value 'SELECT max(armor) FROM mobs')" = 10 ] || fail "the numbers compare as texts"

taula sql game.taula "UPDATE mobs SET note = 'fast' WHERE id = 'a'; UPDATE mobs SET note = 9 WHERE id = 'b'"
taula field game.taula mobs.code --type text 2>/dev/null
taula sql game.taula 'ALTER TABLE mobs ADD COLUMN pin TEXT' 2>/dev/null
printf 'id,armor,note,code,hp,pin\na,,,12,3,1234\nb,,,,,\n' >mobs.csv
has "$(taula import game.taula mobs.csv 2>&1)" "'pin' is text, so its numbers compare as texts"
[ "$(value "SELECT typeof(code), typeof(hp), typeof(pin), note FROM mobs WHERE id = 'a'")" = text,integer,text,fast ] ||
    fail "the types are wrong: $(taula info game.taula mobs)"
if taula convert game.taula game.json 2>/dev/null && grep -q 'Blank when' game.json; then
    fail "a field with values is still described as blank"
fi

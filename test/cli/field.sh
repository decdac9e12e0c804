#!/usr/bin/env bash
# taula field.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

field() { taula field "$db" "$@"; }
edit() { field "$@" 2>said || fail "$*: $(cat said)"; }

# is PATH LINE...
is() {
    diff <(printf '%s\n' "${@:2}") <(field "$1") || fail "wrong field $1"
}

# holds COLUMN VALUES
holds() {
    local values
    values=$(taula sql "$db" "SELECT ifnull($1, 'null') FROM spells" --format csv | tail -n +2 | paste -s -d ' ')
    [ "$values" = "$2" ] || fail "$1 holds $values"
}

# refused PATTERN ARGUMENT...: and the file stays as it is.
refused() {
    ln -f "$db" original
    refuses "$1" field "${@:2}"
    [ "$db" -ef original ] || fail "the file was saved by: ${*:2}"
    rm original
}

for db in game.json game.taula; do
    taula sql "$db" 2>/dev/null <<'END'
CREATE TABLE items (name TEXT PRIMARY KEY);
CREATE TABLE spells (id TEXT PRIMARY KEY, mana INTEGER NOT NULL, kind TEXT, needs REFERENCES items);
INSERT INTO items VALUES ('wand');
INSERT INTO spells VALUES ('nova', 60, 'frost', 'wand'), ('bolt', 5, 'fire', NULL), ('nap', 1, NULL, NULL);
END

    # Only what is given changes.
    edit spells.mana --type u8 --min 1 --max 99 --required --default 10
    has "$(cat said)" '^taula: changed the field spells.mana$'
    is spells.mana 'mana  u8, required, 1 to 99, default 10'
    edit spells.mana --no-max --description 'What it costs'
    is spells.mana 'mana  u8, required, 1 to inf, default 10: What it costs'
    edit spells.mana --no-min --no-required --no-default --no-description --nullable --type i16
    is spells.mana 'mana  i16, nullable'
    holds mana '60 5 1'

    # What rows would not obey is refused, and names them.
    refused '2 rows would break its rules: spells\[.*\] \(. is outside the range 6 to inf\), spells\[' spells.mana --min 6
    refused 'spells\[nap\] \(a value is required\)' spells.kind --required
    refused 'spells\[nap,\] \(the key is null\)' spells.kind --key
    refused 'spells\[nova\] \(items\[wand\] is not a row of .spells.\)' spells.needs --target spells
    refused '3 rows would break' spells.level --type u8 --min 1
    refused 'nova' spells.mana --type bool
    refused 'nova' spells.kind --type enum --names fire

    # Enums and flags.
    edit spells.school --type enum --names fire,frost
    has "$(cat said)" '^taula: added the field spells.school$'
    holds school 'fire fire fire'
    edit spells.kind --type enum --names fire,frost
    is spells.kind 'kind  enum (fire, frost), nullable'
    edit spells.kind --names 'storm, frost, fire' --default frost
    edit spells.kind --rename-value frost=ice
    is spells.kind 'kind  enum (storm, ice, fire), default ice, nullable'
    holds kind 'ice fire null'
    refused 'nova' spells.kind --names storm,rime,fire --no-default
    refused "already has a value named 'fire'" spells.kind --rename-value ice=fire
    refused "no value named 'frost'" spells.kind --rename-value frost=rime
    refused 'default 9 is not one' spells.kind --default 9
    edit spells.kind --names ice,fire
    taula sql "$db" "UPDATE spells SET kind = 'frost' WHERE id = 'bolt'"
    edit spells.kind --rename-value ice=frost
    holds kind 'frost frost null'
    edit spells.kind --type text
    edit spells.kind --type enum
    is spells.kind 'kind  enum (frost), default frost, nullable'
    edit spells.rank --names low=1,high=10,top --size 1
    holds rank 'low low low'
    edit spells.hits --type flags --names foes,friends,self --default 'foes|self'
    edit spells.hits --rename-value self=caster
    is spells.hits 'hits  flags (foes, friends, caster), default foes|caster'
    holds hits 'foes|caster foes|caster foes|caster'

    # Lists, structs and references.
    edit 'spells.drops[].item' --target items --required --on-delete restrict
    edit spells.drops.chance --type f32 --min 0 --max 1 --default 0.5 --before item
    edit spells.area.size.width --type u8
    edit spells.tags --type text --list
    taula sql "$db" "UPDATE spells SET drops = '[{\"item\": \"wand\"}]' WHERE id = 'nova'"
    edit 'spells.drops[].chance' --rename odds --last
    is spells.drops 'drops  list of struct' '  item  ref to items, restrict, required' \
        '  odds  f32, 0 to 1, default 0.5, formerly chance'
    holds "drops ->> '\$[0].odds'" '0.5 null null'
    refused 'spells\[nova\] \(0.5 is outside' spells.drops.odds --max 0.25 --no-default
    edit 'spells.drops[].odds' --drop
    is spells.area 'area  struct' '  size  struct' '    width  u8'
    edit spells.needs --inverse needed_by --acyclic --on-delete cascade
    is spells.needs 'needs  ref to items, cascade, acyclic, inverse needed_by'

    # Keys become references, and references keys.
    edit spells.needs --type text
    holds needs 'wand null null'
    taula sql "$db" "UPDATE spells SET needs = 'staff' WHERE id = 'bolt'"
    refused "'items' has no row with the key 'staff', which spells\[bolt\] has" spells.needs --type ref --target items
    taula sql "$db" "CREATE TABLE tiers (n u8 PRIMARY KEY); INSERT INTO tiers VALUES (1), (5), (60);
        INSERT INTO items VALUES ('staff')"
    edit spells.needs --type ref --target items
    edit spells.mana --type ref --target tiers --description Tier
    taula sql "$db" "UPDATE items SET name = 'rod' WHERE name = 'wand'; UPDATE tiers SET n = 61 WHERE n = 60"
    holds needs 'rod staff null'
    edit spells.mana --type i16
    is spells.mana 'mana  i16, nullable: Tier'
    holds mana '61 5 1'

    # Places, drops and checks.
    taula check "$db" --add dear --sql 'SELECT id FROM spells WHERE mana > 99' 2>/dev/null
    refused "break the check 'dear'" spells.mana --rename cost
    refused "break the check 'dear'" spells.mana --drop
    refused 'key' spells.id --drop
    for name in school rank hits drops area tags; do
        edit "spells.$name" --drop
    done
    edit spells.needs --before mana
    has "$(taula sql "$db" 'SELECT * FROM spells' --format csv)" '^id,needs,mana,kind$'
    taula check "$db" 2>/dev/null
done

refused "no field 'manna'$" spells.manna
refused "no field 'manna'; a new one needs a type" spells.manna --max 3
refused "no field 'manna'$" spells.manna --drop
refused "no table 'spell'; it has" spell.mana
refused "no table 'nothing' to refer to" spells.other --target nothing
refused 'not a struct' spells.mana.low --type u8
refused 'is not a path' 'spells.drops[0].item' --type u8
refused 'only a number has a range' spells.id --min 1
refused 'minimum 5 is above the maximum 2' spells.mana --min 5 --max 2
refused 'only an enum or flags have names' spells.id --names a,b
refused 'only a ref has a target' spells.id --target items
refused 'the type enum needs names' spells.other --type enum
refused 'the type chars needs a size' spells.other --type chars
refused "add it with its first member, as in 'spells.other\[\].MEMBER'" spells.other --type struct --list
refused 'many' spells.mana --default many
refused 'nothing' spells.mana --before nothing
refused 'as TABLE.FIELD' spells
refused 'give --key or --no-key, not both' spells.id --key --no-key
refused '--drop takes no other option' spells.id --drop --key
refused "--min takes a number, not 'low'" spells.mana --min low
refused "--type takes bool, .* not 'int'" spells.mana --type int
refused "the value of 'a' must be an integer" spells.other --names a=b
refuses 'absent.json' taula field absent.json spells.mana --type u8
[ ! -e absent.json ] || fail "a field made a file"

# A row that breaks a rule already holds up no other change.
sed -i 's/"name": "mana", /&"min": 2, "max": 50, /' game.json
db=game.json
edit spells.mana --max 55 --description Costs
refused 'spells\[bolt\]' spells.mana --min 6

# What new rows get follows its name when the names get other numbers.
db=named.json
sql() { taula sql "$db" "$1" --format csv 2>&1; }
# starts_as COLUMN VALUE
starts_as() {
    [ "$(sql "BEGIN; INSERT INTO spells (id) VALUES ('new'); SELECT $1 FROM spells WHERE id = 'new'; ROLLBACK" | grep -Fxc -- "$2")" = 1 ] ||
        fail "$1 does not start as $2"
}
sql "CREATE TABLE spells (id TEXT PRIMARY KEY, note TEXT, mana i32 DEFAULT 1); INSERT INTO spells (id) VALUES ('nova'), ('bolt')" >/dev/null
for column in plain numbered widened 'hits[].kind'; do
    edit "spells.$column" --names common,rare,epic
done
edit spells.plain --names common,rare,epic,mythic
[[ $(field spells.plain) != *default* ]] || fail "a default was added without need"
edit spells.plain --names epic=0,rare=1,common=2
starts_as plain common
edit spells.numbered --default 1
edit spells.numbered --names common=1,rare=2,epic=3
starts_as numbered rare
edit spells.widened --type flags
starts_as widened common
edit spells.hits.kind --names rare=1,common=7
has "$(sql "UPDATE spells SET hits = '[{}]'; SELECT hits ->> '\$[0].kind' FROM spells")" '^common$'
edit spells.plain --names common=0,rare=1,epic=2 --default epic
starts_as plain epic
refused "'1' is not an array \(in its default\)" spells.mana --list

# A value cannot be renamed under a check that reads its column, and has its name as a text.
edit spells.school --names "fire,frost,o'war"
edit spells.uses --type flags --names cut,burn
check() { taula check "$db" --add hot --sql "SELECT _id FROM spells WHERE $1" 2>/dev/null; }
for condition in "school = 'fire'" "school IN ('frost', 'fire')" 'school = "fire"' "school LIKE '%fire%'"; do
    check "$condition"
    refused "break the check 'hot' \(the value 'fire' of school is renamed to 'flame'\)" spells.school --rename-value fire=flame
done
check "school = 'o''war' AND uses = 'cut|burn' AND hits ->> '\$[0].kind' = 'rare'"
refused "break the check 'hot'" spells.school --rename-value "o'war=war"
refused "break the check 'hot'" spells.uses --rename-value burn=heat
refused "break the check 'hot'" spells.hits.kind --rename-value rare=scarce
edit spells.plain --rename-value rare=scarce
check "school = 'firebolt' /* 'fire' */ OR note = 'on fire'"
edit spells.school --rename-value fire=flame

# Refusals name rows by their keys.
taula link "$db" up --acyclic 2>/dev/null
refuses 'the edge from bolt to nova would close a cycle' sql "INSERT INTO up VALUES ('nova', 'bolt'), ('bolt', 'nova')"
refuses "rows nova and bolt both have mana '1'" sql 'CREATE UNIQUE INDEX one ON spells (mana)'
refuses "row nova already has note 'x'" sql "CREATE UNIQUE INDEX one ON spells (note); UPDATE spells SET note = 'x' WHERE id = 'nova';
    UPDATE spells SET note = 'x' WHERE id = 'bolt'"
edit spells.after --target spells
refuses "rows nova and bolt both have after 'nova'" sql "UPDATE spells SET after = 'nova'; CREATE UNIQUE INDEX one ON spells (after)"

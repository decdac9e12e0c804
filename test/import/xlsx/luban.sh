#!/usr/bin/env bash
# Luban's workbooks give their known answers. Skipped where they are absent.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

data=${TAULA_DATA:-$source_root/../shared/data}/luban
[ -d "$data" ] || exit 77
value() { taula sql "$1" "$2" --format csv | tail -n +2; }

has "$(taula import l.taula "$data" 2>&1)" 'imported 117 rows .* 8 tables'
for count in item=2 equipment=2 decorator=2 mixed=3 道具功能表=2 通用道具表=16 desc=49 code=41; do
    has "$(value l.taula "SELECT count(*) FROM \"${count%=*}\"")" "^${count#*=}\$"
done
has "$(value l.taula 'SELECT sum(id) FROM 通用道具表')" '^11231760026$'
has "$(value l.taula 'SELECT name, show_in_bag, expire, expire_2 FROM 通用道具表 WHERE id = 2')" '^金币,1,Duration,11$'
has "$(value l.taula "SELECT style_3 FROM \"desc\" WHERE code = 'EXAMPLE_MSGBOX'")" '^重启$'

# The sheets of item.xlsx are kinds of one thing.
taula import one.taula "$data/item.xlsx" --table items
has "$(value one.taula 'SELECT count(*), count(duration), sum(price) FROM items')" '^9,3,55$'

cp l.taula before.taula
taula export l.taula --output all.xlsx
taula import l.taula all.xlsx
taula diff --exit-code before.taula l.taula

#!/usr/bin/env bash
# Minecraft's lists of keys give their known answers. Skipped where the data is absent.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

data=${TAULA_DATA:-$source_root/../shared/data}/minecraft
[ -d "$data" ] || exit 77
value() { taula sql m.taula "$1" --format csv | tail -n +2 | tr -d '\r'; }

has "$(taula import m.taula "$data"/{blocks,items}.json --ref blocks.drops=items --type 'blocks.states[].type=enum' \
    --type blocks.states.num_values=u8 2>&1)" 'with 963 references .0 missing'
[ "$(value 'SELECT count(*), count(DISTINCT value), count(items.id) FROM blocks, json_each(drops)
    LEFT JOIN items ON items.id = value')" = 963,788,963 ] || fail 'the drops are wrong'
[ "$(value 'SELECT count(DISTINCT target) FROM "blocks.drops"')" = 788 ] || fail 'the edges are wrong'
taula check m.taula

taula import m.taula "$data/recipes.json" --ref 'recipes.value[].result.id=items' --ref recipes.value.ingredients=items
taula import plain.taula "$data"/{blocks,recipes}.json
for query in 'blocks, json_tree(drops)' 'blocks, json_tree(states)' 'recipes, json_tree(recipes.value)'; do
    query="SELECT ${query%%,*}.id, fullkey, j.type, atom FROM $query j ORDER BY 1, 2"
    value "$query" >typed
    taula sql plain.taula "$query" --format csv | tail -n +2 | tr -d '\r' | diff - typed
    [ "$(wc -l <typed)" -gt 2000 ] || fail "$query finds too little"
done

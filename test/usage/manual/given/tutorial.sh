# shellcheck shell=bash disable=SC2154
# The workbook that the tutorial's first half has the reader type, made from its tables.
awk -v folder="$scratch" '/^The sheet `.*`:$/ { split($0, words, "`"); sheet = folder "/" words[2] ".csv" }
    /^#/ { sheet = "" }
    sheet && /^\| / { gsub(/^\| | \|$/, ""); gsub(/ \| /, ","); print >sheet }' "$page"
taula import "$scratch/typed.taula" "$scratch/items.csv" "$scratch/recipes.csv" 2>/dev/null
taula export "$scratch/typed.taula" --output game.xlsx

# The file that the tutorial's second half makes in the page, made here through the API that the page uses.
# test/inspector/page/tutorial_test.mjs takes the same steps in a browser.
mkfifo "$scratch/address"
taula serve dungeon.taula --port 0 >"$scratch/address" 2>/dev/null &
server=$!
IFS=':/=' read -r _ _ _ _ port _ token <"$scratch/address"
curl -q -s --noproxy '*' --fail-with-body -H "Authorization: Bearer $token" "http://127.0.0.1:$port/api/v1/batch" -d '{"ops": [
  {"op": "create_table", "table": "items", "fields": [
    {"name": "name", "type": "text", "key": true}, {"name": "price", "type": "i32"}]},
  {"op": "create", "table": "items", "values": {"name": "bone", "price": 2}},
  {"op": "create", "table": "items", "values": {"name": "coin", "price": 1}},
  {"op": "create", "table": "items", "values": {"name": "fang", "price": 15}},
  {"op": "create_table", "table": "monsters", "fields": [
    {"name": "name", "type": "text", "key": true},
    {"name": "kind", "type": "enum", "names": ["beast", "undead"]},
    {"name": "hp", "type": "i32", "min": 1, "max": 999, "default": 10},
    {"name": "drops", "type": "struct", "list": true, "fields": [
      {"name": "item", "type": "ref", "target": "items"}, {"name": "chance", "type": "f32"}]}]},
  {"op": "create", "table": "monsters", "values": {"name": "wolf", "kind": "beast", "hp": 30},
   "texts": {"drops": "[{\"item\": \"fang\", \"chance\": 0.5}]"}},
  {"op": "create", "table": "monsters", "values": {"name": "skeleton", "kind": "undead", "hp": 12},
   "texts": {"drops": "[{\"item\": \"bone\", \"chance\": 1}, {\"item\": \"coin\", \"chance\": 0.25}]"}},
  {"op": "alter_field", "table": "monsters", "path": "hp", "field": {"name": "health"}}]}' >"$scratch/answer" || true
kill "$server"
wait "$server"
grep -q '"step"' "$scratch/answer" || fail "the tutorial's tables were not made: $(cat "$scratch/answer")"

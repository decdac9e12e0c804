#!/usr/bin/env bash
# The program's options for the shapes of JSON.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

echo '{"rat": {"hp": 5}, "bat": {}}' >mobs.json
printf 'id,n\na,\nb,1\n' >plain.csv
taula import game.json mobs.json plain.csv
has "$(taula export game.json mobs --format json)" '^"rat":\{"hp":5\},$' '^"bat":\{\}$'
has "$(taula export game.json mobs --format json --array)" '^\{"id":"bat","hp":null\}$'

taula export game.json mobs --output mobs.jsonl
diff mobs.jsonl <(printf '%s\n' '{"id":"rat","hp":5}' '{"id":"bat"}')
taula export game.json plain --output plain.ndjson
diff plain.ndjson <(printf '%s\n' '{"id":"a","n":null}' '{"id":"b","n":1}')

echo '{"hp": 1, "mp": 2}' >hero.json
taula import game.json hero.json --one-row
has "$(taula export game.json hero)" '^hero,1,2$'
has "$(taula import game.json <(echo '{"hp": 7}') --table stats --keyed 2>&1)" '1 row'
has "$(taula export game.json stats)" '^hp,7$'

#!/usr/bin/env bash
# Text keeps its values through the binary format, and through what other programs do to JSON.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

cat >edge.json <<'END'
{"taula": 1, "content": [{"table": "edge", "fields": [
  {"name": "__proto__", "type": "f64"}, {"name": "10", "type": "i64"}, {"name": "2", "type": "u64"},
  {"name": "f", "type": "f32"}, {"name": "toJSON", "type": "text"}], "rows": [
  {"$5f5f70726f746f5f5f": -0.0, "10": -9223372036854775808, "2": 18446744073709551615, "f": "-0", "toJSON": ["caf", 233],
   "$id": "00000000-0000-0000-0000-000000000001"},
  {"$5f5f70726f746f5f5f": 1e-20, "10": 9223372036854775807, "2": 9007199254740993, "f": "nan", "toJSON": "\u2028\ud83d\ude00",
   "$id": "00000000-0000-0000-0000-000000000002"},
  {"$5f5f70726f746f5f5f": "-nan:5", "10": -9007199254740991, "f": "-inf", "$id": "00000000-0000-0000-0000-000000000003"},
  {"$5f5f70726f746f5f5f": 12345678901234567e3, "f": 1e21, "$id": "00000000-0000-0000-0000-000000000004"}]}]}
END
taula convert edge.json edge.json
has "$(cat edge.json)" '"-0", "10": "-9223372036854775808", "2": "18446744073709551615"' '"9007199254740993", "f": "nan"'

# A file of version 1 is not rewritten just to raise that number.
old=$source_root/test/text/fixtures/1/world.json
cp "$old" .
taula convert world.json world.json
cmp "$old" world.json
sed 's/$/\r/' "$old" >world.json
taula convert world.json world.json
cmp "$old" world.json
taula merge "$old" world.json "$old"
cmp "$old" world.json
cp "$source_root/test/persist/fixtures/1/grid.taula" old.taula
taula convert old.taula old.taula
cmp "$source_root/test/persist/fixtures/1/grid.taula" old.taula
rm world.json
taula convert "$old" world.json
sed '1s/1/2/' "$old" | cmp - world.json

for name in edge world; do
    taula convert $name.json $name.taula
    [ "$(head -c 5 $name.taula)" = Taula ] || fail "$name.taula is not binary"
    taula convert $name.taula >canonical
    cmp canonical $name.json
    node - $name.json <<'END'
const fs = require("fs"), value = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const sorter = sign => (key, inner) => {
    if (!inner || typeof inner != "object" || Array.isArray(inner)) return inner;
    const sorted = {};
    for (const name of Object.keys(inner).sort((a, b) => a < b ? -sign : sign)) sorted[name] = inner[name];
    return sorted;
};
fs.writeFileSync("plain", JSON.stringify(value));
fs.writeFileSync("sorted", JSON.stringify(value, sorter(1), 4));
fs.writeFileSync("windows", "\ufeff" + JSON.stringify(value, sorter(-1), "\t").replace(/\n/g, "\r\n"));
END
    for form in plain sorted windows; do
        taula convert $form - | cmp - canonical
    done
done

echo '[{"id": 1}]' >data.json
refuses "'data.json', line 1, column 1: it is not a Taula database.*taula import" taula convert data.json edge.taula
taula diff --exit-code edge.taula edge.json
has "$(taula info world.taula)" '^parent +link .*, many_to_one, cascade, acyclic$' '^room:tile +layer .*, of i16$'

# A pipe can be read, in either format, but not saved to.
taula convert edge.taula | taula convert /dev/stdin piped.taula
taula diff --exit-code <(cat piped.taula) <(cat edge.json)
refuses "the pipe '/dev/fd/[0-9]+': .*line 2, column 1: it is truncated" taula info <(echo '{"taula": ')
refuses "the pipe '/dev/fd/[0-9]+': .*empty" taula info <(true)
refuses 'cannot replace .*: it is a pipe' taula sql <(cat edge.taula) 'DELETE FROM edge'
cp edge.json nameless
# shellcheck disable=SC2094
{ rm nameless && taula diff --exit-code /dev/stdin edge.json; } <nameless
mkfifo fifo
refuses "cannot replace 'fifo': it is a pipe" taula convert edge.taula fifo

# shellcheck shell=bash disable=SC2154
# A repository in which game.json has come from old.json, and the branch `topic` has given the bow another price.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

id() { echo "\"00000000-0000-0000-0000-00000000000$1\""; }

step() { echo "{\"name\": \"$1\", \"\$id\": $(id "$2")}"; }
steps="$(step rest 5), $(step wake 6), $(step fight 7)"

# database BOW_MEMBERS TILE [FIELD EDGE]
database() {
    cat >game.json <<END
{"taula": 1, "content": [
{"table": "items", "fields": [{"name": "name", "type": "text", "key": true}, {"name": "price", "type": "i32"},
  {"name": "ammo", "type": "ref"}, ${3:-null}], "rows": [{"name": "arrow", "\$id": $(id 1)}, {"name": "bolt", "\$id": $(id 2)},
  {"name": "bow", $1, "\$id": $(id 3)}, {"name": "club", "\$id": $(id 4)}]},
{"table": "steps", "ordered": true, "fields": [{"name": "name", "type": "text", "key": true}], "rows": [$steps]},
{"link": "likes", "edges": [${4:-null}]},
{"layer": "tile", "grid": "map", "width": 2, "height": 1, "depth": 1, "type": "u8", "size": 1,
  "chunks": [{"at": [0, 0, 0], "cells": [[0, $2]]}]}]}
END
    taula convert game.json game.json
}

git init -q -b main
git config user.name Tester
git config user.email tester@example.invalid
database "\"price\": 20, \"ammo\": $(id 1)" 2
cp game.json old.json
git add game.json
git commit -qm Base
git checkout -qb topic
database "\"price\": 22, \"ammo\": $(id 1)" 2
git commit -qam Theirs
git checkout -q main
steps="$(step wake 6), $(step fight 7), $(step rest 5)"
database "\"price\": 25, \"ammo\": $(id 2)" 7 '{"name": "mass", "type": "u8"}' "{\"from\": $(id 4), \"to\": $(id 3)}"
git commit -qam Ours

#!/usr/bin/env bash
# A scene that a program saved: its references and cells lead to stand-ins, which the commands list and keep.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

id=00000000-0000-0000-0000-00000000000
cat >scene.json <<END
{"taula": 1, "content": [
{"table": "missing", "fields": [{"name": "table", "type": "text"}, {"name": "key", "type": "text"}], "rows": [
  {"table": "meshes", "key": "oak", "\$id": "${id}1"},
  {"table": "tiles", "key": "grass", "\$id": "${id}2"},
  {"table": "tiles", "key": "sand", "\$id": "${id}3"}]},
{"table": "props", "fields": [{"name": "x", "type": "i16"}, {"name": "mesh", "type": "ref"}], "rows": [
  {"x": 1, "mesh": "${id}1", "\$id": "${id}4"}]},
{"layer": "ground", "grid": "room", "width": 4, "height": 4, "depth": 1, "type": "ref", "size": 16, "chunks": [
  {"at": [0, 0, 0], "cells": [[], [null, null, "${id}2"]]}]}]}
END

refuses '2 missing references, to 2 rows' taula check scene.json
has "$(taula check scene.json --allow-missing)" '^\[2,1,0\].room.ground.missing\[tiles,grass\]$' 'mesh.missing\[meshes,oak\]$'

cp scene.json before.json
refuses 'oak' taula sql scene.json "DELETE FROM missing WHERE key = 'oak'"
refuses 'grass' taula sql scene.json "DELETE FROM missing WHERE key = 'grass'"
cmp scene.json before.json
taula sql scene.json "DELETE FROM missing WHERE key = 'sand'"
has "$(taula sql scene.json 'SELECT group_concat(key) FROM (SELECT key FROM missing ORDER BY key)')" 'grass,oak'

#!/usr/bin/env bash
# The members of imported structs, through merges and `taula field`.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../../usage/common.sh"

# reads DB COLUMN VALUES: those of the table t, without their quotes.
reads() {
    has "$(taula sql "$1" "SELECT replace(group_concat($2, ' '), '\"', '') = '$3', group_concat($2) FROM t" --format csv)" '^1,'
}

# import DB A B [OPTION]...: the table t gets two rows, with these values of v.
import() {
    echo "[{\"id\": \"a\", \"v\": $2}, {\"id\": \"b\", \"v\": $3}]" >t.json
    taula import "$1" t.json "${@:4}" 2>&1
}

# Both sides add a member and a null, in different orders.
import base.json '{"n": 1}' '{"n": 2}' --type t.v=struct
cp base.json ours.json
cp base.json theirs.json
import ours.json '{"n": null}' '{"n": 2}'
import ours.json '{"n": null, "p": 1}' '{"n": 2}'
import theirs.json '{"n": 1}' '{"n": null, "p": 2}'
taula merge base.json ours.json theirs.json
reads ours.json v '{n:null,p:1} {n:null,p:2}'

# Nulls that the sides give to one row agree with the merged file, in whatever order it has them.
import two.json '{"m": 1, "n": 1}' '{}' --type t.v=struct
cp two.json ours.json
cp two.json theirs.json
import ours.json '{"m": 1, "n": null}' '{}'
import theirs.json '{"m": null, "n": 1}' '{}'
taula merge two.json ours.json theirs.json
import ours.json '{"n": null, "m": null}' '{}'
reads ours.json v '{m:null,n:null} {}'

# A struct goes on leaving out its null members when something can no longer be null.
for edit in 't.v.c --type i32 --default 2' 't.v.c --no-nullable' 't.v --no-nullable'; do
    rm -f edited.json
    import edited.json '{"n": 1, "m": 1}' '{"m": 2}' --type t.v=struct
    [[ $edit == *--type* ]] || taula field edited.json t.v.c --type i32 --nullable --default 2
    read -ra words <<<"$edit"
    taula field edited.json "${words[@]}"
    taula sql edited.json "UPDATE t SET v = json_remove(json_set(v, '\$.c', 7), '\$.m') WHERE id = 'a'"
    reads edited.json v '{n:1,c:7} {m:2,c:2}'
    taula sql edited.json "UPDATE t SET v = '{\"m\": 3}'"
    reads edited.json v '{m:3,c:2} {m:3,c:2}'
done

# Any other struct shows its nulls, and keeps the members that an object lacks.
taula field base.json t.own.name --type text
taula field base.json t.own.hp --type i32 --default 5
taula sql base.json "UPDATE t SET own = '{\"hp\": 9}'; UPDATE t SET own = '{\"name\": \"x\"}' WHERE id = 'a'"
reads base.json own '{name:x,hp:9} {name:null,hp:9}'

# Texts in lists and structs become enums with the names that they have.
import names.json '[{"s": "no", "e": "B", "l": ["Y", "X"]}, {"e": "A"}]' '[{"l": ["Z"]}]' --type t.v=struct
taula field names.json t.v.e --type enum
taula field names.json 't.v[].l' --type enum
reads names.json v '[{s:no,e:B,l:[Y,X]},{e:A}] [{l:[Z]}]'
has "$(taula header names.json | tr -d ' \n')" 'v_e_A=0,names_t_v_e_B=1,?\}' 'v_l_X=0,names_t_v_l_Y=1,names_t_v_l_Z=2,?\}'

# The command that a refusal names lets the import go on.
import keys.json '"a"' '"a"'
taula sql keys.json "UPDATE t SET v = 'b' WHERE id = 'b'"
refuses "run 'taula field DB t.v --type ref --target t'" taula import keys.json t.json --ref t.v=t
taula field keys.json t.v --type ref --target t
taula import keys.json t.json --ref t.v=t
reads keys.json v 'a b'

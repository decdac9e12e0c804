#!/usr/bin/env bash
# taula sql: formats, saving and errors.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh"

printf 'id,name\n1,weapon\n2,tool\n' >kinds.csv
printf 'id,name,price,kind,hash\n1,sword,120.5,1,18446744073709551615\n2,"rope, ""long""",5,2,7\n3,lamp,,,8\n' >items.csv
taula import game.taula kinds.csv items.csv --ref items.kind=kinds 2>/dev/null

# prints ARGUMENT... <<EXPECTED
prints() {
    diff - <(taula sql game.taula "$@" 2>&1 </dev/null) || fail "wrong output of: $*"
}

prints 'SELECT * FROM items' --format csv <<'END'
id,name,price,kind,hash
1,sword,120.5,1,18446744073709551615
2,"rope, ""long""",5.0,2,7
3,lamp,,,8
END
prints 'SELECT id, name FROM items WHERE 0' --format csv <<<'id,name'
prints "SELECT '' a, NULL b, 0.1 + 0.2 c, x'00ff' d, '=1' e, 1e300 f" --format csv --raw <<'END'
a,b,c,d,e,f
"",,0.30000000000000004,00ff,=1,1e300
END
prints "SELECT '=A1' '@a', '-1.5e3' b, '-1+1' c, '''''+x' d, '''x' e, -2 f, '+' g, '=a,b' h" --format csv <<'END'
'@a,b,c,d,e,f,g,h
'=A1,-1.5e3,'-1+1,'''+x,'x,-2,'+,"'=a,b"
END
prints 'SELECT i.name, k.name, price, hash FROM items i LEFT JOIN kinds k ON k.id = kind' --format json <<'END'
[{"name":"sword","name_2":"weapon","price":120.5,"hash":18446744073709551615},
{"name":"rope, \"long\"","name_2":"tool","price":5.0,"hash":7},
{"name":"lamp","name_2":null,"price":null,"hash":8}]
END
prints "SELECT 1 WHERE 0; SELECT 9007199254740993 a, -1e999 b, 'x' || char(10) c" --format json <<'END'
[]
[{"a":9007199254740993,"b":-9e999,"c":"x\n"}]
END
prints "SELECT column1 AS text, column2 AS count, 'x' AS z FROM (VALUES ('剣と盾', 5), ('a' || char(10) || 'b' || char(27), 100), (NULL, NULL))" <<'END'
text    count  z
------  -----  -
剣と盾      5  x
a         100  x
b\x1b
               x
END
[ "$(taula sql game.taula "SELECT replace(hex(zeroblob(30)), '00', 'word ') AS a" | wc -L)" -le 80 ] || fail "long text is not wrapped"

# What fails or changes nothing leaves the very same file.
ln game.taula original
refuses "^taula: line 2, column 13: no such column: nmae$" taula sql game.taula $'DELETE FROM items;\nSELECT \'é\', nmae FROM items'
refuses "line 3, column 3: .*'cheap' is not a number" taula sql game.taula $'BEGIN; DELETE FROM items WHERE id = 1; COMMIT;\n-- then\n  UPDATE items SET price = \'cheap\''
refuses 'line 1, column 14: incomplete input' taula sql game.taula 'SELECT * FROM'
refuses 'not committed' taula sql game.taula 'BEGIN; DELETE FROM items'
refuses 'use CREATE TEMP VIEW' taula sql game.taula 'CREATE VIEW cheap AS SELECT 1'
refuses "leave out 'temp.'" taula sql game.taula 'DROP TABLE temp.items'
refuses 'cannot rename' taula sql game.taula 'ALTER TABLE temp.items RENAME TO wares'
refuses 'parameter has no value' taula sql game.taula 'UPDATE items SET price = :price'
refuses 'takes table, csv or json' taula sql game.taula 'SELECT 1' --format xml
refuses 'absent.taula' taula sql absent.taula 'SELECT 1'
printf 'SELECT 1;\0' | refuses 'byte 10 .* NUL' taula sql game.taula
[ ! -w /dev/full ] || refuses 'cannot write the output' sh -c "taula sql game.taula 'DELETE FROM items; SELECT 1' >/dev/full"
prints 'UPDATE items SET price = price; BEGIN; DELETE FROM items; ROLLBACK; CREATE TEMP TABLE t(x); INSERT INTO t VALUES (4);
    CREATE TEMP VIEW v AS SELECT x FROM t, kinds; SELECT * FROM v; DROP TABLE t; ANALYZE' --format csv <<<$'x\n4\n4'
prints "PRAGMA temp_store = MEMORY; SELECT count(*) a, x'' b FROM items" --format csv <<<$'a,b\n3,""'
prints "ATTACH 'side.db' AS side; PRAGMA side.auto_vacuum = INCREMENTAL; CREATE TABLE side.t AS SELECT zeroblob(20000) x;
    DELETE FROM t; PRAGMA side.incremental_vacuum; PRAGMA side.freelist_count" --format csv <<<$'freelist_count\n0'
prints "ATTACH 'side.db' AS a; ATTACH 'side.db' AS b; ALTER TABLE a.t ADD y; SELECT * FROM b.t" --format csv <<<'x,y'
[ game.taula -ef original ] || fail "the file was saved"

printf '\xef\xbb\xbfUPDATE items SET price = 1 WHERE id = 3;\r\nINSERT INTO kinds VALUES (3, %s) -- done' "'food'" | taula sql game.taula
prints 'SELECT sum(price) AS a, (SELECT count(*) FROM kinds) AS b FROM items' --format csv <<<$'a,b\n126.5,3'

# What JSON cannot hold is refused. CSV has the bytes as they are.
refuses "row 2, column 1 \('t'\) is not UTF-8" taula sql game.taula --format json \
    "SELECT 'a' t UNION ALL SELECT CAST(x'e9' AS TEXT)"
[ "$(taula sql game.taula --format csv "SELECT CAST(x'e9' AS TEXT) t")" = $'t\n\xe9' ] || fail "CSV changed a byte"

# A delete leaves imported references as they were, and a later import finds the rows that SQL added.
taula import shop.json kinds.csv items.csv --ref items.kind=kinds 2>/dev/null
taula sql shop.json "INSERT INTO kinds VALUES (3, 'light'); UPDATE items SET kind = 3 WHERE id = 3"
printf 'id,name\n3,lamp\n' >more.csv
taula import shop.json more.csv --table kinds 2>/dev/null
[ "$(taula sql shop.json --format csv "SELECT group_concat(name, '+') k FROM kinds")" = $'k\nweapon+tool+lamp' ] ||
    fail "the import did not find the row"
taula sql shop.json 'DELETE FROM kinds'
[ "$(taula sql shop.json --format csv 'SELECT sum(kind) s FROM items')" = $'s\n6' ] || fail "references were lost"
refuses '3 missing references' taula check shop.json
taula import shop.json kinds.csv more.csv --table kinds --overwrite 2>/dev/null
taula check shop.json 2>/dev/null

# An export that refuses one table writes none.
taula sql shop.json "UPDATE kinds SET name = CAST(x'e9' AS TEXT) WHERE id = 2"
refuses "table 'kinds', row kinds\[2\], field 'name'.*SQLite" taula export shop.json --output refused/
[ ! -e refused ] || fail "a refused export wrote something"

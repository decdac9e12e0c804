#!/usr/bin/env bash
# Taula reads what LibreOffice writes, and LibreOffice what Taula writes. Skipped where it is absent.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=test/usage/common.sh
. "$here/../../usage/common.sh"

# LibreOffice may be installed without Calc.
office=$(command -v soffice) && [ -e "$(dirname "$(realpath "$office")")/libsclo.so" ] || exit 77

# convert FORMAT FILE...: into the folder `saved`.
convert() {
    env -u LD_PRELOAD LC_ALL=C.UTF-8 soffice "-env:UserInstallation=file://$scratch/profile" --headless \
        --convert-to "$1" --outdir saved "${@:2}" >converted 2>&1 || fail "$(cat converted)"
}

cp "$here/designed.fods" from_1900.fods
sed s/1899-12-30/1904-01-01/ from_1900.fods >from_1904.fods

cat >things.json <<'EOF'
[{"id": "007", "text": "=1+1", "whole": 12345678901234567, "real": 0.30000000000000004, "on": true, "kind": "b, c"},
 {"id": "1e3", "text": " a_x0041_ <&>\n\u0001é😀", "whole": 999999999999999, "real": 0.07, "on": false, "kind": "a"},
 {"id": "TRUE", "text": "2024-02-29", "whole": -1, "real": 1e20, "on": null, "kind": "a"}]
EOF
taula import game.taula things.json --type things.kind=enum
taula export game.taula --output game.xlsx
convert xlsx from_1900.fods from_1904.fods game.xlsx

for book in saved/from_1900.xlsx saved/from_1904.xlsx; do
    rm -f new.taula
    has "$(taula import new.taula $book 2>&1)" "the sheet 'draft', which is hidden"
    diff <(taula export new.taula items) - <<'EOF'
id,kind,chance,added,lasts,price,rare
007,small arms,0.07,2024-02-29,36:30:00,700,true
12345678901234567,small arms,0.5,1789-07-14T06:00:00,00:01:00,0,false
EOF
    refuses 'draft.: cell A2 has the error #DIV/0!' taula import new.taula $book --sheet draft
done

# A workbook that LibreOffice has opened and saved still has every value.
cp game.taula before.taula
taula import game.taula saved/game.xlsx
taula diff --exit-code before.taula game.taula
taula import fresh.taula saved/game.xlsx
diff <(taula export fresh.taula things) <(taula export before.taula things)

# It sees texts as texts, and the drop-down.
convert fods game.xlsx
seen=$(cat saved/game.fods)
has "$seen" '<text:p>007</text:p>' '<text:p>=1\+1</text:p>' 'office:value="999999999999999"' \
    'cell-content-is-in-list.*taula.*E.9:.*E.10' 'table:display="false"'
! grep -E 'office:value="(7|1000|12345678901234567)"|table:formula="of:=1' <<<"$seen" || fail "a text is not a text"

# Other formats are named.
for format in 'ods:OpenDocument file' 'xls:old format .xls'; do
    convert "${format%:*}" game.xlsx
    refuses "${format#*:}; save it as .xlsx" taula import new.taula "saved/game.${format%:*}"
done

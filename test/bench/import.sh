#!/usr/bin/env bash
# Times `taula import` beside the sqlite3 shell, on a folder of CSV files and on one with ten times its rows.
# The shell gets typed tables with integer primary keys, one transaction, and an index on each reference.
# Then it times the commands for git on the first. Before all that, or alone, it times workbooks beside CSV.
# usage: test/bench/import.sh FOLDER REFS.csv [ROUNDS]
#        test/bench/import.sh --workbooks [ROUNDS]
set -euo pipefail
# shellcheck source=test/setup.sh
. "$(dirname "$0")/../setup.sh"

if [ "${1:-}" = --workbooks ]; then
    folder='' rounds=${2:-7}
else
    (($# >= 2)) || { sed -n '2,6s/^# //p' "$0" && exit 2; }
    folder=$(realpath "$1") refs=$(realpath "$2") rounds=${3:-7}
fi
need_core
need_text
need library:sqlite3=libsqlite3-dev program:sqlite3=sqlite3 program:/usr/bin/time=time \
    library:libedit=libedit-dev office:libsclo.so=libreoffice-calc-nogui
GOALS=lib/cli/taula build_bench
taula=$root/.build/bench/lib/cli/taula
scratch=$(mktemp -d -p "$root/.build")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# sample NAME COMMAND...: appends seconds and peak kilobytes to NAME.
sample() {
    rm -f out.*
    local start=$EPOCHREALTIME
    /usr/bin/time -f %M -o peak "${@:2}" 2>"$1.log" || { cat "$1.log" >&2 && exit 1; }
    echo "$start $EPOCHREALTIME $(cat peak)" | awk '{ print $2 - $1, $3 }' >>"$1"
}
median() { cut -d' ' -f"$2" "$1" | sort -g | sed -n "$(((rounds + 1) / 2))p"; }

export LC_ALL=C

# sheet KIND ROWS: eight columns, of items with texts, or of small integers, which are the least work as CSV.
sheet() {
    awk -v kind="$1" -v rows="$2" 'BEGIN {
        split("weapon armour potion scroll gem tool", kinds)
        print "id,name,kind,level,price,weight,stack,description"
        for (i = 1; i <= rows; i++) {
            if (kind == "Items")
                printf "%d,Item %d,%s,%d,%d,%g,%d,Found in the ruins of zone %d\n", i, i * 7919 % 1000003,
                    kinds[i % 6 + 1], i * 31 % 60, i * 104729 % 100000, i * 613 % 5000 / 100, i % 9, i % 500
            else
                printf "%d,%d,%d,%d,%d,%d,%d,%d\n", i, i % 7, i % 6, i * 31 % 60, i * 104729 % 100000, i % 100, i % 9, i % 500
        }
    }'
}

# The workbooks are saved by LibreOffice, with shared strings as Excel has them.
printf '\n### Workbooks\n\n| Sheet | Rows | CSV | Workbook | Workbook over CSV | Peak memory |\n|---|--:|--:|--:|--:|--:|\n'
for kind in Items Integers; do
    for rows in 100000 1000000; do
        sheet $kind $rows >sheet.csv
        quietly soffice "-env:UserInstallation=file://$scratch/profile" --headless --convert-to xlsx sheet.csv
        rm -f csv xlsx
        for ((round = 0; round < rounds; round++)); do
            sample csv "$taula" import out.taula sheet.csv
            sample xlsx "$taula" import out.taula sheet.xlsx
        done
        "$taula" export out.taula sheet | cmp - sheet.csv
        awk -v t="$(median xlsx 1)" -v m="$(median xlsx 2)" -v csv="$(median csv 1)" -v what="$kind | $rows" \
            'BEGIN { printf "| %s | %.2f s | %.2f s | %.2fx | %.0f MB |\n", what, csv, t, t / csv, m / 1000 }'
    done
done
[ -n "$folder" ] || exit 0

# Taula's own export tells the shell the types. Each further copy of a row has its id and references shifted.
"$taula" import model.taula "$folder" --refs "$refs" 2>/dev/null
"$taula" export model.taula --output model.sqlite
ask() { sqlite3 model.sqlite ".import --csv --schema temp '$refs' refs" "$1"; }
columns="sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' AND c.name != '_id'"
ask "SELECT format('CREATE TABLE \"%w\" (%s);', t.name,
         group_concat(format('\"%w\" %s', c.name, iif(c.name = 'id', c.type || ' PRIMARY KEY', c.type))))
     FROM $columns GROUP BY t.name" >tables.sql
ask "SELECT format('CREATE INDEX \"%w.%w\" ON \"%w\" (\"%w\");', \"table\", \"column\", \"table\", \"column\") FROM refs" >indexes.sql
mkdir larger
ask "SELECT format('.once \"larger/%s.csv\"' || char(10) || 'SELECT %s FROM generate_series(0, 9) AS _copy CROSS JOIN \"%w\" AS t;', t.name,
         group_concat(format('t.\"%w\" %s AS \"%w\"', c.name,
             iif(c.name = 'id' OR (t.name, c.name) IN (SELECT \"table\", \"column\" FROM refs), '+ 10000000 * _copy.value', ''),
             c.name)), t.name)
     FROM $columns GROUP BY t.name" | sqlite3 -csv -header model.sqlite
for file in larger/*.csv; do
    [ -s "$file" ] || cp "$folder/${file#larger/}" "$file"
done

printf '\n### Import\n\n| Rows | References | Taula | Peak memory | sqlite3 over Taula |\n|--:|--:|--:|--:|--:|\n'
for data in "$folder" larger; do
    {
        echo 'BEGIN;' && cat tables.sql
        for file in "$data"/*.csv; do echo ".import --csv --skip 1 '$file' $(basename "$file" .csv)"; done
        cat indexes.sql && echo 'COMMIT;'
    } >script.sql
    rm -f ours theirs
    for ((round = 0; round < rounds; round++)); do
        sample ours "$taula" import out.taula "$data" --refs "$refs"
        sample theirs sqlite3 -bail out.sqlite '.read script.sql'
    done
    read -r rows references < <(sed -n 's/.*imported \([0-9]*\) .* with \([0-9]*\) references (0 missing).*/\1 \2/p' ours.log)
    awk -v t="$(median ours 1)" -v m="$(median ours 2)" -v peer="$(median theirs 1)" -v what="$rows | $references" \
        'BEGIN { printf "| %s | %.2f s | %.0f MB | %.2fx |\n", what, t, m / 1000, peer / t }'
done

# command_row LABEL ARGUMENT...
command_row() {
    rm -f ours
    for ((round = 0; round < rounds; round++)); do sample ours "$taula" "${@:2}"; done
    printf '| %s | %.2f |\n' "$1" "$(median ours 1)"
}

"$taula" convert model.taula model.json
printf '\n### Other commands\n\n| Command | Seconds |\n|---|--:|\n'
command_row "convert $(du -m model.taula | cut -f1) MB to text" convert model.taula out.json
command_row "convert $(du -m model.json | cut -f1) MB of text back" convert model.json out.taula
command_row "diff the two" diff model.taula model.json
command_row "merge three equal files, to text" merge model.taula model.taula model.taula --output out.json

# shellcheck shell=bash disable=SC2154
# A designer's workbook.
printf '%s\n' id,price sword,120 >"$scratch/items.csv"
printf '%s\n' monster,item orc,sword >"$scratch/drops.csv"
taula import "$scratch/typed.taula" "$scratch/items.csv" "$scratch/drops.csv" 2>/dev/null
taula export "$scratch/typed.taula" --output design.xlsx

#!/usr/bin/env bash
# Prints the public interface of the copy that is installed under ROOT, one fact a line. A line that starts with a
# soname is about binaries, and holds only for that soname.
# usage: describe.sh ROOT, which also holds a copy of meson_options.txt
set -euo pipefail
export LC_ALL=C
here=$(dirname "$0")
headers=$(find "$1" -type d -path '*/include/taula')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

soname() { readelf -d "$1" | sed -n 's/.*(SONAME).*\[\(.*\)\]/\1/p'; }
compile() { clang -std=c11 -I"$headers/.." "$@" "$scratch/all.c"; }
core=$(soname "$(find "$1" -name libtaula.so)")

symbols() {
    local library name
    find "$1" -type f \( -name '*.so' -o -name '*.so.*' \) | while read -r library; do
        name=$(basename "$library")
        # Inline code calls the private ones, so built programs need them and source code does not.
        # The linker exports its own symbols, such as _end, if a library that it links does.
        nm -D --defined-only "$library" | grep -v ' _' | awk -v name="${name%%.so*}" -v soname="$(soname "$library")" \
            '{ print ($3 ~ /^tl_private_/ ? soname : name), "exports", $3 }'
    done
}

macros() {
    compile -E -dD | awk '
        /^# [0-9]+ "/ { header = /\/taula\/[a-z_]+\.h"/ ? $0 : ""; gsub(/.*\/|".*/, "", header) }
        !header || header == "linkage.h" || $1 != "#define" || $2 ~ /^(TL_PRIVATE_|TAULA_.*_H$)/ { next }
        # What a macro with arguments expands to is free to change, as is the version.
        $2 ~ /\(/ || $2 == "TL_VERSION" { print header, "macro", $2; next }
        { $1 = ""; print header, "macro" $0 }'
}

# A limit may rise, so it is given as a number; but one that sizes an array stays a macro, which may not change.
with_limits() {
    local header kind name value
    while read -r header kind name value; do
        if [[ $name == TL_MAX_* ]] && ! grep -qE "\[[^]]*\b$name\b" "$headers"/*.h; then
            kind=limit value=$((${value//(size_t)/}))
        fi
        echo "$header $kind $name${value:+ $value}"
    done
}

# All of a macro's names are on one line, since a further one could be a name that a program has already.
generated() {
    local call
    for call in 'TL_TABLE(NAME, int)' 'TL_GRID(NAME, (LAYER, int))'; do
        echo "${call%%(*} declares$(cat "$scratch/all.c" - <<<"$call" | clang -E -I"$headers/.." -x c - |
            grep -ow 'NAME\w*' | grep -v _private_ | sort -u | sed 's/^/ /' | tr -d '\n')"
    done
}

includes() {
    (cd "$headers" && grep '^#include .*\.h[">]' -- *.h) | sed -E 's/:#include .([^">]*).*/ includes \1/'
}

# A new member that fits in padding leaves the size alone, but programs that are built already do not set it.
# Of a private_state, only the members that a header names have their places built into programs.
layouts() {
    compile -fsyntax-only -Xclang -fdump-record-layouts-complete |
        awk -v soname="$core" -v inlined="$(grep -oh 'private_state\.\w*' "$headers"/*.h | tr '\n' ' ')" '
            function place(path,    type) {
                type = $0
                gsub(/^[^|]*\| +| [^ ]+$/, "", type)
                if (name ~ /^tl_[a-z_]+$/) print soname, "offset", name "." path, $1 ":", type
            }
            /^ +0 \| (struct|union) / { name = $4; members = 0 }
            /\|   [a-z_A-Z]/ { members++; outer = $NF; if (name ~ /^tl_private_/) place(outer) }
            /\|     [a-z_A-Z]/ && outer == "private_state" && index(inlined, outer "." $NF " ") { place(outer "." $NF) }
            /sizeof=/ && name ~ /^tl_[a-z_]+$/ {
                print soname, "layout", name ":", substr($2, 9) + 0, "bytes,", members, "members"
            }
            /sizeof=/ && name ~ /^tl_(id|list|name|texts|edge|cell|box)$/ {
                print name, "never grows:", members, "members"
            }
            /sizeof=/ { name = "" }'
}

commands() {
    local program command
    program=$(find "$1" -type f -path '*/bin/taula')
    local -x LD_LIBRARY_PATH
    LD_LIBRARY_PATH=$(dirname "$(find "$1" -name libtaula.so)")
    "$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][^ ]*\).*/\1/p' | while read -r command; do
        echo "taula command $command"
        "$program" "$command" --help | sed -En "/^Options:/,/^Examples:/ {
            s/^  (--[^ ]+) [^ ].*/taula flag $command \1 VALUE/p
            s/^  (--[^ ]+).*/taula flag $command \1/p
        }"
    done
}

packages() {
    sed -n "s/^option('\([^']*\)', type: '\([a-z]*\)'.*/meson option \1: \2/p" "$1/meson_options.txt"
    find "$1" -name '*.pc' -printf 'pkg-config file %f\n'
    find "$1" -name taula-config.cmake -exec sed -n 's/^ *_taula_import(\([a-z]*\) .*/cmake target taula::\1/p' {} +
}

find "$headers" -name '*.h' -printf '#include <taula/%f>\n' | sort >"$scratch/all.c"
{
    compile -fsyntax-only -fno-color-diagnostics -Xclang -ast-dump | awk -v soname="$core" -f "$here/declarations.awk"
    macros | with_limits
    generated
    includes
    symbols "$1"
    layouts
    commands "$1"
    packages "$1"
} | sort -u -V

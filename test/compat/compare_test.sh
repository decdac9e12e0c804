#!/usr/bin/env bash
# The interface check refuses each kind of break in a small library, and lets it grow.
# usage: compare_test.sh SOURCE_ROOT
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/../usage/common.sh" "$(realpath "$1")" '' clang

cat >header <<'END'
#pragma once
#include <stddef.h>
#include "linkage.h"
#define TL_MAX_TOYS ((size_t)1 << 3)
#define TL_MAX_KEYS 2
#define TL_TOY(name, size) {name, size}
#define TL_TABLE(name, Type) Type name##_get(void);
typedef enum tl_colour { TL_RED = 1, TL_GREEN, TL_BLUE } tl_colour;
typedef struct tl_toy {
    int width;
    int height;
    union { int whole; float real; } weight;
    struct { int secret, wound; } private_state;
} tl_toy;
typedef struct tl_cell { int x, y; } tl_cell;
typedef struct tl_private_spring { int coils, turned; char keys[TL_MAX_KEYS]; } tl_private_spring;
enum { TL_PRIVATE_SLOW, TL_PRIVATE_FAST };
TL_API int tl_toy_wind(tl_toy *toy, int turns);
TL_API void tl_toy_stop(void);
TL_API void tl_private_tick(short pace);
TL_INLINE int tl_private_wound(tl_toy *toy) { return toy->private_state.wound; }
END
echo 'void tl_toy_wind(void) {} void tl_toy_stop(void) {} void tl_private_tick(void) {}' >library
cat >program <<'END'
#!/bin/sh
[ "$1" = --help ] && printf 'Commands:\n  play  Plays\n  rest  Rests\n\n' && exit
printf 'Options:\n  --loud   Is loud\n  --for TIME   How long\nExamples:\n'
END
mkdir -p root/include/taula root/bin
cp "$source_root/include/taula/linkage.h" root/include/taula
echo '#include "toy.h"' >root/include/taula/taula.h
: >record

# after ACTION HEADER_EDIT [EDIT_OF_THE_REST] [SONAME]
after() {
    sed "$2" header >root/include/taula/toy.h
    sed "${3:-}" library | clang -x c - -shared -nostdlib -Wl,-soname,"${4:-libtaula.so.0}" -o root/libtaula.so
    sed "${3:-}" program >root/bin/taula && chmod +x root/bin/taula
    sed "${3:-}" <<<"option('paint', type: 'feature')" >root/meson_options.txt
    sed "${3:-}" <<<'_taula_import(paint SHARED)' >root/taula-config.cmake
    rm -f root/*.pc && touch "root/$(sed "${3:-}" <<<paint.pc)"
    "$source_root/test/compat/compare.sh" "$1" root record
}

# breaks ENTRIES HEADER_EDIT [EDIT_OF_THE_REST] [SONAME]: the check names those entries, one a line, as lost.
breaks() {
    local output entries
    output=$(after check "${@:2}" 2>&1) && fail "passed: ${*:2}"
    mapfile -t entries <<<"$1"
    has "$(sed -n '/^Removed or changed/,/^$/p' <<<"$output")" "${entries[@]}"
}

after record '' >/dev/null
after check 's/turns/times/; s/secret/hidden/; s/tl_private_wound/tl_private_taut/'

# Breaks that have nothing to do with each other share a run, to save time.
breaks 'exports tl_toy_stop
function tl_toy_wind
member tl_toy 4 weight.real
value TL_BLUE 3
macro TL_TOY' 's/int turns/long turns/; s/float real/int real/; s/TL_GREEN,/& TL_TEAL,/; s/(name, size)/(name)/' \
    's/void tl_toy_stop/static &/'
breaks 'limit TL_MAX_TOYS 8
macro TL_MAX_KEYS 2
toy.h includes linkage.h
TL_TABLE declares NAME_get$
so.0 offset tl_toy.private_state.wound 16
so.0 offset tl_private_spring.coils 0
so.0 function tl_private_tick
so.0 value TL_PRIVATE_FAST 1
taula command rest
taula flag play --loud$
taula flag play --for VALUE
meson option paint
cmake target taula::paint
pkg-config file paint' 's/<< 3/<< 2/; s/KEYS 2/KEYS 3/; /linkage.h/d; s/TL_API//; s/TL_INLINE/static inline/
    s/_get(void)/&, name##_put(void)/; s/secret, wound/wound, secret/; s/coils, turned/turned, coils/
    s/short pace/long pace/; s/TL_PRIVATE_SLOW,/& TL_PRIVATE_STILL,/' 's/  rest/  nap/; s/--loud/& HOW/; s/ TIME//; s/paint/dye/'
# A new soname excuses none of these.
breaks 'function tl_toy_stop
member tl_toy 1 width
value TL_RED 1
tl_cell never grows' '/tl_toy_stop/d; /int width/d; s/int height;/& int width;/; s/TL_RED = 1/TL_RED = 2/
    s/int x, y/&, z/' '' libtaula.so.1
refuses '^Removed or changed' after record '/tl_toy_stop/d'

grown='s/ weight;/& int depth;/; s/<< 3/<< 4/'
breaks 'layout tl_toy: 20 bytes, 4 members
exports tl_private_tick' "$grown" 's/tick/tock/'
refuses 'test/compat/run record' after check 's/TL_BLUE/&, TL_PINK/'
after record "$grown" 's/tick/tock/' libtaula.so.1 >/dev/null
after check "$grown" 's/tick/tock/' libtaula.so.1

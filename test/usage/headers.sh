#!/usr/bin/env bash
# Each header stands alone in C11 and C++17, and a wrong row type does not compile.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/common.sh"

check() { "${cc[@]}" -fsyntax-only -I"$source_root/include" "$@"; }

for header in "$source_root"/include/taula/*.h; do
    printf '#include <taula/%s>\nint used;\n' "$(basename "$header")" >alone.c
    check -std=c11 -Wall -Wextra -Wpedantic -Werror alone.c
    check -x c++ -std=c++17 -Wall -Wextra -Wpedantic -Werror alone.c
done

# No -Werror here: the header itself must make these errors.
statement() {
    cat >typed.c <<END
#include <taula/taula.h>
typedef struct { int a; } Item;
typedef struct { int a; } Other;
TL_TABLE(items, Item)
TL_TABLE(others, Other)
void f(items t, others o, tl_id id, Item item, Other other) { $1; }
END
    check "${@:2}" typed.c
}
statement 'items_set(t, id, &item); TL_EACH_MUT(items, t, it) it.row->a = 1'
refuses 'error.*incompatible' statement 'items_set(t, id, &other)'
refuses 'error.*incompatible' statement 'items_take(t, id, &other)'
refuses 'error.*incompatible' statement 'const Other *row = items_get(t, id)'
refuses 'error.*incompatible' statement 'items_get(o, id)'
refuses 'error.*incompatible' statement 'TL_EACH(items, o, it) {}'
refuses 'error.*(read-only|const)' statement 'TL_EACH(items, t, it) it.row->a = 1'
refuses 'error.*integer' statement 'items_set(t, id, 5)'
statement 'const char *text = ""; char *unrelated = text' 2>/dev/null
# Newer compilers refuse these by themselves, unless told only to warn.
warn=(-Wno-error={incompatible-pointer-types,int-conversion})
refuses 'error.*incompatible' statement 'items_set(t, id, &other)' "${warn[@]}"
statement 'items_set(t, id, &other); items_set(t, id, 5)' "${warn[@]}" -DTL_LENIENT_POINTERS 2>/dev/null ||
    fail "TL_LENIENT_POINTERS does not leave them as warnings"

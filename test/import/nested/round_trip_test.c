// Whatever is beside a reference in a file comes back in an export.
#include <stdio.h>

#include "import/nested/describe.h"

TestSuite(round_trip, .init = project_start, .fini = project_finish);

static char file[1 << 16];
static size_t length;
static uint64_t state;

static void add(const char *text) {
    cr_assert_lt(length + strlen(text), sizeof file);
    memcpy(file + length, text, strlen(text) + 1);
    length += strlen(text);
}

static uint64_t scramble(uint64_t number) {
    return tl_id_from_data(tl_id_nil(), &number, sizeof number).hi;
}

static size_t pick(size_t count) {
    return random_below(&state, count);
}

// NOLINTBEGIN(misc-no-recursion): a few levels deep

static void add_value(uint64_t path, int depth);

// Every object has the first few of the same members, so that an export has their order.
static void add_members(uint64_t path, int depth, const char *comma) {
    static const char *const names[] = {"'a':", "'b.c':", "'d\\\\':", "'é':"};
    const size_t count = pick(5);
    for (size_t i = 0; i < count; i++) {
        add(comma);
        add(names[i]);
        add_value(scramble(path + i), depth + 1);
        comma = ",";
    }
}

// The values at one path are mostly of one kind.
static void add_value(uint64_t path, int depth) {
    static const char *const scalars[][4] = {{"0", "-7", "9007199254740993", "18446744073709551615"},
                                             {"0.5", "2", "-1e21", "1.5e-7"},
                                             {"''", "'7'", "'null'", "'[\\n'"},
                                             {"true", "false", "true", "false"}};
    const size_t kinds = depth < 3 ? 6 : 4;
    const size_t kind = pick(20) ? (size_t)(path % kinds) : pick(kinds);
    if (!pick(10)) {
        add("null");
    } else if (kind < 4) {
        add(scalars[kind][pick(4)]);
    } else if (kind == 4) {
        add("{");
        add_members(path, depth, "");
        add("}");
    } else {
        add("[");
        for (size_t left = pick(3); left > 0; left--) {
            add_value(scramble(path), depth + 1);
            if (left > 1) add(",");
        }
        add("]");
    }
}

// NOLINTEND(misc-no-recursion)

static void make_file(uint64_t seed) {
    static const char *const keys[] = {"{'k':1", "{'k':99", "{'k':null"};
    state = scramble(seed);
    length = 0;
    for (int row = 0; row < 3; row++) {
        char start[32];
        (void)snprintf(start, sizeof start, "%s{'id':%d,'v':[", row ? "," : "[", row);
        add(start);
        for (size_t left = pick(3) + (row == 0); left > 0; left--) {
            add(keys[pick(3)]);
            add_members(scramble(seed), 0, ",");
            add(left > 1 ? "}," : "}");
        }
        add("]}");
    }
    add("]");
}

Test(round_trip, an_export_is_the_file) {
    size_t with_lists = 0;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        start_afresh();
        make_file(seed);
        OK(IMPORT("k.csv", "id,name\n1,one\n", PLAINLY));
        OK(IMPORT_JSON("t.json", file, .refs = TEXTS("v[].k=k")));
        cr_assert_str_eq(as_json("t"), file, "seed %d:\n%s\n%s", (int)seed, file, as_json("t"));
        if (strstr(last_type("t"), "[],")) with_lists++;

        // As CSV, and with no options.
        put("t.csv", as_csv("t"));
        OK(import_as_is((tl_import_desc){.paths = TEXTS("t.csv"), .reshape = true, .overwrite = true}));
        cr_assert_str_eq(as_json("t"), file, "seed %d:\n%s\n%s", (int)seed, file, as_json("t"));
    }
    cr_assert_gt(with_lists, 10);
}

// Sorting, filtering and searching, while the table changes.
#include <stdio.h>
#include <stdlib.h>

#include "inspector/follower.h"
#include "inspector/shop.h"

SHOP_SUITE(view);

// The names of the rows in the answer to "rows?table=" and `query`, each followed by a bar.
static const char *names(const char *query) {
    static char list[32768];
    char route[256], *out = list;
    snprintf(route, sizeof route, "rows?table=%s", query);
    cr_assert_eq(get(route), 200, "%s", answer);
    *out = '\0';
    for (const char *at = answer; (at = strstr(at, "\",\"name\":\""));)
        at += 10, out += sprintf(out, "%.*s|", (int)strcspn(at, "\""), at);
    return list;
}

static void add_item(int number, const char *name) {
    OK(tl_table_set(shop.items, shop_id(number), NULL));
    OK(tl_table_set_text(shop.items, shop_id(number), "name", name));
}

Test(view, sorts_go_by_what_people_read) {
    cr_assert_str_eq(names("items&sort=name"), "arrow|Bow|sword|");
    cr_assert_str_eq(names("items&sort=price:desc"), "sword|Bow|arrow|");
    cr_assert_str_eq(names("items&sort=rarity:asc&sort=name:desc"), "Bow|arrow|sword|");
    cr_assert_str_eq(names("items&sort=ammo:desc&sort=$id:desc"), "Bow|arrow|sword|");
    cr_assert_str_eq(names("items&sort=weight:desc&limit=1"), "sword|");
    OK(tl_table_set(shop.glow, shop_id(ARROW), NULL));
    cr_assert_str_eq(names("glow&sort=tint[1]"), "arrow|sword|");
    cr_assert_str_eq(names("glow&sort=$name:desc"), "sword|arrow|");
    add_item(6, "a long shared start 10"), add_item(7, "A long shared start 9"),
        add_item(8, "a long shared start 0010b");
    cr_assert_str_eq(names("items&sort=name&limit=4"),
                     "A long shared start 9|a long shared start 10|a long shared start 0010b|arrow|");
    ANSWERS(get("rows?table=items&sort=colour"), 404, "no field `colour`");
}

Test(view, reals_sort_with_null_first_and_nan_last) {
    static const char *const weights[] = {"nan", "-2", "inf", "-0.5"};
    for (int i = 0; i < 4; i++)
        add_item(6 + i, weights[i]),
            (void)tl_table_set_text(shop.items, shop_id(6 + i), "weight", weights[i]);
    cr_assert_str_eq(names("items&sort=weight"), "Bow|arrow|-2|-0.5|sword|inf|nan|");
}

Test(view, a_reference_equals_its_targets_key_as_well_as_its_name) {
    OK(tl_table_set_value(shop.parts, shop_id(STRING), "maker", tl_ref(shop_id(SMITH))));
    ANSWERS(get("rows?table=parts&filter=maker:eq:Smith"), 200, "{'total':1,");
    ANSWERS(get("rows?table=parts&filter=maker:eq:7"), 200, "{'total':1,");
    ANSWERS(get("rows?table=parts&filter=maker:ne:7"), 200, "{'total':0,");
    ANSWERS(get("rows?table=parts&filter=maker:eq:8"), 200, "{'total':0,");
    ANSWERS(get("rows?table=$link:sells&filter=from:eq:7"), 200, "{'total':2,");
    ANSWERS(post("set", "{'table':'people','id':'@4','values':{'number':8}}"), 200, "'id':'@4'");
    ANSWERS(get("rows?table=parts&filter=maker:eq:8"), 200, "{'total':1,");
}

Test(view, a_target_with_no_name_to_speak_of_is_found_by_what_it_refers_to) {
    for (int keyed = 0; keyed < 2; keyed++) {
        const tl_field fields[] = {{.name = "number", .type = TL_I32, .key = keyed},
                                   {.name = "keeper", .type = TL_REF}};
        tl_table *stalls =
            tl_db_add_table(shop.db, &(tl_table_desc){.name = keyed ? "stalls" : "carts", TL_FIELDS(fields)});
        const tl_id stall = shop_id(SPARE + keyed);
        OK(tl_table_set(stalls, stall, NULL));
        OK(tl_table_set_value(stalls, stall, "keeper", tl_ref(shop_id(SMITH))));
        OK(tl_table_set_value(shop.items, shop_id(SWORD), "ammo", tl_ref(stall)));
        cr_assert_str_eq(names("items&search=smith"), "sword|");
        cr_assert_str_eq(names("items&filter=ammo:contains:smith"), "sword|");
        cr_assert_str_eq(names("items&filter=ammo:lacks:smith&sort=name"), "arrow|Bow|");
        OK(tl_table_set_value(stalls, stall, "keeper", tl_ref(shop_id(BOW))));
        cr_assert_str_eq(names("items&search=smith"), "");
        cr_assert_str_eq(names("items&filter=ammo:contains:smith"), "");
    }
    cr_assert_str_eq(names("parts&search=arrow"), ""); // the bow has a name
}

Test(view, a_bad_sort_or_filter_names_its_field) {
    ANSWERS(get("rows?table=items&sort=cost:desc"), 404, "'field':'cost'");
    ANSWERS(get("rows?table=items&sort=name&filter=price:gt:dear"), 400, "'field':'price'");
    ANSWERS(get("rows?table=items&sort=name&filter=dear"), 400, "'code':'invalid'");
    LACKS(answer, "'field'");
}

Test(view, filters_and_search_choose_rows) {
    static const char *const cases[][2] = {
        {"filter=price:ge:80", "sword|Bow|"},
        {"filter=price:gt:2&filter=price:lt:80.5", "Bow|"},
        {"filter=price:le:-1", ""},
        {"filter=weight:eq:0.1", "sword|"},
        {"filter=weight:null", "Bow|arrow|"},
        {"filter=weight:ne:0.1", "Bow|arrow|"},
        {"filter=rarity:eq:rare", "sword|"},
        {"filter=uses:contains:cut", "sword|"},
        {"filter=name:starts:b", "Bow|"},
        {"filter=name:lacks:OW", "sword|"},
        {"filter=name:eq:bow", ""},
        {"filter=name:lt:c", "Bow|arrow|"},
        {"filter=name:eq:a:eq:b", ""},
        {"filter=ammo:set", "Bow|"},
        {"filter=ammo:eq:@3", "Bow|"},
        {"filter=ammo:eq:arrow", "Bow|"},
        {"filter=drops[0].odds:set", ""},
        {"search=ARR", "Bow|arrow|"},
        {"search=arr+80", "Bow|"},
        {"search=rare", "sword|"},
        {"search=0.1", "sword|"},
        {"search=@2", "Bow|"},
        {"search=", "sword|Bow|arrow|"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char query[128];
        snprintf(query, sizeof query, "items&%s", cases[i][0]);
        cr_assert_str_eq(names(query), cases[i][1], "%s gave %s", query, answer);
    }
    add_item(6, "\xc3\x89p\xc3\xa9\x65");
    ANSWERS(get("rows?table=items&search=%C3%A9P%C3%89"), 200, "'total':1,");
    ANSWERS(get("rows?table=items&filter=price:gt:much"), 400, "`price` cannot be compared with `much`");
    ANSWERS(get("rows?table=items&filter=price>3"), 400, "FIELD:TEST:VALUE");
}

Test(view, a_row_has_a_position_in_each_view) {
    ANSWERS(get("position?table=items&id=@3"), 200, "{'position':2,'total':3");
    ANSWERS(get("position?table=items&id=@3&sort=name"), 200, "{'position':0,");
    ANSWERS(get("position?table=items&id=@3&filter=price:gt:5"), 200, "{'position':null,'total':2");
    ANSWERS(get("position?table=items&id=@4"), 200, "{'position':null,");
    OK(tl_table_set_many(shop.cursed, (tl_id[]){shop_id(BOW), shop_id(SWORD)}, 2, NULL));
    ANSWERS(get("position?table=cursed&id=@1"), 200, "{'position':1,");
}

Test(view, a_view_follows_renamed_targets_edges_and_new_fields) {
    OK(tl_table_set_value(shop.items, shop_id(SWORD), "ammo", tl_ref(shop_id(BOW))));
    cr_assert_str_eq(names("items&sort=ammo"), "arrow|Bow|sword|");
    OK(tl_table_set_text(shop.items, shop_id(ARROW), "name", "dart"));
    cr_assert_str_eq(names("items&sort=ammo"), "dart|sword|Bow|");
    ANSWERS(get("rows?table=$link:sells&filter=to:eq:dart"), 200, "'total':0,");
    OK(tl_link_add(shop.sells, shop_id(SMITH), shop_id(ARROW)));
    ANSWERS(get("rows?table=$link:sells&filter=to:eq:dart"), 200, "'total':1,");
    cr_assert_str_eq(names("glow&sort=tint[0]"), "sword|");
    OK(tl_table_set_fields(shop.glow, &(tl_table_desc){.fields = &(tl_field){.name = "power", .type = TL_I8},
                                                       .field_count = 1}));
    OK(tl_table_set_value(shop.glow, shop_id(SWORD), "power", tl_int(3)));
    ANSWERS(get("rows?table=glow&sort=tint[0]"), 404, "no field");
    ANSWERS(get("rows?table=glow&sort=power"), 200, "'values':[3]");
}

Test(view, only_so_many_views_are_kept) {
    for (int i = 0; i < 100; i++) {
        char route[64];
        snprintf(route, sizeof route, "rows?table=items&filter=price:gt:%d", i);
        ANSWERS(get(route), 200, i < 2 ? "'total':3" : i < 80 ? "'total':2" : "'total':1");
    }
}

/* ---- Steady views ---- */

Test(view, a_steady_view_closes_gaps_appends_new_rows_and_takes_back_old_ones) {
    add_item(6, "axe");
    add_item(7, "club");
    cr_assert_str_eq(names("items&steady=true"), "sword|Bow|arrow|axe|club|");
    ANSWERS(post("delete", "{'id':'@3'}"), 200, "'done':1");
    add_item(8, "dart");
    add_item(9, "bolt");
    cr_assert_str_eq(names("items&steady=true"), "sword|Bow|axe|club|dart|bolt|");
    cr_assert_str_eq(names("items&steady=true&filter=name:lacks:w"), "axe|club|dart|bolt|");
    cr_assert_str_eq(names("items&steady=true&sort=price:desc"), "sword|Bow|axe|club|dart|bolt|");
    cr_assert_str_eq(names("items&steady=false"), "sword|Bow|club|axe|dart|bolt|");
    ANSWERS(get("position?table=items&steady=true&id=@7"), 200, "{'position':3,");

    ANSWERS(post("undo", "{}"), 200, "'done':0");
    cr_assert(tl_db_add_table(shop.db, &(tl_table_desc){.name = "late"})); // which ends every view
    cr_assert_str_eq(names("items&steady=true"), "sword|Bow|arrow|axe|club|dart|bolt|");
    ANSWERS(get("rows?table=items&steady=very"), 400, "true or false");
}

/* ---- Against a plain sort ---- */

static int by_health_then_level(const void *a, const void *b) {
    const unit *x = a, *y = b;
    return x->health != y->health ? y->health - x->health : x->level - y->level;
}

static void churn(tl_table *units, size_t changes) {
    static int32_t level = 100000;
    for (size_t i = 0; i < changes; i++) {
        const uint64_t random = tl_id_new().lo;
        const tl_id id = tl_table_ids(units)[(random >> 20) % tl_table_count(units)];
        const int32_t health = (int32_t)((random >> 8) % 50);
        const tl_status status =
            random % 5 == 0   ? tl_table_remove(units, id)
            : random % 5 == 1 ? tl_table_add(units, &(unit){health, level++, "new"}, NULL)
            : random % 5 == 2 ? tl_table_set(shop.cursed, id, NULL) // packing then moves rows
                              : tl_table_set_value(units, id, "health", tl_int(health));
        if (status != TL_OK) cr_assert_fail("%s", tl_last_error());
    }
    OK(tl_db_flush(shop.db));
}

#define VIEW "rows?table=units&sort=health:desc&sort=level&filter=health:ge:5&limit=1000&offset="

static void check_view(const tl_table *units) {
    unit *sorted = malloc(tl_table_count(units) * sizeof *sorted);
    size_t count = 0;
    for (const unit *row = tl_table_rows(units), *end = row + tl_table_count(units); row < end; row++)
        if (row->health >= 5) sorted[count++] = *row;
    qsort(sorted, count, sizeof *sorted, by_health_then_level);
    for (size_t i = 0; i < count;) {
        char text[128];
        snprintf(text, sizeof text, VIEW "%zu", i);
        while (get(text) == 200 && strstr(answer, "\"settled\":false")) {
        }
        snprintf(text, sizeof text, "'total':%zu,", count);
        HAS(answer, text);
        for (char *at = answer; (at = strchr(at + 1, '[')) && (at[1] != '{' || (at = strchr(at + 1, '[')));
             i++)
            if (strtol(at + 1, &at, 10) != sorted[i].health || strtol(at + 1, NULL, 10) != sorted[i].level)
                cr_assert_fail("row %zu is wrong", i);
    }
    free(sorted);
}

Test(view, a_view_that_is_built_while_rows_come_go_and_move_ends_up_right) {
    tl_id_seed(7);
    tl_table *units = add_units(shop.db, 3000);
    cr_assert(tl_query_new(shop.db, (tl_term[]){{.table = units}, {.table = shop.cursed}}, 2));
    churn(units, 3000);
    client slow = client_request(shop.inspector, VIEW "0", NULL);
    while (tl_inspector_poll(shop.inspector, 0) != 0) {
    }
    for (int frame = 0; frame < 150; frame++)
        churn(units, 3), (void)tl_inspector_poll(shop.inspector, 0);
    cr_assert_eq(shop_finish(&slow), 200);
    check_view(units);
    // Few enough to follow one by one, which splits blocks and in the end fills the order, and then too many.
    for (int round = 0; round < 30; round++)
        churn(units, 400), (void)get(VIEW "99999");
    check_view(units);
    churn(units, 3000);
    check_view(units);
    OK(tl_table_clear(units));
    ANSWERS(get(VIEW "0"), 200, "'total':0,");
}

// The units' levels as the steady view lists them. Returns how many.
static size_t read_levels(const tl_table *units, long *levels) {
    size_t count = 0;
    while (count < tl_table_count(units)) {
        char route[128];
        snprintf(route, sizeof route, "rows?table=units&steady=true&limit=1000&offset=%zu", count);
        while (get(route) == 200 && strstr(answer, "\"settled\":false")) {
        }
        HAS(answer, "'values':[");
        for (const char *at = answer; (at = strstr(at + 1, "\"values\":["));)
            levels[count++] = strtol(strchr(at, ',') + 1, NULL, 10);
    }
    cr_assert_eq(count, tl_table_count(units));
    return count;
}

Test(view, a_steady_view_keeps_its_order_through_packing_and_being_built_again) {
    static long before[4000], after[4000];
    tl_id_seed(8);
    tl_table *units = add_units(shop.db, 1500);
    cr_assert(tl_query_new(shop.db, (tl_term[]){{.table = units}, {.table = shop.cursed}}, 2));
    size_t known = read_levels(units, before);
    long newest = 1499; // a later unit has a higher level
    // Few enough changes to follow one by one, which in the end fills the order, and at times too many.
    for (int round = 1; round <= 40; round++) {
        churn(units, round % 20 ? 500 : 3000);
        const size_t count = read_levels(units, after);
        size_t kept = 0;
        for (size_t i = 0; i < known && kept < count; i++)
            kept += before[i] == after[kept];
        for (size_t i = kept; i < count; i++)
            if (after[i] <= newest) cr_assert_fail("row %zu has moved in round %d", i, round);
        for (size_t i = kept; i < count; i++)
            if (after[i] > newest) newest = after[i];
        memcpy(before, after, sizeof before);
        known = count;
    }
}

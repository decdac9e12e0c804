// Every type of field, from the cells of a spreadsheet.
#include <stdio.h>

#include "import/nested/describe.h"

TestSuite(cells, .init = project_start, .fini = project_finish);

#define UUID "0192aaaa-0000-7000-8000-000000000001"

static tl_status import_cell(const char *type, const char *cell) {
    char rule[64];
    char file[256];
    (void)snprintf(rule, sizeof rule, "v=%s", type);
    (void)snprintf(file, sizeof file, "id,v\na,\"%s\"\n", cell);
    if (!type[0]) return IMPORT("t.csv", file, PLAINLY);
    return IMPORT("t.csv", file, .types = TEXTS(rule));
}

Test(cells, every_type_is_read_and_remembered) {
    static const struct {
        const char *rule, *cell, *type, *json;
    } cases[] = {
        {"i8", "-128", "i8", "-128"},
        {"u16", " 65535 ", "u16", "65535"},
        {"u32", "4e9", "u32", "4000000000"},
        {"f32", "0.1", "f32", "0.1"},
        {"f32", "7.038531e-26", "f32", "7.038531e-26"},
        {"f32", "3.4028235e38", "f32", "3.4028235e38"},
        {"id", UUID, "id", "'" UUID "'"},
        {"chars(4)", "[1]", "chars", "'[1]'"},
        {"bytes", "00ff", "bytes", "'00ff'"},
        {"enum", " Fire ", "enum(Fire=0)", "'Fire'"},
        {"enum(A=5,B)", "6", "enum(A=5,B=6)", "'B'"},
        {"flags", "A, B", "flags(A=1,B=2)", "'A|B'"},
        {"flags(A,B,C)", "C|A", "flags(A=1,B=2,C=4)", "'A|C'"},
        {"int[]", "1,2", "i64[]", "[1,2]"},
        {"int[]", "5", "i64[]", "[5]"},
        {"int[]", "[]", "i64[]", "[]"},
        {"int", "[1, 2]", "i64[]", "[1,2]"},
        {"u8[]", "1; 2;", "u8[]", "[1,2]"},
        {"int[ ]", "1  234", "i64[]", "[1,234]"},
        {"f32[3]", "1|.5|-inf", "f32[3]", "[1,0.5,'-inf']"},
        {"bool[]", "TRUE|0", "bool[]", "[true,false]"},
        {"text[]", "007|1.10|null", "text[]", "['007','1.10','null']"},
        {"text[]", "[a, b]", "text[]", "['a','b']"},
        {"text[]", "a\nb", "text[]", "['a','b']"},
        {"text[]", "a||b", "text[]", "['a',null,'b']"},
        {"text[|]", "Hi, you|Bye", "text[]", "['Hi, you','Bye']"},
        {"text[|]", "Hi, you", "text[]", "['Hi, you']"},
        {"chars(2)[2]", "a,b", "chars[2]", "['a','b']"},
        {"enum[]", "B,A,B", "enum(B=0,A=1)[]", "['B','A','B']"},
        {"id[]", UUID "|" UUID, "id[]", "['" UUID "','" UUID "']"},
        {"bytes[]", "00|10", "bytes[]", "['00','10']"},
        {"json[]", "[[1],{},2]", "json[]", "[[1],{},2]"},
        {"struct", "{\"\"x\"\":1}", "{x:i64}", "{'x':1}"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char json[256];
        (void)snprintf(json, sizeof json, "[{'id':'a','v':%s}]", cases[i].json);
        start_afresh();
        OK(import_cell(cases[i].rule, cases[i].cell));
        IS_TYPED("t", cases[i].type);
        HOLDS("t", json);
        OK(import_cell("", cases[i].cell));
        IS_TYPED("t", cases[i].type);
        HOLDS("t", json);
    }
}

Test(cells, what_a_type_would_change_is_refused) {
    static const char *const cases[][3] = {
        {"i8", "128", "does not fit"},
        {"f32", "1e39", "a float can hold"},
        {"id", "7", "is not an id"},
        {"chars(3)", "abc", "do not fit 3"},
        {"bytes", "0g", "hexadecimal"},
        {"enum(A,B)", "C", "'C' is not one of its names"},
        {"enum", "1", "cannot start as a number"},
        {"enum[]", "A|2nd", "cannot start as a number"},
        {"u8[]", "1|256", "256"},
        {"int[]", "1|1.5", "1.5"},
        {"int[]", "1|x", "the item 'x' is not a number"},
        {"int[]", "1,000", "'000' is not a plain number"},
        {"int[]", "1 234", "is not a"},
        {"int[]", "1||2", "null or empty"},
        {"int[]", "1,450|2", "--type 't.v=i64[|]'"},
        {"int[|]", "1,450|2", "--decimal"},
        {"text[]", "Hi, you|Bye", "--type 't.v=text[|]'"},
        {"text[]", "[\"\"a\"\",", "is not an object or a list"},
        {"bool[]", "yes", "not true or false"},
        {"f32[3]", "1,2", "3 items, not 2"},
        {"struct", "x", "is not an object"},
        {"int[][]", "1", "list of lists"},
        {"int[0]", "1", "not a size"},
        {"int[x]", "1", "square brackets"},
        {"chars", "a", "the types are"},
        {"enum(A,A)", "A", "twice"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_neq(import_cell(cases[i][0], cases[i][1]), TL_OK, "%s took %s", cases[i][0], cases[i][1]);
        cr_expect(strstr(tl_last_error(), cases[i][2]), "%s: %s", cases[i][0], tl_last_error());
    }
}

Test(cells, found_names_grow_and_listed_ones_do_not) {
    OK(import_cell("enum", "Fire"));
    OK(import_cell("", "Ice"));
    IS_TYPED("t", "enum(Fire=0,Ice=1)");
    OK(import_cell("enum(Fire,Ice)", "Ice"));
    FAILS(import_cell("", "Ise"), TL_ERR_FORMAT, "--type 't.v=enum'");
    OK(import_cell("enum(Fire,Ice,Mud)", "Mud"));
    IS_TYPED("t", "enum(Fire=0,Ice=1,Mud=2)");
}

Test(cells, a_comma_that_may_be_decimal_is_settled_by_the_option) {
    FAILS(IMPORT("t.csv", "id;v\na;1,5\n", .types = TEXTS("v=real[]")), TL_ERR_FORMAT, "--decimal comma");
    OK(IMPORT("t.csv", "id;v\na;1,5|2\n", .types = TEXTS("v=real[]"), .decimal = ','));
    HOLDS("t", "[{'id':'a','v':[1.5,2]}]");
    OK(IMPORT("u.csv", "id;v\na;1,5\n", .types = TEXTS("v=real[]"), .decimal = '.'));
    HOLDS("u", "[{'id':'a','v':[1,5]}]");
    OK(IMPORT("w.csv", "id;v\na;1,5\nb;0.5,2,3\n", .types = TEXTS("v=real[]")));
    HOLDS("w", "[{'id':'a','v':[1,5]},{'id':'b','v':[0.5,2,3]}]");
}

#define TO_K .refs = TEXTS("v=k")

Test(cells, keys_with_separators_between_them_are_a_list) {
    OK(IMPORT("k.csv", "id,n\nburn,1\nslow,2\n", PLAINLY));
    OK(IMPORT("t.csv", "id,v\na,\"burn, slow\"\nb,slow\nc,\"burn,gone\"\n", TO_K));
    HOLDS("t", "[{'id':'a','v':['burn','slow']},{'id':'b','v':['slow']},{'id':'c','v':['burn','gone']}]");
    cr_assert(counts.references == 5 && counts.missing == 1);
    WARNED("the first is 'gone'");

    OK(IMPORT("one.csv", "id,v\na,burn\n", TO_K));
    FAILS(IMPORT("one.csv", "id,v\na,burn|slow\n", PLAINLY), TL_ERR_FORMAT, "--ref 'one.v[]=k'");
    OK(IMPORT("one.csv", "id,v\na,burn|slow\n", .refs = TEXTS("one.v[]=k")));
    HOLDS("one", "[{'id':'a','v':['burn','slow']}]");
}

Test(cells, an_end_of_an_edge_is_no_list) {
    OK(IMPORT("k.csv", "id,n\nburn,1\nslow,2\n", PLAINLY));
    FAILS(IMPORT("l.csv", "from,to\nburn,burn|slow\n", .refs = TEXTS("from=k", "to=k"), .links = TEXTS("l")),
          TL_ERR_FORMAT, "a row for each edge");
}

Test(cells, a_separator_in_a_key_parts_nothing) {
    OK(IMPORT("k.csv", "id,n\n\"Doe, Jo\",1\n\"Roe, Al\",2\nJo,3\nAl,4\n", PLAINLY));
    OK(IMPORT("one.csv", "id,v\na,\"Doe, Jo\"\n", TO_K));
    IS_TYPED("one", "ref(k)");
    OK(IMPORT("two.csv", "id,v\na,\"Doe, Jo|Roe, Al\"\n", TO_K));
    HOLDS("two", "[{'id':'a','v':['Doe, Jo','Roe, Al']}]");
    FAILS(IMPORT("t.csv", "id,v\na,\"Doe, Jo\"\nb,\"Jo, Al\"\n", TO_K), TL_ERR_FORMAT, "line 3");

    FAILS(IMPORT("t.csv", "id,v\na,\"Poe, Jo\"\n", TO_K), TL_ERR_FORMAT, "a list of keys, or one key");
    OK(IMPORT("t.csv", "id,v\na,\"Poe, Jo\"\n", TO_K, .types = TEXTS("v=ref")));
    OK(IMPORT("t.csv", "id,v\na,\"Poe, Jo\"\n", PLAINLY));
    HOLDS("t", "[{'id':'a','v':'Poe, Jo'}]");
    OK(IMPORT("u.csv", "id,v\na,\"Poe, Jo\"\n", TO_K, .types = TEXTS("v=ref[]")));
    HOLDS("u", "[{'id':'a','v':['Poe','Jo']}]");
}

Test(cells, number_keys_may_be_a_list_or_grouped_thousands) {
    OK(IMPORT("k.csv", "id,n\n1,0\n450,0\n1450,0\n2500,0\n", PLAINLY));
    OK(IMPORT("list.csv", "id,v\na,\"450,1\"\nb,\"01,1.0\"\n", TO_K));
    HOLDS("list", "[{'id':'a','v':[450,1]},{'id':'b','v':[1,1]}]");
    OK(IMPORT("one.csv", "id,v\na,\"2,500\"\n", TO_K));
    HOLDS("one", "[{'id':'a','v':2500}]");
    FAILS(IMPORT("t.csv", "id,v\na,\"1,450\"\n", TO_K), TL_ERR_FORMAT, "a list of keys, or one key");
}

// The forms of JSON that are tables.
#include "import/project.h"

TestSuite(json, .init = project_start, .fini = project_finish);

Test(json, every_form_gives_the_same_rows) {
    static const char *const forms[] = {
        "[{\"id\":0,\"name\":\"a//b\"},{\"name\":\"\\u00e9\",\"id\":7}]",
        "\xef\xbb\xbf// x\r\n[/* y */{\"id\": 0, \"name\": \"a//b\",},\r\n{\"id\": 7.0, \"name\": \"é\"}, ]",
        "{\"id\":0,\"name\":\"a//b\"}\n\n{\"id\":7,\"name\":\"é\"}\n",
        "{\"0\":{\"name\":\"a//b\"},\"7\":{\"name\":\"é\"}}",
        "{\"0\":{\"id\":0,\"name\":\"a//b\"},\"7\":{\"id\":7,\"name\":\"é\"}}",
        "{\"items\":[{\"id\":0,\"name\":\"a//b\"},{\"id\":7,\"name\":\"é\"}]}",
        "[null,{\"id\":0,\"name\":\"a//b\"},{\"id\":7,\"name\":\"é\"}]",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++, start_afresh()) {
        cr_assert_eq(IMPORT("t.json", forms[i], PLAINLY), TL_OK, "form %zu: %s", i, tl_last_error());
        HOLDS("t", "[{'id':0,'name':'a//b'},{'id':7,'name':'é'}]");
        cr_assert_str_eq(types_of("t"), "It");
    }
    OK(IMPORT("one.jsonl", "{\"a\":1}", PLAINLY));
    HOLDS("one", "[{'a':1}]");
    OK(IMPORT("none.json", "[]", PLAINLY));
    HOLDS("none", "[]");
    OK(IMPORT("none.json", "[{\"id\":1}]", PLAINLY));
    HOLDS("none", "[{'id':1}]");
}

Test(json, nested_and_mixed_values_are_kept_whole) {
    OK(IMPORT("t.json",
              "[{\"a\":[1, null, {\"b c\": "
              "1.50}],\"m\":\"1\",\"s\":\"007\",\"big\":123456789012345678901234567890,\"z\":\"a\\u0000b\","
              "\"e\":\"\"},"
              "{\"m\":1,\"s\":\"8\",\"big\":1,\"late\":-0.0}]",
              PLAINLY));
    cr_assert_str_eq(types_of("t"), "jjtjjtr");
    HOLDS("t", "[{'a':[1,null,{'b "
               "c':1.50}],'m':'1','s':'007','big':123456789012345678901234567890,'z':'a\\u0000b','e':'','"
               "late':null},"
               "{'a':null,'m':1,'s':'8','big':1,'z':null,'e':null,'late':-0.0}]");
}

Test(json, an_object_keeps_its_keys) {
    OK(IMPORT("a.json", "{\"811\":[{\"n\":1}],\"2\":[]}", PLAINLY));
    HOLDS("a", "[{'id':811,'value':[{'n':1}]},{'id':2,'value':[]}]");
    OK(IMPORT("b.json", "{\"sword\":{\"id\":3},\"bow\":{\"id\":3}}", PLAINLY));
    HOLDS("b", "[{'key':'sword','id':3},{'key':'bow','id':3}]");
    cr_assert_str_eq(types_of("b"), "Ti");
}

Test(json, a_fault_is_named_by_its_place) {
    FAILS(IMPORT("t.json", "[\n  {\"é\": 1 \"b\": 2}]", PLAINLY), TL_ERR_FORMAT,
          "t.json: line 2, column 11: not JSON");
    FAILS(IMPORT("t.json", "[{\"a\": 1}", PLAINLY), TL_ERR_FORMAT, "the file ends");
    FAILS(IMPORT("t.json", "[,]", PLAINLY), TL_ERR_FORMAT, "column 2");
    FAILS(IMPORT("t.json", "[] /* open", PLAINLY), TL_ERR_FORMAT, "never closed");
    FAILS(IMPORT("t.json", "[{\"a\":1},\n2]", PLAINLY), TL_ERR_FORMAT,
          "line 2, column 1: this is valid JSON, but not a table");
    FAILS(IMPORT("t.json", "[null]", PLAINLY), TL_ERR_FORMAT, "not a table");
    FAILS(IMPORT("t.json", "[{\"a\":1,\n\"a\":2}]", PLAINLY), TL_ERR_FORMAT,
          "line 2, column 1: this row already has a member 'a'");
    FAILS(IMPORT("t.json", "{\"a\":{},\n\n\"a\":{}}", PLAINLY), TL_ERR_EXISTS,
          "line 3, column 1 (id): the key 'a' is already on line 1");
    char deep[1000] = "";
    memset(deep, '[', sizeof deep - 1);
    FAILS(IMPORT("t.json", deep, PLAINLY), TL_ERR_LIMIT, "nests more than 256");
    OK(IMPORT("t.json", "[{\"id\":1,\"n\":1}]", PLAINLY));
    FAILS(IMPORT("t.json", "[{\"id\":1,\n\"n\":[]}]", PLAINLY), TL_ERR_FORMAT,
          "line 2, column 2 (n): '[]' is not a whole number");
}

Test(json, several_files_make_one_table) {
    put("a.csv", "id,n\n1,5\n"), put("b.json", "[{\"id\":2,\"m\":true,\"n\":0.5}]"),
        put("c.csv", "n,id\n6,1\n");
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS("."), .table = "t"}), TL_ERR_EXISTS,
          "c.csv: line 2, column 1 (id): the key '1' is already on line 2 of ./a.csv");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("a.csv", "b.json"), .table = "t"}));
    HOLDS("t", "[{'id':1,'n':5,'m':null},{'id':2,'n':0.5,'m':true}]");
    start_afresh();
    put("a.json", "[]");
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS(".")}), TL_ERR_EXISTS, "would both be the table 'a'");
}

Test(json, a_null_among_keyed_objects_is_an_empty_row) {
    OK(IMPORT("t.json", "{\"a\":{\"n\":1},\"b\":null}", PLAINLY));
    HOLDS("t", "[{'id':'a','n':1},{'id':'b','n':null}]");
    OK(IMPORT("u.json", "{\"version\":1,\"items\":[{\"n\":1}]}", PLAINLY));
    WARNED("its members are not all objects");
}

Test(json, files_with_some_of_the_columns_join_one_table) {
    put("1.csv", "id,a\n1,x\n"), put("2.json", "[{\"a\":\"5\",\"id\":2}]"),
        put("3.json", "[{\"id\":3,\"b\":\"6\"}]");
    put("4.json", "[{\"b\":7,\"id\":4}]"), put("5.json", "[{\"id\":5}]");
    OK(import_as_is((tl_import_desc){.paths = TEXTS("."), .table = "t"}));
    HOLDS("t", "[{'id':1,'a':'x','b':null},{'id':2,'a':'5','b':null},{'id':3,'a':null,'b':'6'},{'id':4,'a':"
               "null,'b':7},{'id':5,'a':null,'b':null}]");
}

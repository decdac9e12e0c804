// Rules for what is inside a column of JSON.
#include <stdio.h>

#include "import/nested/describe.h"

TestSuite(paths, .init = project_start, .fini = project_finish);

Test(paths, members_that_no_rule_names_get_the_types_that_keep_them) {
    const char *json =
        "[{'id':'a','v':[{'k':'x','n':1,'r':0.5,'b':true,'t':'7','l':[1],'o':{'p':'q'},'mixed':1,"
        "'grid':[[1]],'holes':[1,null],'by_id':{'7':1},'big':18446744073709551616,"
        "'pi':3.14159265358979323846,'none':[]},{'mixed':'1'}]}]";
    OK(IMPORT_JSON("t.json", json, .refs = TEXTS("t.v[].k=k")));
    IS_TYPED("t", "{k:ref(k),n:i64,r:f64,b:bool,t:text,l:i64[],o:{p:text},mixed:json,grid:json,holes:json,"
                  "by_id:json,big:json,pi:json,none:json}[]");
    HOLDS("t", json);
}

Test(paths, null_and_absent_stay_apart) {
    const char *json = "[{'id':'a','v':[{'k':null,'n':null,'j':null},{},{'k':'x','n':1,'j':[[]]}]}]";
    OK(IMPORT_JSON("t.json", json, .refs = TEXTS("v.k=k")));
    HOLDS("t", json);
}

Test(paths, whole_reals_are_written_as_in_the_file) {
    const char *json = "[{'id':'a','v':{'p':[1.0,0.5,-0.0,1e21],'q':[1,0.5],'r':2.0}}]";
    OK(IMPORT_JSON("t.json", json, .types = TEXTS("v.r=f32")));
    IS_TYPED("t", "{p:f64[],q:f64[],r:f32}");
    HOLDS("t", json);
    OK(IMPORT_JSON("t.json", json, PLAINLY));
    HOLDS("t", json);
}

Test(paths, a_path_may_end_in_any_type) {
    const char *json =
        "[{'id':'a','v':{'hp':3,'at':[1,0.1],'on':[{'e':'Hit','f':'A|B','c':'ab','raw':{'x':1}}]}}]";
    OK(IMPORT_JSON("t.json", json,
                   .types = TEXTS("v.hp=u8", "v.at=f32[2]", "v.on[].e=enum", "v.on.f=flags",
                                  "v.on.c=chars(3)", "v.on.raw=json")));
    IS_TYPED("t", "{hp:u8,at:f32[2],on:{e:enum(Hit=0),f:flags(A=1,B=2),c:chars,raw:json}[]}");
    HOLDS("t", json);
}

Test(paths, flags_from_arrays_stay_arrays) {
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'f':['A']}]}]", .types = TEXTS("v.f=flags")));
    const char *json = "[{'id':'a','v':[{'f':['A','B']},{'f':[]},{}]}]";
    OK(IMPORT_JSON("t.json", json, PLAINLY));
    IS_TYPED("t", "{f:flags(A=1,B=2)}[]");
    HOLDS("t", json);
}

Test(paths, names_may_have_dots) {
    const char *json = "[{'id':'a','a.b':{'c.d':[7],'c':{'e':1}}}]";
    OK(IMPORT_JSON("t.json", json, .refs = TEXTS("t.a.b.c.d=k"), .types = TEXTS("a.b.c.e=u8")));
    IS_TYPED("t", "{c.d:ref(k)[],c:{e:u8}}");
    HOLDS("t", json);
}

Test(paths, a_second_import_grows_the_field_with_no_options) {
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'e':'A','n':1}]},{'id':'b','v':[{'e':'A','n':2}]}]",
                   .types = TEXTS("v.e=enum")));
    const char *json =
        "[{'id':'a','v':[{'e':'B','n':1.5,'o':{'x':1}},{'n':null}]},{'id':'b','v':[{'e':'A','n':2}]}]";
    OK(IMPORT_JSON("t.json", json, PLAINLY));
    IS_TYPED("t", "{e:enum(A=0,B=1),n:f64,o:{x:i64},$nulls:text[]}[]");
    HOLDS("t", json);
}

Test(paths, an_edit_outlasts_the_growth_of_its_field) {
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'n':1}]},{'id':'b','v':[{'n':2}]}]",
                   .types = TEXTS("v=struct")));
    OK(tl_table_set_text(tl_db_find_table(db, "t"), id_of_row("t", tl_text("a")), "v[0].n", "9"));
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'n':1}]},{'id':'b','v':[{'n':2.5,'m':null}]}]", PLAINLY));
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'n':1}]},{'id':'b','v':[{'n':null,'o':1}]}]", PLAINLY));
    HOLDS("t", "[{'id':'a','v':[{'n':9}]},{'id':'b','v':[{'n':null,'o':1}]}]");
}

Test(paths, a_rule_turns_a_column_of_json_into_a_list_and_back) {
    const char *json = "[{'id':'a','v':[{'k':7}]}]";
    OK(IMPORT_JSON("t.json", json, PLAINLY));
    OK(IMPORT_JSON("t.json", json, .types = TEXTS("v.k=u8")));
    OK(IMPORT_JSON("t.json", json, .refs = TEXTS("v.k=k")));
    IS_TYPED("t", "{k:ref(k)}[]");
    HOLDS("t", json);
    OK(IMPORT_JSON("t.json", json, .types = TEXTS("v=json")));
    IS_TYPED("t", "json");
    HOLDS("t", json);
}

Test(paths, a_value_changes_its_kind_only_if_a_rule_has_asked) {
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':{'t':'x','n':1}}]", .types = TEXTS("v=struct")));
    FAILS(IMPORT_JSON("t.json", "[{'id':'a','v':{'t':5}}]", PLAINLY), TL_ERR_FORMAT, "--type 't.v.t=json'");
    FAILS(IMPORT_JSON("t.json", "[{'id':'a','v':{'n':'007'}}]", PLAINLY), TL_ERR_FORMAT,
          "a string does not fit");
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':{'t':5,'n':'007'}}]", .types = TEXTS("v.t=text", "v.n=json")));
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':{'t':1.10,'n':'007'}}]", PLAINLY));
    HOLDS("t", "[{'id':'a','v':{'t':'1.10','n':'007'}}]");
}

Test(paths, what_no_field_can_hold_is_refused) {
    static const char *const cases[][3] = {
        {"[{'k':1}]", "v[].key=k", "has no member 'key'; it has k"},
        {"[{'k':1}]", "v=k", "an object does not fit"},
        {"{'k':1}", "v=k", "'t.v.MEMBER'"},
        {"{'k':1}", "v[].k=k", "holds no lists"},
        {"[[1]]", "v=k", "a list of lists"},
        {"[[1]]", "v[][]=k", "list of lists"},
        {"[{'k':1},null]", "v.k=k", "null or empty"},
        {"[{'k':1},2]", "v.k=k", "a number does not fit"},
        {"[{'k':1},{'k':[1]}]", "v.k=k", "a number does not fit"},
        {"{'k':1,'k':2}", "v.k=k", "a member twice"},
        {"{'k':1,'':2}", "v.k=k", "cannot be that of a field"},
        {"{'k':1,'$nulls':[]}", "v.k=k", "cannot be that of a field"},
        {"['a\\u0000b']", "v=k", "NUL"},
        {"[1]", "v=keyless", "has no key of one column"},
        {"[1]},{'id':'b','v':2", "v=k", "'2' is not a list"},
    };
    OK(IMPORT("keyless.csv", "a,b\n1,2\n", PLAINLY));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char json[128];
        (void)snprintf(json, sizeof json, "[{'id':'a','v':%s}]", cases[i][0]);
        cr_assert_neq(IMPORT_JSON("t.json", json, .refs = TEXTS(cases[i][1])), TL_OK, "took %s", json);
        cr_expect(strstr(tl_last_error(), cases[i][2]), "%s: %s", json, tl_last_error());
    }
    FAILS(IMPORT_JSON("t.json", "[{'id':[1]}]", .types = TEXTS("id=int[]")), TL_ERR_ARG, "is the key");
}

Test(paths, objects_too_deep_for_structs_stay_json) {
    char json[512] = "[{'id':'a','v':";
    for (int depth = 1; depth <= TL_MAX_NESTING + 3; depth++) {
        size_t length = strlen("[{'id':'a','v':");
        for (int i = 0; i < depth; i++)
            length += (size_t)snprintf(json + length, sizeof json - length, "[{'o':");
        json[length++] = '1';
        for (int i = 0; i <= depth; i++)
            length += (size_t)snprintf(json + length, sizeof json - length, "}]");
        start_afresh();
        OK(IMPORT_JSON("t.json", json, .types = TEXTS("v=struct")));
        HOLDS("t", json);
    }
}

Test(paths, the_struct_of_a_program_keeps_its_nulls_and_its_members) {
    const tl_field members[] = {{.name = "k", .type = TL_REF},
                                {.name = "n", .type = TL_I32, .default_text = "4"}};
    const tl_field fields[] = {{.name = "id", .type = TL_TEXT, .key = true},
                               {.name = "v", .type = TL_STRUCT, .list = true, TL_FIELDS(members)}};
    cr_assert(tl_db_add_table(db, &(tl_table_desc){.name = "t", TL_FIELDS(fields)}));
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'k':null}]}]", PLAINLY));
    IS_TYPED("t", "{k:ref,n:i32}[]");
    HOLDS("t", "[{'id':'a','v':[{'k':null,'n':4}]}]");
    put("t.json", quoted("[{'id':'a','v':[{'more':1}]}]"));
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS("t.json")}), TL_ERR_NOT_FOUND, "'more'");
}

Test(paths, numbers_become_json_beside_an_edit) {
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':{'n':1,'t':'x'}},{'id':'b','v':{'n':2,'b':true,'t':'7'}}]",
                   .types = TEXTS("v=struct")));
    OK(tl_table_set_text(tl_db_find_table(db, "t"), id_of_row("t", tl_text("b")), "v.n", "9"));
    const char *json = "[{'id':'a','v':{'n':'1d4','b':0,'t':'x'}},{'id':'b','v':{'n':2,'b':true,'t':'7'}}]";
    OK(IMPORT_JSON("t.json", json, .types = TEXTS("v.n=json", "v.b=json")));
    HOLDS("t", "[{'id':'a','v':{'n':'1d4','b':0,'t':'x'}},{'id':'b','v':{'n':9,'b':true,'t':'7'}}]");

    // The text '7' would become a number.
    FAILS(IMPORT_JSON("t.json", json, .types = TEXTS("v.t=json")), TL_ERR_CONFLICT,
          "in the file too and add --prefer file");
    json = "[{'id':'a','v':{'n':'1d4','b':0,'t':5}},{'id':'b','v':{'n':9,'b':true,'t':'7'}}]";
    OK(IMPORT_JSON("t.json", json, .types = TEXTS("v.t=json"), .prefer = TL_PREFER_THEIRS));
    HOLDS("t", json);
}

Test(paths, a_member_that_seems_renamed_gets_a_warning) {
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'o':{'n':1,'none':null,'gone':2}}]}]",
                   .types = TEXTS("v=struct")));
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'o':{'n':1},'beside':1}]}]", PLAINLY));
    cr_assert_str_empty(warnings);
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'o':{'n':1,'more':1}}]}]", PLAINLY));
    cr_assert_str_empty(warnings);
    OK(IMPORT_JSON("t.json", "[{'id':'a','v':[{'o':{'m':1,'more':1}}]}]", PLAINLY));
    WARNED("'taula field DB t.v.o.n --rename m'");

    OK(IMPORT_JSON("u.json", "[{'id':'x','v':[{'k':'a'}]}]", .refs = TEXTS("v.k=t")));
    OK(IMPORT_JSON("u.json", "[{'id':'x','v':[{'key':'a'}]}]", PLAINLY));
    WARNED("--ref 'u.v.key=t'");
    OK(IMPORT_JSON("u.json", "[{'id':'x','v':[{'key':'a'}]}]", .refs = TEXTS("u.v.key=t")));
    IS_TYPED("u", "{k:ref(t),key:ref(t)}[]");
    HOLDS("u", "[{'id':'x','v':[{'key':'a'}]}]");
}

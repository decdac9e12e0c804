// CSV as people save it.
#include <stdio.h>
#include <stdlib.h>

#include "import/project.h"

TestSuite(forms, .init = project_start, .fini = project_finish);

static const char clean[] = "[{'id':1,'name':'Épée','weight':1.5},{'id':2,'name':'Bow','weight':12}]";

Test(forms, every_saved_form_gives_the_clean_result) {
    static const char *const forms[] = {
        "id,name,weight\n1,Épée,1.5\n2,Bow,12\n",
        "\xef\xbb\xbfid,name,weight\r\n1,Épée,1.5\r\n2,Bow,12",
        "id,name,weight\r1,Épée,1.5\r2,Bow,12\r\x1a",
        "id,name,weight\n1,Épée,1.5\r\n2,Bow,12\r",
        "id;name;weight\n1;Épée;1,5\n2;Bow;12\n",
        "id;name;weight\n1;Épée;1.5\n2;Bow;12\n",
        "id\tname\tweight\n1\tÉpée\t1,50\n2\tBow\t12,00\n",
        "id|name|weight\n1|Épée|1.5\n2|Bow|12\n",
        "sep=:\nid:name:weight\n1:Épée:1.5\n2:Bow:12\n",
        "\"sep=;\"\nid;name;weight\n1;Épée;1,5\n2;Bow;12\n",
        "\"id\",\"name\",\"weight\"\n\"1\",\"Épée\",\"1.5\"\n\"\",\"\",\"\"\n\"2\",\"Bow\",\"12\"\n",
        "id, name, weight\n1, \"Épée\", 1.5\n2, Bow, 12\n",
        "id ,name , weight\n 1 ,Épée,  1.5\n2,Bow,12\xc2\xa0\n",
        "id,name,weight\n1.0,Épée,15e-1\n2.0,Bow,1.2E+1\n",
        "\n\nid,name,weight\n\n1,Épée,1.5\n  \n,,\n2,Bow,12\n,,\n\n",
        "id,name,weight,,\n1,Épée,1.5,,\n2,Bow,12,,,,\n",
        ",id,,name,weight\n,1,,Épée,1.5\n,2,,Bow,12\n",
        "Weapons\n\nid,name,weight\n1,Épée,1.5\n2,Bow,12\n",
        "Weapons,,\nid,name,weight\n1,Épée,1.5\n2,Bow,12\n",
        "Weapons, as of May\nid;name;weight\n1;Épée;1,5\n2;Bow;12\n",
        "Exported,2026-01-02\nBy,someone\n\nid,name,weight\n1,Épée,1.5\n2,Bow,12\n",
        "# made, not edited, ever\n// v2\nid,name,weight\n# blades\n1,Épée,1.5\n# bows,,\n2,Bow,12\n",
        "id,name,weight\n1,Épée,1.5\n\xef\xbb\xbfid,name,weight\n2,Bow,12\n",
        "#id,name,weight\n1,Épée,1.5\n2,Bow,12\n",
        "# id,name,weight\n1,Épée,1.5\n2,Bow,12\n",
        "#\tAll\t\t\n#\tid\tname\tweight\n#\tint\ttext\tfloat\n\t1\tÉpée\t1.5\n#\t9\tOld\t1\n\t2\tBow\t12\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++, start_afresh()) {
        cr_assert_eq(IMPORT("items.csv", forms[i], PLAINLY), TL_OK, "form %zu: %s", i, tl_last_error());
        cr_assert_str_eq(as_json("items"), clean, "form %zu gives %s", i, as_json("items"));
        cr_assert_str_eq(types_of("items"), "Itr", "form %zu", i);
    }
}

Test(forms, wide_encodings_are_read_in_either_order_by_their_mark_or_an_option) {
    static const char latin[] = "id\tname\tweight\r\n1\t\xc9p\xe9\x65\t1.5\r\n2\tBow\t12\r\n";
    for (size_t form = 0; form < 6; form++, start_afresh()) {
        const size_t big = form & 1, unit = form < 4 ? 2 : 4, marked = form >= 2;
        unsigned char wide[4 * sizeof latin] = {0};
        if (marked) wide[big ? unit - 1 : 0] = 0xff, wide[big ? unit - 2 : 1] = 0xfe;
        for (size_t i = 0; latin[i]; i++)
            wide[(marked + i) * unit + (big ? unit - 1 : 0)] = (unsigned char)latin[i];
        file_write("items.txt", wide, (marked + strlen(latin)) * unit);
        tl_import_desc desc = {.paths = TEXTS(".")};
        if (!marked) FAILS(import_as_is(desc), TL_ERR_FORMAT, "--encoding utf-16le");
        desc.encoding = big && !marked ? "utf-16be" : "utf-16le";
        OK(import_as_is(desc));
        HOLDS("items", clean);
    }
}

Test(forms, what_is_ambiguous_names_its_option) {
    FAILS(IMPORT("t.csv", "id,name\n1,\xb3\xa4\xbd\xa3\n", PLAINLY), TL_ERR_FORMAT,
          "t.csv: line 2, column 3: the byte 0xb3 is not UTF-8");
    FAILED(TL_ERR_FORMAT, "--encoding");
    OK(IMPORT("t.csv", "id,name\n1,\xb3\xa4\xbd\xa3\n", .encoding = "gbk"));
    HOLDS("t", "[{'id':1,'name':'长剑'}]");
    FAILS(IMPORT("u.csv", "a\nééé\xff\n", PLAINLY), TL_ERR_FORMAT, "line 2, column 4: the byte 0xff");
    FAILS(IMPORT("u.csv", "a\nb\n", .encoding = "klingon"), TL_ERR_ARG, "klingon");

    FAILS(IMPORT("p.csv", "id;price\n1;5\n2;1,234\n", PLAINLY), TL_ERR_FORMAT,
          "line 3, column 2 (price): '1,234' could be thousands or a fraction; give --decimal");
    OK(IMPORT("p.csv", "id;price\n2;1,234\n", .decimal = '.', .table = "a"));
    OK(IMPORT("p.csv", "id;price\n2;1,234\n", .decimal = ',', .table = "b"));
    OK(IMPORT("p.csv", "id;price\n2;1,234\n", .types = TEXTS("price=text"), .table = "c"));
    HOLDS("a", "[{'id':2,'price':1234}]");
    HOLDS("b", "[{'id':2,'price':1.234}]");
    HOLDS("c", "[{'id':2,'price':'1,234'}]");
    OK(IMPORT("p.csv", "id;price\n2;1,235\n", .table = "b"));
    HOLDS("b", "[{'id':2,'price':1.235}]");
    FAILS(IMPORT("l.csv", "id,drops\n1,\"101,102,103\"\n", PLAINLY), TL_ERR_FORMAT, "--type 'l.drops=text'");
}

Test(forms, the_rest_of_a_file_settles_its_numbers) {
    OK(IMPORT("a.csv",
              "x;y;z\n1.234,5;1,234;12\xc2\xa0"
              "345\n",
              PLAINLY));
    HOLDS("a", "[{'x':1234.5,'y':1.234,'z':12345}]");
    OK(IMPORT("b.csv", "x,list,address\n\"1,234.5\",\"1,2\",10.100.200.250\n", PLAINLY));
    HOLDS("b", "[{'x':1234.5,'list':'1,2','address':'10.100.200.250'}]");
}

Test(forms, types_come_from_the_whole_column_and_lose_nothing) {
    OK(IMPORT("t.csv",
              "a,b,c,d,e,f,g,h,i,j,k,l\n"
              "1,1,7,00000000000000001000000000000000,1,1,TRUE,,0.5,1,nan,+15551234567\n"
              ",2.5,007,1234567890123456e123456789012345,18446744073709551615,18446744073709551616,false,,"
              "9007199254740993,-inf,inf,2\n",
              PLAINLY));
    cr_assert_str_eq(types_of("t"), "irttutbttrtt");
    cr_assert_str_eq(as_csv("t"), "a,b,c,d,e,f,g,h,i,j,k,l\n"
                                  "1,1,7,00000000000000001000000000000000,1,1,true,,0.5,1,nan,+15551234567\n"
                                  ",2.5,007,1234567890123456e123456789012345,18446744073709551615,"
                                  "18446744073709551616,false,,9007199254740993,'-inf,inf,2\n");
    OK(IMPORT("u.csv", "id,n\n1.1,1\n1.10,2\n2,3\n3,n/a\n", PLAINLY));
    cr_assert_str_eq(types_of("u"), "Tt");
    WARNED("line 5, column 2 (n): 'n/a' is no number");
    OK(IMPORT("v.csv", "a,b\n007,1\n", .types = TEXTS("v.a=int", "v.b=bool")));
    HOLDS("v", "[{'a':7,'b':true}]");
}

Test(forms, text_is_kept_as_it_is) {
    OK(IMPORT(
        "t.csv",
        "colour,note\n#ff0000, two spaces  \n#1,\"a \"\"b\"\"\r\nc\"\n\"# x\",5\" nail\nx,\"Old\" one\n",
        PLAINLY));
    HOLDS("t", "[{'colour':'#ff0000','note':' two spaces  '},{'colour':'#1','note':'a "
               "\\'b\\'\\r\\nc'},{'colour':'# x','note':'5\\' nail'},"
               "{'colour':'x','note':'\\'Old\\' one'}]");
    OK(IMPORT("one.csv", "line\nwait; then go\nstop\nno\n", PLAINLY));
    HOLDS("one", "[{'line':'wait; then go'},{'line':'stop'},{'line':'no'}]");

    OK(IMPORT("rank.csv", "#,name\n1,a\n", PLAINLY));
    HOLDS("rank", "[{'#':1,'name':'a'}]");
}

Test(forms, a_mark_on_the_header_does_not_make_comments_of_the_rows) {
    OK(IMPORT("a.csv", "#colour,name\n#ff0000,red\n#00ff00,green\n", PLAINLY));
    HOLDS("a", "[{'colour':'#ff0000','name':'red'},{'colour':'#00ff00','name':'green'}]");
    OK(IMPORT("b.csv", "#,name\n#1,Ann\n#2,Bo\n", PLAINLY));
    HOLDS("b", "[{'#':'#1','name':'Ann'},{'#':'#2','name':'Bo'}]");
    OK(IMPORT("c.csv", "#,id,name\n#type,int,string\n,1,Ann\n", PLAINLY));
    HOLDS("c", "[{'id':1,'name':'Ann'}]");
}

Test(forms, columns_without_names_of_their_own_get_some) {
    OK(IMPORT("t.csv", "id,,x,x,x_2\n1,a,b,c,d\n", PLAINLY));
    HOLDS("t", "[{'id':1,'column_2':'a','x':'b','x_3':'c','x_2':'d'}]");
    OK(IMPORT("frame.csv", ",name\nx,a\ny,b\n", PLAINLY));
    HOLDS("frame", "[{'column_1':'x','name':'a'},{'column_1':'y','name':'b'}]");
    OK(IMPORT("empty.csv", "id,name\n", PLAINLY));
    cr_assert_str_eq(as_csv("empty"), "id,name\n");
    OK(IMPORT("low.csv", "a,b\nunit,unit\nx,y\n1,2\n", .header_line = 3));
    HOLDS("low", "[{'x':1,'y':2}]");
}

Test(forms, a_fault_is_named_by_its_place) {
    FAILS(IMPORT("t.csv", "a,b\n\"1\n\",\"open\n2,x\n", PLAINLY), TL_ERR_FORMAT,
          "t.csv: line 3, column 2: the quote that opens this cell is never closed");
    FAILS(IMPORT("t.csv", "a,b\n1,\"open\n2,\"x\"\n", PLAINLY), TL_ERR_FORMAT, "line 2, column 2: the quote");
    FAILS(IMPORT("t.csv", "a,b\n1,2\n3,4,5\n", PLAINLY), TL_ERR_FORMAT,
          "line 3, column 3: '5' is past the header's 2 columns");
    FAILS(IMPORT("t.csv", " \n", PLAINLY), TL_ERR_FORMAT, "t.csv: the file is empty");
    FAILS(IMPORT("t.csv", "PK\3\4...", PLAINLY), TL_ERR_FORMAT, "workbook");
    FAILS(IMPORT("missing.csv", "a\n", PLAINLY), TL_ERR_ARG, "--table");
    file_write("t.csv", "a,b\nlong text,x\0y\n", 18);
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS("t.csv")}), TL_ERR_FORMAT,
          "line 2, column 12: text cannot hold a NUL");
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS("absent.csv")}), TL_ERR_NOT_FOUND, "absent.csv");
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS("t.csv/below.csv")}), TL_ERR_IO, "below.csv");
    FAILS(tl_import(db, &(tl_import_desc){0}, NULL), TL_ERR_ARG, "no paths");
}

Test(forms, a_given_separator_is_the_only_one) {
    OK(IMPORT("t.csv", "a,b:c\nx,y:2\n", .separator = ':'));
    HOLDS("t", "[{'a,b':'x,y','c':2}]");
    FAILS(IMPORT("t.csv", "a\n", .separator = '"'), TL_ERR_ARG, "--separator");
}

Test(forms, the_limits_hold_exactly) {
    char *text = malloc(TL_MAX_IMPORT_CELL + 8);
    cr_assert_not_null(text);
    memset(text, 'x', TL_MAX_IMPORT_CELL + 8);
    text[1] = '\n', text[TL_MAX_IMPORT_CELL + 3] = '\0';
    FAILS(IMPORT("t.csv", text, PLAINLY), TL_ERR_LIMIT, "line 2, column 1: the cell is larger");
    text[TL_MAX_IMPORT_CELL + 2] = '\0';
    OK(IMPORT("t.csv", text, PLAINLY));
    start_afresh();
    size_t length = 0, last = 0;
    for (int i = 0; i <= TL_MAX_IMPORT_COLUMNS; i++)
        last = length, length += (size_t)snprintf(text + length, 16, "c%d,", i);
    FAILS(IMPORT("t.csv", text, PLAINLY), TL_ERR_LIMIT, "limit of 1999 columns");
    text[last] = '\0';
    OK(IMPORT("t.csv", text, PLAINLY));
    free(text);
}

Test(forms, a_separator_that_could_start_a_comment_only_ends_an_empty_cell) {
    cr_assert_eq(IMPORT("hashes.csv", "a#b\n#2\n3#4\n", .separator = '#'), TL_OK, "%s", tl_last_error());
    HOLDS("hashes", "[{'a':null,'b':2},{'a':3,'b':4}]");
    cr_assert_eq(IMPORT("slashes.csv", "sep=/\na/b/c\n//3\n", PLAINLY), TL_OK, "%s", tl_last_error());
    HOLDS("slashes", "[{'a':null,'b':null,'c':3}]");
}

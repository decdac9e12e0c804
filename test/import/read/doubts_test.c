// Files that have two readings. Each is refused, an option settles it, and the table remembers that.
#include "import/project.h"

TestSuite(doubts, .init = project_start, .fini = project_finish);

static const char *const as_text[] = {"t.n=text"};
static const char *const as_real[] = {"t.n=real"};
#define AS_TEXT                                                                                              \
    {                                                                                                        \
        .types = { as_text, 1 }                                                                              \
    }
#define AS_REAL                                                                                              \
    {                                                                                                        \
        .types = { as_real, 1 }                                                                              \
    }

typedef struct doubt {
    const char *text;
    const char *place, *option; // in the refusal
    tl_import_desc settled;
    const char *rows;
} doubt;

static void check_doubt(const char *path, const doubt *one) {
    start_afresh();
    cr_expect_eq(IMPORT(path, one->text, PLAINLY), TL_ERR_FORMAT, "no refusal of:\n%s", one->text);
    const char *error = tl_last_error();
    cr_expect(strstr(error, one->place) && strstr(error, one->option), "%s, in:\n%s", error, one->text);
    tl_import_desc desc = one->settled;
    for (int round = 1; round <= 2; round++) {
        desc.paths = (tl_texts){&path, 1};
        desc.reshape = true;
        desc.overwrite = true;
        cr_expect_eq(import_as_is(desc), TL_OK, "round %d: %s, in:\n%s", round, tl_last_error(), one->text);
        if (!tl_db_find_table(db, "t")) return;
        cr_expect_str_eq(as_json("t"), one->rows, "round %d gives %s, in:\n%s", round, as_json("t"),
                         one->text);
        desc = (tl_import_desc){0};
    }
}

#define CHECK_DOUBTS(path, doubts)                                                                           \
    for (size_t i = 0; i < sizeof(doubts) / sizeof *(doubts); i++)                                           \
    check_doubt(path, &(doubts)[i])

Test(doubts, a_header_may_be_data) {
    static const doubt doubts[] = {
        {"rat,3\nbat,5\n",
         "line 1",
         "--no-header",
         {.no_header = true},
         "[{'column_1':'rat','column_2':3},{'column_1':'bat','column_2':5}]"},
        {"key,3\n", "line 1", "--no-header", {.no_header = true}, "[{'column_1':'key','column_2':3}]"},
        {"a,x\nb,x\nc,x\n",
         "line 1",
         "--no-header",
         {.no_header = true},
         "[{'column_1':'a','column_2':'x'},{'column_1':'b','column_2':'x'},{'column_1':'c','column_2':'x'}]"},
        {"2026-01-02,rain\n",
         "line 1",
         "--no-header",
         {.no_header = true},
         "[{'column_1':'2026-01-02','column_2':'rain'}]"},
        {"rat,\nbat,5\n",
         "line 1",
         "--no-header",
         {.no_header = true},
         "[{'column_1':'rat','column_2':null},{'column_1':'bat','column_2':5}]"},
        {"bow,1d6\naxe,2d4\n",
         "line 1",
         "--no-header",
         {.no_header = true},
         "[{'column_1':'bow','column_2':'1d6'},{'column_1':'axe','column_2':'2d4'}]"},
        {"#1,Ann\n#2,Bo\n",
         "line 1",
         "--no-header",
         {.no_header = true},
         "[{'column_1':'#1','column_2':'Ann'},{'column_1':'#2','column_2':'Bo'}]"},
        {"name,1,2\nrat,5,6\n",
         "line 1",
         "--header-line 1",
         {.header_line = 1},
         "[{'name':'rat','1':5,'2':6}]"},
    };
    CHECK_DOUBTS("t.csv", doubts);
}

Test(doubts, two_rows_may_be_the_header) {
    static const doubt doubts[] = {
        {"line\nHello; friend\nBye; now\n",
         "line 1 or line 2",
         "--header-line 1",
         {.header_line = 1},
         "[{'line':'Hello; friend'},{'line':'Bye; now'}]"},
        {"line\nNo, no, no\nGo, go, go\n",
         "line 1 or line 2",
         "--header-line 1",
         {.header_line = 1, .separator = '\t'},
         "[{'line':'No, no, no'},{'line':'Go, go, go'}]"},
        {"tags\na;b;c\nd;e;f\n",
         "line 1 or line 2",
         "--header-line 1",
         {.header_line = 1},
         "[{'tags':'a;b;c'},{'tags':'d;e;f'}]"},
        {"Damage,,\nname,1,2\nrat,5,6\n",
         "line 1 or line 2",
         "--header-line 2",
         {.header_line = 2},
         "[{'name':'rat','1':5,'2':6}]"},
        {"Mobs,v2,\nname,kind,home\nrat,beast,den\n",
         "line 1 or line 2",
         "--header-line 2",
         {.header_line = 2},
         "[{'name':'rat','kind':'beast','home':'den'}]"},
        {"name,hp\nrat,3\n\nid,cost\n1,2\n",
         "line 1 or line 4",
         "--header-line 4",
         {.header_line = 4},
         "[{'id':1,'cost':2}]"},
        {"# name,hp\nrat,n/a\nbat,3\n",
         "line 1 or line 2",
         "--header-line 1",
         {.header_line = 1},
         "[{'name':'rat','hp':'n/a'},{'name':'bat','hp':'3'}]"},
        {"\"Mobs\nid,hp\n1,3\n", "line 1", "--no-quotes", {.header_line = 2}, "[{'id':1,'hp':3}]"},
    };
    CHECK_DOUBTS("t.csv", doubts);
}

Test(doubts, a_row_may_be_a_note) {
    static const char rat[] = "[{'id':'rat','hp':3}]";
    static const char one[] = "[{'id':1,'hp':3}]";
    static const doubt doubts[] = {
        {"id,hp\nrat,3\nTotal,3\n", "line 3", "--skip-notes", {.skip_notes = true}, rat},
        {"id,hp\nrat,3\nTotal,3\n\nFrom the wiki,\n", "line 3", "--skip-notes", {.skip_notes = true}, rat},
        {"id,hp\nrat,3\n\nFrom the wiki,\n", "line 4", "--skip-notes", {.skip_notes = true}, rat},
        {"id,hp\n,points\nrat,3\n", "line 2", "--skip-notes", {.skip_notes = true}, rat},
        {"id,hp\nrat,3\n# bat,5\n", "line 3", "--skip-notes", {.skip_notes = true}, rat},
        {"```csv\nid,hp\nrat,3\n```\n", "line 4", "--skip-notes", {.skip_notes = true}, rat},
        {"id,hp\nNumber,Health\n1,3\n", "line 2", "--skip-notes", {.skip_notes = true}, one},
        {"id,hp\ntext,kg\nrat,3\n", "line 2", "--skip-notes", {.skip_notes = true}, rat},
        {"id,hp\n1,3\n2,4\n,7\n",
         "line 4",
         "--skip-notes",
         {.skip_notes = true},
         "[{'id':1,'hp':3},{'id':2,'hp':4}]"},
        {"id,hp\nBeasts,\n1,3\n", "line 2", "--skip-notes", {.skip_notes = true}, one},
        {"id,hp\n1,3\n\"From here, and there\",\n", "line 3", "--skip-notes", {.skip_notes = true}, one},
        {"id,hp\n1,3\n#2,5\n", "line 3", "--skip-notes", {.skip_notes = true}, one},
        {"id,hp\nrat,3\nsum,3\n",
         "line 3",
         "--keep-notes",
         {.keep_notes = true},
         "[{'id':'rat','hp':3},{'id':'sum','hp':3}]"},
        {"id,n\n# of players,\n",
         "line 2",
         "--keep-notes",
         {.keep_notes = true},
         "[{'id':'# of players','n':null}]"},
        {"id,n\nstring,int\nrat,3\nsum,3\n",
         "line 4",
         "--keep-notes",
         {.keep_notes = true},
         "[{'id':'rat','n':3},{'id':'sum','n':3}]"},
        {"a,b\nint,long\nreal,double\n",
         "line 2",
         "--keep-notes",
         {.keep_notes = true},
         "[{'a':'int','b':'long'},{'a':'real','b':'double'}]"},
    };
    CHECK_DOUBTS("t.csv", doubts);
    FAILS(IMPORT("u.csv", "id,hp\n1,3\n\nname,cost\nbow,2\n", PLAINLY), TL_ERR_FORMAT, "line 4, with 'name'");
    FAILS(IMPORT("u.csv", "id,a,b\n1,Hello\nthere,calm\n2,x,y\n", PLAINLY), TL_ERR_FORMAT,
          "line 3, with 'there'");
}

Test(doubts, quotes_may_be_part_of_the_text) {
    static const doubt tabs[] = {
        {"id\ta\n1\t\"Go,\n2\tnow\"\n",
         "line 2, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':1,'a':'\\'Go,'},{'id':2,'a':'now\\''}]"},
        {"id\ta\n1\t\"Go,\n2\tnow\"\n",
         "line 2, column 2",
         "--quotes",
         {.quotes = true},
         "[{'id':1,'a':'Go,\\n2\\tnow'}]"},
        {"id\ta\n1\t\"Aye\"\n",
         "line 2, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':1,'a':'\\'Aye\\''}]"},
        {"id\ta\n1\t\"No, sir\"\n2\t5\" nail\n",
         "line 2, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':1,'a':'\\'No, sir\\''},{'id':2,'a':'5\\' nail'}]"},
        {"id\ta\tb\n1\t\"x\ty\"\n",
         "line 2, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':1,'a':'\\'x','b':'y\\''}]"},
        {"id\ta\n1\t\"Go\n",
         "line 2, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':1,'a':'\\'Go'}]"},
        {"id\ta\n1\t\"\"\n2\t\"Go\n",
         "line 3, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':1,'a':'\\'\\''},{'id':2,'a':'\\'Go'}]"},
    };
    CHECK_DOUBTS("t.tsv", tabs);
    static const doubt commas[] = {
        {"id,a\n1,\"\n2,\"\n",
         "line 2, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':1,'a':'\\''},{'id':2,'a':'\\''}]"},
        {"id,a\r\nx,\"Go\r\ny,now\"\r\n",
         "line 2, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':'x','a':'\\'Go'},{'id':'y','a':'now\\''}]"},
        {"id,a,b\nx,\"Go,u\ny,v,w\"\n",
         "line 2, column 2",
         "--no-quotes",
         {.no_quotes = true},
         "[{'id':'x','a':'\\'Go','b':'u'},{'id':'y','a':'v','b':'w\\''}]"},
    };
    CHECK_DOUBTS("t.csv", commas);
}

Test(doubts, two_separators_may_fit) {
    static const doubt doubts[] = {
        {"a;b,c\nx;y,z\n", "line 1", "--separator semicolon", {.separator = ';'}, "[{'a':'x','b,c':'y,z'}]"},
        {"a;b,c\nx;y,z\n", "line 1", "--separator comma", {.separator = ','}, "[{'a;b':'x;y','c':'z'}]"},
    };
    CHECK_DOUBTS("t.csv", doubts);
}

Test(doubts, a_number_may_be_something_else) {
    static const doubt doubts[] = {
        {"id\tn\n1\t1,2\n", "line 2, column 2", "t.n=text", AS_TEXT, "[{'id':1,'n':'1,2'}]"},
        {"id\tn\n1\t1,2\n", "line 2, column 2", "--decimal comma", {.decimal = ','}, "[{'id':1,'n':1.2}]"},
        {"id,n\n1,\"1,2\"\n", "line 2, column 2", "--decimal comma", {.decimal = ','}, "[{'id':1,'n':1.2}]"},
        {"id;n\n1;1,2\n2;3,10\n", "line 3, column 2", "t.n=text", AS_TEXT,
         "[{'id':1,'n':'1,2'},{'id':2,'n':'3,10'}]"},
        {"id,n\n1,\"101,102\"\n", "line 2, column 2", "t.n=text", AS_TEXT, "[{'id':1,'n':'101,102'}]"},
        {"id,n\n1,\"101,102\"\n",
         "line 2, column 2",
         "--decimal point",
         {.decimal = '.'},
         "[{'id':1,'n':101102}]"},
        {"id,n\n1,1.9\n2,1.10\n", "line 3, column 2", "t.n=text", AS_TEXT,
         "[{'id':1,'n':'1.9'},{'id':2,'n':'1.10'}]"},
        {"id,n\n1,2.3\n2,2.20\n", "line 3, column 2", "=real", AS_REAL,
         "[{'id':1,'n':2.3},{'id':2,'n':2.2}]"},
        {"id;n;kg\n1;1.10;0,5\n", "line 2, column 2", "t.n=text", AS_TEXT, "[{'id':1,'n':'1.10','kg':0.5}]"},
        {"id,n\n1,202e20\n", "line 2, column 2", "t.n=text", AS_TEXT, "[{'id':1,'n':'202e20'}]"},
        {"id,n\n1,25e1\n", "line 2, column 2", "=real", AS_REAL, "[{'id':1,'n':250.0}]"},
        {"id;n\n1;1.250\n", "line 2, column 2", "--decimal comma", {.decimal = ','}, "[{'id':1,'n':1250}]"},
        {"id\tn\n1\t1.250\n", "line 2, column 2", "--decimal point", {.decimal = '.'}, "[{'id':1,'n':1.25}]"},
        {"id,n\n1,1.250\n2,980\n",
         "line 2, column 2",
         "--decimal comma",
         {.decimal = ','},
         "[{'id':1,'n':1250},{'id':2,'n':980}]"},
        {"id;n\n1;1.250.000\n",
         "line 2, column 2",
         "--decimal comma",
         {.decimal = ','},
         "[{'id':1,'n':1250000}]"},
    };
    CHECK_DOUBTS("t.csv", doubts);
}

Test(doubts, a_later_cell_is_not_changed_to_fit_its_field) {
    static const char *const files[] = {"id,n\na,112233\nb,000080\n", "id,n\na,112233\nb,202e20\n",
                                        "id,n\na,112233\nb,\"1,2\"\n"};
    OK(IMPORT("t.csv", "id,n\na,112233\n", PLAINLY));
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        FAILS(IMPORT("t.csv", files[i], PLAINLY), TL_ERR_FORMAT, "line 3, column 2 (n)");
        FAILED(TL_ERR_FORMAT, "--type 't.n=text'");
    }
    OK(IMPORT("t.csv", files[0], .types = TEXTS("n=int")));
    HOLDS("t", "[{'id':'a','n':112233},{'id':'b','n':80}]");
}

Test(doubts, bytes_that_are_not_utf8_need_their_encoding) {
    static const doubt doubts[] = {
        {"id\n\xa3uk\n", "line 2, column 1", "windows-1252", {.encoding = "windows-1250"}, "[{'id':'Łuk'}]"},
    };
    CHECK_DOUBTS("t.csv", doubts);
    FAILS(IMPORT("u.csv", "\xef\xbb\xbfid\na\xf4\x90\x80\x80\n", PLAINLY), TL_ERR_FORMAT, "line 2, column 2");
    FAILS(IMPORT("u.csv", "id\na\xf4\x90\x80\x80\n", .encoding = "utf8"), TL_ERR_FORMAT, "line 2, column 2");
}

Test(doubts, opposite_options_are_refused) {
    FAILS(IMPORT("t.csv", "a\n", .quotes = true, .no_quotes = true), TL_ERR_ARG, "not both");
    FAILS(IMPORT("t.csv", "a\n", .keep_notes = true, .skip_notes = true), TL_ERR_ARG, "not both");
    FAILS(IMPORT("t.csv", "a\n", .header_line = 1, .no_header = true), TL_ERR_ARG, "not both");
}

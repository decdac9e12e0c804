// Files that have one sensible reading, and so need no option.
#include "import/project.h"

TestSuite(readings, .init = project_start, .fini = project_finish);

typedef struct reading {
    const char *text, *rows;
} reading;

static void check_readings(const char *path, const reading *readings, size_t count) {
    for (const reading *one = readings; one < readings + count; one++) {
        start_afresh();
        // What the first import leaves behind must not change the second.
        for (int round = 1; round <= 2; round++) {
            cr_expect_eq(IMPORT(path, one->text, PLAINLY), TL_OK, "round %d: %s, in:\n%s", round,
                         tl_last_error(), one->text);
            if (!tl_db_find_table(db, "t")) break;
            cr_expect_str_eq(as_json("t"), one->rows, "round %d gives %s, in:\n%s", round, as_json("t"),
                             one->text);
        }
    }
}

#define CHECK_READINGS(path, readings) check_readings(path, readings, sizeof(readings) / sizeof *(readings))

Test(readings, the_header_is_found) {
    static const char mobs[] = "[{'name':'rat','hp':3},{'name':'bat','hp':5}]";
    static const char kinds[] =
        "[{'name':'rat','kind':'beast','home':'den'},{'name':'imp','kind':'demon','home':null}]";
    static const reading readings[] = {
        {"Mobs\nname,hp\nrat,3\nbat,5\n", mobs},
        {"Mobs,\n,\nname,hp\n,\nrat,3\nbat,5\n", mobs},
        {",Mobs,\n,,\n,name,hp\n,rat,3\n,bat,5\n", mobs},
        {"Mobs\n\nname; hp\nrat; 3\nbat; 5\n", mobs},
        {"name,hp\r\r\nrat,3\r\r\nbat,5\r\r\n", mobs},
        {"# made, not edited\nname,hp\nrat,3\nbat,5\n", mobs},
        {"#name,hp\nrat,3\nbat,5\n", mobs},
        {"name,hp\nrat,3\nname,hp\nbat,5\n", mobs},
        {"name,hp\nrat,3\n# flying\nbat,5\n", mobs},
        {"name,kind,home\nrat,beast,den\nimp,demon,\n", kinds},
        {"Mobs,,\nname,kind,home\nrat,beast,den\nimp,demon,\n", kinds},
        {"# by hand\nname,kind,home\nrat,beast,den\nimp,demon,\n", kinds},
        {"# id,name\nrat,Rat\n", "[{'id':'rat','name':'Rat'}]"},
        {"# id, name, and so on\nid,name\n1,a\n", "[{'id':1,'name':'a'}]"},
        {"id,1,2\nrat,5,6\n", "[{'id':'rat','1':5,'2':6}]"},
        {"\"level\",\"1\"\n2,5\n", "[{'level':2,'1':5}]"},
        {",Stats,,Loot\nid,hp,mp,gold\n1,2,3,4\n", "[{'id':1,'hp':2,'mp':3,'gold':4}]"},
        {"a,b,\nw,x,\ny,z,odd\n", "[{'a':'w','b':'x','column_3':null},{'a':'y','b':'z','column_3':'odd'}]"},
        {"name,value\ntitle,Rats\nw,8\nh,6\n",
         "[{'name':'title','value':'Rats'},{'name':'w','value':'8'},{'name':'h','value':'6'}]"},
        {"symbol,name\n#,wall\n.,floor\n", "[{'symbol':'#','name':'wall'},{'symbol':'.','name':'floor'}]"},
        {"#,name\n#,wall\n.,floor\n", "[{'#':'#','name':'wall'},{'#':'.','name':'floor'}]"},
        {"name,hp\nrat,n/a\nbat,5\n", "[{'name':'rat','hp':'n/a'},{'name':'bat','hp':'5'}]"},
        {"name,hp\nrat,3\nbat,\n", "[{'name':'rat','hp':3},{'name':'bat','hp':null}]"},
        {"name,hp\nrat,3\n\"Total\",3\n", "[{'name':'rat','hp':3},{'name':'Total','hp':3}]"},
    };
    CHECK_READINGS("t.csv", readings);
}

Test(readings, a_row_of_types_gives_the_types) {
    static const char rows[] = "[{'id':1,'code':'7','cost':2.0}]";
    static const reading readings[] = {
        {"id,code,cost\nint,string,float\n1,7,2\n", rows},
        {"id,code,cost\n#int,string,float\n1,7,2\n", rows},
        {"\"id\",\"code\",\"cost\"\n\"int\",\"string\",\"float\"\n\"1\",\"7\",\"2\"\n", rows},
        {"##var,id,code,cost\n##type,int,string,float\n##,Number,Code,Cost\n,1,7,2\n##,2,8,3\n", rows},
        {"#,All\n#,id,code,cost\n#,int,string,float\n,1,7,2\n", rows},
        {"##var,id,text\n##type,string,string\n,hi,Hello\n", "[{'id':'hi','text':'Hello'}]"},
        {"##var,id,next\n##type,int,int?\n,1,null\n", "[{'id':1,'next':null}]"},
        {"id,a,b\nint,Rarity,Slot\n1,rare,hand\n", "[{'id':1,'a':'rare','b':'hand'}]"},
        {"id,text\nstring,string\nhi,Hello\n", "[{'id':'hi','text':'Hello'}]"},
    };
    CHECK_READINGS("t.csv", readings);
    FAILS(IMPORT("u.csv", "id,n\nint,int\n1,2\n2,2.5\n", PLAINLY), TL_ERR_FORMAT,
          "line 4, column 2 (n): '2.5'");
}

Test(readings, quotes_enclose_cells) {
    static const reading commas[] = {
        {"id,line\n1,\"Well,\nthen, go\"\n", "[{'id':1,'line':'Well,\\nthen, go'}]"},
        {"id,loot\n1,\"Loot:\ngold,silver\"\n", "[{'id':1,'loot':'Loot:\\ngold,silver'}]"},
        {"id,line\r\n1,\"a\n2,b\"\r\n", "[{'id':1,'line':'a\\n2,b'}]"},
        {"id,line\n1,\"Aye\"\n", "[{'id':1,'line':'Aye'}]"},
    };
    CHECK_READINGS("t.csv", commas);
    static const reading tabs[] = {
        {"id\tline\n1\t\"\"\"Aye\"\"\"\n2\t\"a\nb\"\n",
         "[{'id':1,'line':'\\'Aye\\''},{'id':2,'line':'a\\nb'}]"},
        {"\"id\"\t\"line\"\n1\t\"Aye\"\n", "[{'id':1,'line':'Aye'}]"},
        {"id\tline\n1\t\"Aye,\" he said\n", "[{'id':1,'line':'\\'Aye,\\' he said'}]"},
    };
    CHECK_READINGS("t.tsv", tabs);
}

Test(readings, the_separator_is_found) {
    static const reading readings[] = {
        {"id;kg, net\n1;1,5\n", "[{'id':1,'kg, net':1.5}]"},
        {"name,hp|mp\nrat,1|2\n", "[{'name':'rat','hp|mp':'1|2'}]"},
        {"name\tx,y\nrat\ta,b\n", "[{'name':'rat','x,y':'a,b'}]"},
        {"name;kg, net\na;1,5\nb;2\n", "[{'name':'a','kg, net':1.5},{'name':'b','kg, net':2}]"},
    };
    CHECK_READINGS("t.csv", readings);
}

Test(readings, numbers_are_numbers) {
    static const reading readings[] = {
        {"id,n\na,\"1,450\"\nb,980\n", "[{'id':'a','n':1450},{'id':'b','n':980}]"},
        {"id,n\na,\"250,000\"\nb,\"123,456,789\"\n", "[{'id':'a','n':250000},{'id':'b','n':123456789}]"},
        {"id,n\na,1.125\nb,2\n", "[{'id':'a','n':1.125},{'id':'b','n':2}]"},
        {"id,n\na,1.5\nb,2.50\n", "[{'id':'a','n':1.5},{'id':'b','n':2.5}]"},
        {"id,n\na,0.2\nb,0.20\n", "[{'id':'a','n':0.2},{'id':'b','n':0.2}]"},
        {"id,n\na,1.10\nb,1.25\n", "[{'id':'a','n':1.1},{'id':'b','n':1.25}]"},
        {"id,n\na,1.1\nb,1.10\nc,1.05\n", "[{'id':'a','n':1.1},{'id':'b','n':1.1},{'id':'c','n':1.05}]"},
        {"id,n\na,1e3\nb,25e-1\n", "[{'id':'a','n':1000},{'id':'b','n':2.5}]"},
        {"id;n;kg\na;1.250;0,5\n", "[{'id':'a','n':1250,'kg':0.5}]"},
        {"id;n;kg\na;1.250;0.5\n", "[{'id':'a','n':1.25,'kg':0.5}]"},
        {"id\tn\tkg\na\t1,450\t0.5\n", "[{'id':'a','n':1450,'kg':0.5}]"},
        {"id,n\na,\"1,05\"\nb,\"2,5\"\n", "[{'id':'a','n':1.05},{'id':'b','n':2.5}]"},
    };
    CHECK_READINGS("t.csv", readings);
}

Test(readings, what_is_no_number_stays_as_it_is) {
    static const reading readings[] = {
        {"id,n\na,\"1,2\"\nb,\"3,4,5\"\n", "[{'id':'a','n':'1,2'},{'id':'b','n':'3,4,5'}]"},
        {"id,n\na,1.10\nb,1.1\nc,1.2.3\n",
         "[{'id':'a','n':'1.10'},{'id':'b','n':'1.1'},{'id':'c','n':'1.2.3'}]"},
        {"id,n\na,202e20\nb,000080\n", "[{'id':'a','n':'202e20'},{'id':'b','n':'000080'}]"},
        {"id\n\"1,2\"\n\"3,10\"\n", "[{'id':'1,2'},{'id':'3,10'}]"},
        {"id,n\na,\" \"\n", "[{'id':'a','n':' '}]"},
    };
    CHECK_READINGS("t.csv", readings);
}

Test(readings, shift_jis_keeps_its_backslashes) {
    OK(IMPORT("t.csv", "id,path\n\x93\xfa,a\\b~\n", .encoding = "Shift_JIS"));
    HOLDS("t", "[{'id':'日','path':'a\\\\b~'}]");
}

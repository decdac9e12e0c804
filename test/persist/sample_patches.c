#include "persist/sample_patches.h"

#include "support/require.h"

static void fill(const sample *s) {
    REQUIRE_OK(tl_table_set_text(s->things, C, "tags", "[\"a\",\"b\",\"c\",\"d\",\"e\"]"));
    REQUIRE_OK(tl_table_set_text(s->things, C, "parts", "[{\"label\":\"lid\",\"weight\":1},{\"weight\":2}]"));
    REQUIRE_OK(tl_table_set_text(s->things, C, "blob", "0011223344"));
    for (uint64_t name = 'p'; name <= 's'; name++) {
        REQUIRE_OK(tl_entity_insert(s->db, id_of(name)));
        REQUIRE_OK(tl_link_add(s->likes, E, id_of(name)));
    }
}

static void patch(const sample *s) {
    REQUIRE_OK(tl_table_set_text(s->things, C, "", "{\"f32\":0.5,\"maybe\":4,\"part\":{\"weight\":3}}"));
    REQUIRE_OK(tl_table_set_text(s->things, C, "tags", "[\"x\",\"b\",\"c\",\"y\",\"e\"]"));
    REQUIRE_OK(tl_table_splice(s->things, C, "parts", 1, 0, (tl_list){&(Part){"hinge", 4}, 1}));
    REQUIRE_OK(tl_table_splice(s->things, C, "blob", 1, 2, (tl_list){0}));
    REQUIRE_OK(tl_table_set_value(s->things, C, "owner", tl_ref(id_of('p'))));
    REQUIRE_OK(tl_table_set_text(s->things, C, "grid[1]", "5"));
    REQUIRE_OK(tl_link_remove(s->likes, E, id_of('q')));
    REQUIRE_OK(tl_link_move(s->likes, E, id_of('s'), id_of('p')));
}

void sample_patch(const sample *s) {
    REQUIRE_OK(tl_db_set_author(s->db, SAMPLE_AUTHOR, 7));
    REQUIRE_OK(tl_db_begin(s->db, "Fill"));
    fill(s);
    REQUIRE_OK(tl_db_commit(s->db));
    REQUIRE_OK(tl_db_begin(s->db, "Patch"));
    patch(s);
    REQUIRE_OK(tl_db_commit(s->db));
}

// Members of a row that no field describes.
#include "db/picture.h"

typedef struct Part {
    int size;
    int handle; // no field
} Part;

typedef struct Mesh {
    int lod;
    int handle; // no field
    Part pair[2];
    tl_list parts;
} Mesh;

static const tl_field part_fields[] = {TL_FIELD(Part, size, TL_I32)};
static const tl_field mesh_fields[] = {
    TL_FIELD(Mesh, lod, TL_I32),
    TL_FIELD(Mesh, pair, TL_STRUCT, .count = 2, TL_FIELDS(part_fields)),
    TL_FIELD(Mesh, parts, TL_STRUCT, .list = true, .item_size = sizeof(Part), TL_FIELDS(part_fields)),
};
static const Mesh no_handles = {.handle = -1, .pair = {{0, -1}, {0, -1}}};
static const tl_table_desc mesh_desc = {
    .name = "meshes", .size = sizeof(Mesh), .defaults = &no_handles, TL_FIELDS(mesh_fields)};

static tl_table *meshes;

static void set_mesh(int value, int handle) {
    const Part part = {value, handle};
    OK(tl_table_set(meshes, A, &(Mesh){value, handle, {part, part}, {&part, 1}}));
}

static void mesh_is(int value, int handle, int in_list) {
    const Mesh *mesh = tl_table_get(meshes, A);
    const Part *part = mesh->parts.items;
    cr_assert(mesh->lod == value && mesh->pair[1].size == value && part->size == value);
    cr_assert(mesh->handle == handle && mesh->pair[1].handle == handle && part->handle == in_list,
              "the handles are %d, %d and %d", mesh->handle, mesh->pair[1].handle, part->handle);
}

static void open_meshes(void) {
    meshes = tl_db_add_table(db, &mesh_desc);
    set_mesh(1, 7);
}

DB_TEST(undescribed, a_rollback_restores_them) {
    open_meshes();
    for (int value = 1; value <= 2; value++) {
        OK(tl_db_begin(db, NULL));
        set_mesh(value, 8);
        OK(tl_db_rollback(db));
        mesh_is(1, 7, 7);
    }
    OK(tl_db_begin(db, NULL));
    ((Mesh *)tl_table_get_mut(meshes, A))->handle = 8;
    STEP(NULL, put(units, B, 1));
    OK(tl_db_rollback(db));
    mesh_is(1, 7, 7);
}

DB_TEST(undescribed, writing_them_is_no_change) {
    open_meshes();
    OBSERVE(.callback = log_match);
    OK(tl_db_record_changes(db, true));
    STEP("bind", set_mesh(1, 8));
    set_mesh(1, 9);
    HEARD("");
    tl_buffer changes;
    OK(tl_db_take_changes(db, &changes));
    cr_assert(tl_changes_empty(changes.data, changes.size) && !tl_db_history(db).steps);
    tl_buffer_free(&changes);
}

DB_TEST(undescribed, an_undo_leaves_them_alone_and_gives_a_returning_row_the_defaults) {
    open_meshes();
    STEP("edit", set_mesh(2, 8));
    STARVE_DB(tl_db_undo(db));
    mesh_is(1, 8, 8);
    STEP("delete", OK(tl_entity_destroy(db, A)));
    STARVE_DB(tl_db_undo(db));
    mesh_is(1, -1, 0);
}

DB_TEST(undescribed, a_load_keeps_them) {
    open_meshes();
    tl_buffer file;
    OK(tl_db_save_memory(db, &file));
    for (int value = 1; value <= 2; value++) {
        set_mesh(value, 8);
        OK(tl_db_load_memory(db, file.data, file.size));
        mesh_is(1, 8, 8);
    }
    OK(tl_entity_destroy(db, A));
    OK(tl_db_load_memory(db, file.data, file.size));
    mesh_is(1, -1, 0);
    tl_buffer_free(&file);
}

DB_TEST(undescribed, a_load_keeps_those_of_a_resource_that_the_file_lacks) {
    tl_buffer file;
    OK(tl_db_save_memory(db, &file));
    tl_table *screen = tl_db_add_resource(db, &mesh_desc);
    OK(tl_table_set(screen, NIL, &(Mesh){.lod = 1, .handle = 7}));
    OK(tl_db_load_memory(db, file.data, file.size));
    const Mesh *mesh = tl_table_get(screen, NIL);
    cr_assert(mesh->lod == 0 && mesh->handle == 7);
    tl_buffer_free(&file);
}

TABLE_TEST(undescribed, new_fields_keep_them_only_in_the_same_layout) {
    meshes = new_table(&mesh_desc);
    set_mesh(1, 7);
    tl_field fields[] = {mesh_fields[2], mesh_fields[1], mesh_fields[0], TL_FIELD(Mesh, handle, TL_I32)};
    fields[2].name = "level", fields[2].former_names = "lod";
    tl_table_desc desc = mesh_desc;
    desc.fields = fields;
    OK(tl_table_set_fields(meshes, &desc));
    mesh_is(1, 7, 7);
    desc.field_count++;
    OK(tl_table_set_fields(meshes, &desc));
    mesh_is(1, -1, 0);
}

/// Schema edits add, change and drop the tables, fields, indexes, links and layers of a database. Unlike a
/// program's declarations, such as tl_db_add_table(), they are part of a commit: they are rolled back,
/// undone, journalled and put in change sets together with the writes around them.
///
/// Each call does all of its work or none. It fails with TL_ERR_BUSY inside a query loop or a callback. It
/// fails with TL_ERR_ARG for anything that is transient or the library's own. It ends all mutable pointers,
/// and any other pointer to the rows or fields of a table that it changes.
///
/// Whatever is renamed keeps its handle, and notes its old name among its `former_names`. So older programs,
/// files and change sets still find it. An old name that has a comma in it is not noted.
///
/// Whatever is dropped loses its content and its observers, and its name is free. Its observers and feeds
/// still hear of each removal, and queries that require it match nothing. Its handle reads as empty, and
/// refuses writes with TL_ERR_NOT_FOUND, until the drop is undone.
#ifndef TAULA_SCHEMA_H
#define TAULA_SCHEMA_H

#include "grid.h"
#include "index.h"
#include "link.h"

TL_BEGIN_C

/* ---- Tables ---- */

/// Adds a record table, an attribute or a resource, whose rows are laid out from its fields: the `size` of
/// the description must be 0. Returns NULL on failure, with TL_ERR_EXISTS if the name is taken.
TL_API tl_table *tl_db_create_table(tl_db *db, tl_table_kind kind, const tl_table_desc *desc);

/// Renames a table, and the links of its references. Fields that have it as their `target` follow. Fails with
/// TL_ERR_EXISTS if the name is taken.
TL_API tl_status tl_table_rename(tl_table *table, const char *name);

/// Drops a table, which may be one that the program has declared. The entities of a record table are
/// destroyed. Fails with TL_ERR_RESTRICTED, and names them, if other entities or the fields of other tables
/// refer to it.
TL_API tl_status tl_table_drop(tl_table *table);

/* ---- Fields ---- */

// These fail with TL_ERR_ARG if the program has fixed the table's layout; see tl_table_info. A `path` has the
// names of the structs that lead to a field, without indexes, as in "drops.chance". The offsets and the
// `size` of a tl_field are ignored, so it may be a changed copy of one from tl_table_fields().

/// Adds a field after the others of the struct at the path `within`, or of the row if that is NULL. Every row
/// gets the field's default.
TL_API tl_status tl_table_add_field(tl_table *table, const char *within, const tl_field *field);

/// Gives a field another description: another name, type, default, rules or names of values. It keeps its
/// `former_names`. Fails with TL_ERR_CONFLICT, and names the rows, if a value would not stay the same.
///
/// Values of an enum or flags follow their names. To rename one, put the new name in the place of the old,
/// with the same value. The old name then stays at the end of the list, as a second name of that value.
TL_API tl_status tl_table_alter_field(tl_table *table, const char *path, const tl_field *field);

/// Puts a field just ahead of the field named `before` in the same struct, or last if `before` is NULL.
TL_API tl_status tl_table_move_field(tl_table *table, const char *path, const char *before);

/// Drops a field with its values, which an undo brings back. Fails with TL_ERR_RESTRICTED if it is part of
/// the natural key or of an index.
TL_API tl_status tl_table_drop_field(tl_table *table, const char *path);

/* ---- Indexes ---- */

/// Adds an index, and can fail as tl_table_add_index() can. Find it with tl_table_find_index().
TL_API tl_status tl_table_create_index(tl_table *table, const tl_index_desc *desc);

/// Drops an index that a schema edit or a load has added. Its handle ends when the drop is committed.
TL_API tl_status tl_index_drop(tl_index *index);

/* ---- Links ---- */

/// Adds a link, and can fail as tl_db_add_link() can.
TL_API tl_link *tl_db_create_link(tl_db *db, const tl_link_desc *desc);

/// Renames this direction of a link. This call and the next fail with TL_ERR_ARG for the link of a reference,
/// which follows its field.
TL_API tl_status tl_link_rename(tl_link *link, const char *name);

/// Drops a link with its edges.
TL_API tl_status tl_link_drop(tl_link *link);

/* ---- Layers, of a grid in a database ---- */

/// Adds a layer, and can fail as tl_grid_add_layer() can.
TL_API tl_layer *tl_grid_create_layer(tl_grid *grid, const tl_layer_desc *desc);

/// Renames a layer. Fails with TL_ERR_EXISTS if its grid has another of that name.
TL_API tl_status tl_layer_rename(tl_layer *layer, const char *name);

/// Drops a layer with its cells.
TL_API tl_status tl_layer_drop(tl_layer *layer);

TL_END_C
#endif

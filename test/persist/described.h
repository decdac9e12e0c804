// What a file must keep of a database besides its content.
#ifndef TEST_DESCRIBED_H
#define TEST_DESCRIBED_H

#include <taula/taula.h>

// Whether both have the same tables, fields, defaults, indexes and links, whatever their order and layout,
// and leaving out what is transient. If not, it prints a description that differs.
bool descriptions_equal(const tl_db *db, const tl_db *other);

#endif

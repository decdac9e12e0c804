// The rules of fields in files, diffs and merges.
#include "text/draft.h"

#define REQUIRED_AMMO "'ref', 'acyclic'", "'ref', 'required': true, 'acyclic'"

TEXT_TEST(rules, required_is_kept_by_both_formats_and_by_a_merge) {
    const char *draft = CHANGED(shop, REQUIRED_AMMO);
    tl_db *strict = db_of(draft);
    READS(draft_of(strict), draft);

    tl_buffer bytes;
    OK(tl_db_save_memory(strict, &bytes));
    tl_db *loaded = new_db();
    OK(tl_db_load_memory(loaded, bytes.data, bytes.size));
    tl_buffer_free(&bytes);
    const tl_field *fields = tl_table_fields(tl_db_find_table(loaded, "items"), NULL);
    cr_assert(fields[3].required && !fields[2].required);

    cr_assert(strstr(differences(db_of(shop), strict), "'required': true"));
    const outcome result =
        merged(db_of(shop), db_of(CHANGED(shop, "'price': 3", "'price': 5")), strict, TL_PREFER_NEITHER);
    READS(draft_of(result.db), CHANGED(draft, "'price': 3", "'price': 5"));
}

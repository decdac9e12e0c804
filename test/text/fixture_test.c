// Text that an earlier release wrote, with the forms that ordinary content never needs.
#include "persist/sample_rules.h"
#include "text/draft.h"

TEXT_TEST(fixture, rules_and_odd_values_of_version_1_load) {
    const tl_db *expected = sample_rules_fill(sample_rules_add(new_db()));
    tl_db *program = sample_rules_add(new_db()), *tool = new_db();
    OK(tl_db_load_any(program, FIXTURES "/1/rules.json"));
    OK(tl_db_load_any(tool, FIXTURES "/1/rules.json"));
    cr_assert(sample_rules_equal(program, expected));
    cr_assert(sample_rules_equal(tool, expected));
    cr_assert_eq(tl_db_unknown(program, NULL, 0), 0);
}

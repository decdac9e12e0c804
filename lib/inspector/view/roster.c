// Sharing rosters, and remembering the latest one of each table.
#include "inspector/view/roster.h"

#include <stdlib.h>

#include "tool/catalog.h"

typedef struct named_roster {
    tli_node node;
    tli_roster *roster;
    char table[];
} named_roster;

tli_roster *tli_roster_new(size_t capacity) {
    tli_roster *roster = malloc(sizeof *roster + capacity * sizeof(tl_id));
    if (!roster) return NULL;
    atomic_init(&roster->owners, 1);
    roster->count = 0;
    return roster;
}

tli_roster *tli_roster_share(tli_roster *roster) {
    if (!roster) return NULL;
    TLI_ASSERT(roster->owners > 0);
    atomic_fetch_add(&roster->owners, 1);
    return roster;
}

void tli_roster_release(void *object) {
    tli_roster *roster = object;
    if (roster && atomic_fetch_sub(&roster->owners, 1) == 1) free(roster);
}

static named_roster *find_named(tli_node *rosters, const char *table) {
    TLI_EACH_NODE (named_roster, named, rosters)
        if (strcmp(named->table, table) == 0) return named;
    return NULL;
}

tli_roster *tli_rosters_find(tli_node *rosters, const tl_table *table) {
    const named_roster *own = find_named(rosters, tl_table_name(table));
    if (own) return own->roster;
    // A table lists its former names as a field does.
    const tl_field renamed = {.former_names = tl_table_describe(table).former_names};
    tli_roster *latest = NULL;
    TLI_EACH_NODE (named_roster, named, rosters)
        if (tli_field_was_called(&renamed, named->table)) latest = named->roster;
    return latest;
}

tl_status tli_rosters_set(tli_node **rosters, const char *table, tli_roster *roster, tli_janitor *janitor) {
    named_roster *named = find_named(*rosters, table);
    if (!named) {
        const size_t size = strlen(table) + 1;
        named = calloc(1, sizeof *named + size);
        if (!named) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a view");
        memcpy(named->table, table, size);
        tli_list_append(rosters, &named->node);
    }
    if (named->roster == roster) return TL_OK;
    tli_janitor_discard(janitor, tli_roster_release, named->roster);
    named->roster = tli_roster_share(roster);
    return TL_OK;
}

void tli_rosters_free(tli_node **rosters) {
    tli_node *node = *rosters;
    *rosters = NULL;
    while (node) {
        named_roster *named = (named_roster *)(void *)node;
        node = node->next;
        tli_roster_release(named->roster);
        free(named);
    }
}

#include "inspector/view/roster.h"

#include <stdlib.h>

typedef struct entry {
    tli_node node;
    tli_roster *roster;
    char table[];
} entry;

tli_roster *tli_roster_new(size_t capacity) {
    tli_roster *roster = malloc(sizeof *roster + capacity * sizeof(tl_id));
    if (!roster) return NULL;
    atomic_init(&roster->owners, 1);
    roster->count = 0;
    return roster;
}

tli_roster *tli_roster_share(tli_roster *roster) {
    if (roster) atomic_fetch_add(&roster->owners, 1);
    return roster;
}

void tli_roster_release(void *own) {
    tli_roster *roster = own;
    if (roster && atomic_fetch_sub(&roster->owners, 1) == 1) free(roster);
}

static entry *find(tli_node *rosters, const char *table) {
    TLI_EACH_NODE (entry, one, rosters)
        if (strcmp(one->table, table) == 0) return one;
    return NULL;
}

tli_roster *tli_rosters_find(tli_node *rosters, const char *table) {
    const entry *found = find(rosters, table);
    return found ? found->roster : NULL;
}

tl_status tli_rosters_set(tli_node **rosters, const char *table, tli_roster *roster, tli_janitor *janitor) {
    entry *own = find(*rosters, table);
    if (!own) {
        const size_t size = strlen(table) + 1;
        own = calloc(1, sizeof *own + size);
        if (!own) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a view");
        memcpy(own->table, table, size);
        tli_list_append(rosters, &own->node);
    }
    if (own->roster == roster) return TL_OK;
    tli_janitor_discard(janitor, tli_roster_release, own->roster);
    own->roster = tli_roster_share(roster);
    return TL_OK;
}

void tli_rosters_free(tli_node **rosters) {
    for (tli_node *node = *rosters; node;) {
        entry *own = (entry *)(void *)node;
        node = node->next;
        tli_roster_release(own->roster);
        free(own);
    }
    *rosters = NULL;
}

// Views: the rows of a table as a request's "sort", "filter", "search" and "steady" arrange them.
//
// A view is built a slice at a time, and is then cached and kept up to date. Only requests drive that work,
// so a view that no one looks at costs the poll nothing. Only the host's thread may use this folder.
#ifndef TLI_INSPECTOR_VIEW_H
#define TLI_INSPECTOR_VIEW_H

#include "inspector/channel/channel.h"
#include "inspector/model/model.h"

// The most rows that one request may ask for.
#define TLI_MAX_PAGE 1000

/* ---- collate.c ---- */

// Appends text in lower case, for the Latin, Greek and Cyrillic alphabets. The length stays the same.
void tli_fold(tli_string *out, const char *text, size_t length);

/* ---- order.c: the rows of a view. Unless it is settled, these may give rows that have gone. ---- */

typedef struct tli_order tli_order;

// Whether it has caught up with every change to its table.
bool tli_order_is_settled(const tli_order *order);
size_t tli_order_count(const tli_order *order);

// Writes the ids of the `count` rows from `offset` on, all of which it must have.
void tli_order_read(const tli_order *order, size_t offset, tl_id *ids, size_t count);

// SIZE_MAX if the row is not there.
size_t tli_order_position(const tli_order *order, tl_id id);

/* ---- views.c ---- */

typedef struct tli_views {
    tli_node *list;     // the least recently used first
    tli_node *rosters;  // see roster.h
    size_t using_names; // how many depend on the names of entities
    bool changed;       // a view has come or gone; poll/ clears this when it has adjusted its observers
    tli_janitor janitor;
} tli_views;

typedef struct tli_view_request {
    tli_table_model *model;
    const tli_arg *args;
    double started;            // when the request began
    double deadline;           // for this slice of work
    tli_string *error_details; // gets the member "field" if a failure is the fault of one
} tli_view_request;

// `views` starts as zeros. Stop it even if this fails, and only once every view has expired.
tl_status tli_views_start(tli_views *views);
void tli_views_stop(tli_views *views);

// Finds or adds the view that a request describes, and works on it until the deadline. If that sets
// `*pending`, bring the observers up to date and ask again. Otherwise `*order` is the view's rows, or NULL if
// the request describes just the table.
tl_status tli_views_get(tli_views *views, const tli_view_request *request, const tli_order **order,
                        bool *pending);

// Notes a change to the table of `model`, in each view that it affects.
void tli_views_notify(tli_views *views, const tli_table_model *model, const tl_event *event);

// Drops the views that have not been used since `before`.
void tli_views_expire(tli_views *views, double before);

#endif

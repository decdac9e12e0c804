// The file that `taula serve` shows: following its versions, and saving edits to it.
#ifndef CLI_SERVED_H
#define CLI_SERVED_H

#include <taula/inspector.h>

#include "base/file.h"
#include "cli/cli.h"

typedef struct cli_served {
    cli_database database;
    bool read_only;
    bool is_new;           // there was no file, and cli_served_open() has made it
    bool journalled;       // commits reach the disk by themselves; otherwise each edit saves the file
    bool edited;           // through the journal, since the file was loaded
    tli_error refusal;     // why the database is not what the file holds, so that edits are refused; or TL_OK
    bool refusal_reported; // the user has been told of that
    tli_stamp last_tried;  // the file at the last reload, even one that failed

    // On the clock of cli_now().
    double next_check;      // of whether the file has changed
    double next_retry;      // of a reload that failed, if the file stays as it is
    double next_checkpoint; // infinite if none is needed
} cli_served;

// Unless it is to be read-only, an absent file is made. Close it even if this fails.
tl_status cli_served_open(cli_served *served, const char *path, bool read_only);

// For a server that could not start: removes a file that was made for it, unless another program has used it.
void cli_served_remove_if_new(const cli_served *served);

// Brings the file up to date, and frees the database.
tl_status cli_served_close(cli_served *served);

// The inspector's callback `edited`, whose context is the cli_served.
tl_status cli_served_save(void *context);

// Gives the inspector any new version of the file, and makes a checkpoint if one is due. It checks the file
// a few times a second, and always if `requested`. Returns the seconds until it should be called again.
double cli_served_update(cli_served *served, tl_inspector *inspector, bool requested);

#endif

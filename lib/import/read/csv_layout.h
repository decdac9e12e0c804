// Finding the separator and the header of a table as people save it.
#ifndef TLI_CSV_LAYOUT_H
#define TLI_CSV_LAYOUT_H

#include "import/read/csv.h"

// Sets the reader's dialect, and moves it on to the header. `*marked` tells that the header is among rows
// that start with `#`, which then all are comments.
tl_status tli_csv_find_header(tli_reading *reading, tli_csv *csv, tli_record *scratch, bool *marked);

#endif

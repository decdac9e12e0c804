// The tests' own reading of the frame format, for making bytes that pass the checksums.
#ifndef TEST_FRAMES_H
#define TEST_FRAMES_H

#include "persist/disk.h"

enum { HEADER_SIZE = 40, VERSION_AT = 8, JOURNAL_HEAD_SIZE = HEADER_SIZE + 8 };

// Gives one frame, of at least a header, the size and checksums that fit it.
void frame_mend(bytes frame);

// The same for a journal, which is made that of `snapshot`. A record that says it is too long takes the rest.
void journal_mend(bytes journal, bytes snapshot);

#endif

// Stands between the library and the system, through the linker's --wrap, to list calls and to fail them.
#ifndef TEST_FAULTS_H
#define TEST_FAULTS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fault_plan {
    size_t fail_in; // not 0: that write, truncation, sync or rename from now fails
    bool lasting;   // and so does each one after it
    bool limited;   // the disk is full after `room` more bytes
    size_t room;
    bool grudging;        // every other write is interrupted, and the rest take a few bytes
    void (*before)(void); // runs ahead of each call
    bool plain_renames;   // the file system cannot swap files, or refuse to replace one
    bool failed;
    char calls[64]; // the first ones: w, t, s and r, and f for the sync of a folder
} fault_plan;

extern fault_plan faults;

#endif

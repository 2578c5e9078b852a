/* The report that a process prints of itself. It is the shim's only entry into the collector. */
#ifndef REPORT_SELF_REPORT_H
#define REPORT_SELF_REPORT_H

#include <stdbool.h>
#include <stddef.h>

#include "record/format.h"
#include "record/options.h"

struct self_report_request {
    const struct record_segment *const *segments;
    size_t segment_count;
    uint64_t now_ns; /* CLOCK_MONOTONIC */
    enum format_choice format;
    enum detail detail;
    bool even_if_idle; /* else a process with nothing to say delivers nothing */
    bool may_allocate; /* false in a signal handler: no malloc or dlopen, so names stay mangled */
    bool colour;
    unsigned columns; /* 0 for the default */
    /* Gets the whole report, which ends with a NUL and is valid during the call. */
    void (*deliver)(const char *text, size_t length, void *context);
    void *context;
};

/* False if there was no memory for the report, or the program has overwritten the record. */
bool self_report(const struct self_report_request *request);

#endif

/*
 * Fingerprints of Python lines, by which a line is known again after an edit has moved it. One is
 * three hashes: of the line of code above, the line itself and the one below. Spacing and comments
 * do not count. A hash has 16 bits, which is too few to give the text away.
 */
#ifndef COMMAND_GATE_SITES_SOURCE_H
#define COMMAND_GATE_SITES_SOURCE_H

#include <time.h>

#include "report/profile/profile.h"

/* All zeroes where it is not known. */
struct fingerprint {
    uint16_t above;
    uint16_t text;
    uint16_t below;
};

/* From a call site's `fingerprint`, which may be NULL. */
struct fingerprint fingerprint_parse(const char *digits);

/* The hash of one line of a file as it is now; 0 if there is no such line of code. */
uint16_t source_line_hash(const char *path, int64_t line);

/*
 * Gives the call sites of the profile and of its runs their fingerprints. A file that has changed
 * since `start` may not be what ran, and gives none.
 */
void fingerprint_call_sites(struct profile *profile, struct timespec start);

#endif

/* A label is the interned name of a region or an NVTX domain. Labels survive a fork. */
#ifndef SHIM_REGIONS_LABEL_H
#define SHIM_REGIONS_LABEL_H

#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

#include "record/regions.h"

enum { LABEL_MAX_BYTES = REGION_NAME_MAX_BYTES };

/* How a push can test, with no hash lookup, that label_folded would give this label for a name. */
enum label_match { LABEL_MATCH_NEVER, LABEL_MATCH_SAME_TEXT, LABEL_MATCH_FOLDED };

struct label {
    const char *text;
    struct label *family; /* the label with all digits folded, if that differs; else NULL */
    uint32_t members;     /* labels whose family this is */
    bool opens_window;    /* GPUPROF_WINDOW names it */
    uint8_t match;        /* enum label_match */
};

/* Neither returns NULL: a null name, or one past the limit, gets a placeholder and is `missed`. */
const struct label *label_folded(const char *name);
const struct label *label_exact(const char *name);

/* `name` as UTF-8, in `buffer`; NULL for NULL. One that is too long is cut, as labels are. */
const char *label_narrow(const wchar_t *name, char buffer[static LABEL_MAX_BYTES + 8]);

#endif

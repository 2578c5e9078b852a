/* The formats of `gpuprof report`. */
#ifndef COMMAND_EXPORT_EXPORT_H
#define COMMAND_EXPORT_EXPORT_H

#include "report/profile/profile.h"
#include "report/text/style.h"

#define EXPORT_FORMAT_NAMES "text|json|markdown|html|perfetto|prometheus"

struct export_format {
    const char *name;
    /* Adds the whole document. Text heeds the style, and Markdown its detail. */
    void (*write)(struct text *out, const struct profile *profile, const struct text_style *style);
};

/* By name, in any letter case; NULL if there is none such. */
const struct export_format *export_find(const char *name);

/* The format that a file's ending suggests (.json, .md, .html, .prom, ...), or NULL. */
const struct export_format *export_for_path(const char *path);

/* For text on this descriptor: a terminal's width, and colour unless NO_COLOR or TERM forbid it. */
struct text_style export_style(int fd);

#endif

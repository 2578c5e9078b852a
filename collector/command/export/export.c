#include "command/export/export.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "command/export/formats.h"
#include "command/metrics/saved.h"
#include "command/os/terminal.h"
#include "report/json/json.h"
#include "report/text/report.h"

static void write_json(struct text *out, const struct profile *profile,
                       const struct text_style *style)
{
    (void)style;
    json_write(out, &profile_shape, profile);
}

/* A record folder's metrics come from its tally instead: see cli/report_metrics.c. */
static void write_prometheus(struct text *out, const struct profile *profile,
                             const struct text_style *style)
{
    (void)style;
    saved_write(out, profile);
}

static const struct export_format formats[] = {
    {"text", text_report}, {"json", write_json},         {"markdown", markdown_write},
    {"html", html_write},  {"perfetto", perfetto_write}, {"prometheus", write_prometheus},
};

const struct export_format *export_find(const char *name)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

const struct export_format *export_for_path(const char *path)
{
    static const char *const endings[][2] = {
        {".perfetto.json", "perfetto"},
        {".trace.json", "perfetto"},
        {".json", "json"},
        {".md", "markdown"},
        {".html", "html"},
        {".htm", "html"},
        {".prom", "prometheus"},
    };
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        size_t ending = strlen(endings[i][0]);
        if (length > ending && strcasecmp(path + length - ending, endings[i][0]) == 0)
            return export_find(endings[i][1]);
    }
    return NULL;
}

struct text_style export_style(int fd)
{
    if (!isatty(fd))
        return (struct text_style){0};
    struct winsize size = {0};
    ioctl(fd, TIOCGWINSZ, &size);
    const char *no_colour = getenv("NO_COLOR");
    return (struct text_style){.columns = size.ws_col,
                               .colour = !(no_colour && *no_colour) && !terminal_is_dumb()};
}

/* Where a subcommand's output goes, and how it should look there. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command/cli/cli.h"
#include "command/export/export.h"
#include "command/os/save.h"
#include "record/options.h"

struct text_style cli_style(int fd)
{
    enum { MAX_COLUMNS = 1000 };
    const char *columns = getenv("COLUMNS");
    struct text_style style = export_style(fd);
    uint32_t number;
    if (columns && option_parse_number(columns, MAX_COLUMNS, &number) && number > 0)
        style.columns = number;
    return style;
}

struct text_style cli_report_style(int fd, bool has_full_flag)
{
    const struct option_spec *spec = &option_specs[OPTION_DETAIL];
    const char *text = getenv(spec->variable);
    struct text_style style = cli_style(fd);
    struct option_value value;
    if (has_full_flag)
        style.detail = DETAIL_FULL;
    else if (text && option_parse(spec, text, &value))
        style.detail = value.number;
    return style;
}

bool cli_save(const char *path, const struct text *text)
{
    if (save_file(path ? path : "-", text))
        return true;
    say("cannot write %s: %s", path ? path : "to standard output", strerror(errno));
    return false;
}

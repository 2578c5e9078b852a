/* gpuprof report: one report of record folders and saved profiles. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/cli/cli.h"
#include "command/cli/report_metrics.h"
#include "command/export/export.h"
#include "command/load/inputs.h"
#include "command/os/files.h"
#include "command/records/record_file.h"

int report_main(struct pool *pool, int argc, char **argv)
{
    const char *format_name = NULL, *path = NULL;
    bool is_full = false;
    struct run_choice choice = {0};
    const struct flag flags[] = {
        {"format", "FORMAT", EXPORT_FORMAT_NAMES "; by default as FILE's ending suggests, or text",
         FLAG_TEXT, .target = &format_name},
        {"output", "FILE", "write there, not to stdout", FLAG_TEXT, &path, .letter = 'o'},
        {"full", NULL, "in text and Markdown, show every table and row", FLAG_SWITCH,
         .target = &is_full},
        {"run", "ID", "take this run from a folder that holds several, not the latest", FLAG_TEXT,
         .target = &choice.run_id},
        {"all-runs", NULL, "add up all the runs in a folder", FLAG_SWITCH, .target = &choice.all},
        {0},
    };
    const struct usage usage = {
        "report",
        "DIR_OR_PROFILE...",
        "Merges record folders, record files and saved profiles into one report. A folder\n"
        "can be read while its job runs, and after any death.\n",
        flags,
        .min_operands = 1,
        .max_operands = -1,
    };
    int first = cli_parse(pool, &usage, argc, argv);
    const struct export_format *format = format_name ? export_find(format_name)
                                         : path      ? export_for_path(path)
                                                     : NULL;
    if (format_name && !format)
        cli_bad_usage(&usage, "--format takes " EXPORT_FORMAT_NAMES ", not '%s'", format_name);
    if (choice.run_id && choice.all)
        cli_bad_usage(&usage, "give --run or --all-runs, not both");
    format = format ? format : export_find("text");
    for (int i = first; path && i < argc; i++)
        if (is_same_file(path, argv[i]) || has_record_magic(path))
            cli_bad_usage(&usage, "%s holds measurements, which the report would replace", path);

    size_t count = (size_t)(argc - first);
    if (strcmp(format->name, "prometheus") == 0) {
        if (report_can_tally(pool, argv + first, count))
            return report_metrics(pool, argv + first, count, choice.run_id, path);
        choice.all = !choice.run_id;
    }
    const struct profile *profile = inputs_load(pool, argv + first, count, &choice);
    if (!profile)
        return EXIT_BAD_INPUT;
    struct text document = {.pool = pool};
    struct text_style style = cli_report_style(path ? -1 : STDOUT_FILENO, is_full);
    format->write(&document, profile, &style);
    if (strcmp(format->name, "perfetto") == 0 && profile->timeline.traces.count == 0)
        say("the job ran without --trace (GPUPROF_TRACE=1), so the timeline has only locks and "
            "memory");
    return cli_save(path, &document) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}

/* The one list of options. It gives the variables, the command's flags and help, and the docs. */
#ifndef RECORD_OPTIONS_H
#define RECORD_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define OPTION_PREFIX "GPUPROF_"

enum option_id {
    OPTION_ENABLE,
    OPTION_OUTPUT,
    OPTION_FORMAT,
    OPTION_DETAIL,
    OPTION_DIR,
    OPTION_DEVICE_TIME,
    OPTION_LOCKS,
    OPTION_LEDGER,
    OPTION_WINDOW,
    OPTION_TRACE,
    OPTION_SAMPLE_HZ,
    OPTION_COMMAND,
    OPTION_RUN_ID,
    OPTION_SPOOL,
    OPTION_PYTHON,
    OPTION_COUNT,
};

/* The values of options that take words, in the order of their `words`. */
enum output_choice { OUTPUT_NONE, OUTPUT_STDERR, OUTPUT_STDOUT, OUTPUT_PATH };
enum format_choice { FORMAT_TEXT, FORMAT_JSON };
enum detail { DETAIL_BRIEF, DETAIL_FULL };
enum device_time_choice { DEVICE_TIME_OFF, DEVICE_TIME_SAMPLE, DEVICE_TIME_ALL };
enum command_choice { COMMAND_SAFE, COMMAND_FULL };
enum window_choice { WINDOW_ALL, WINDOW_PROFILER, WINDOW_RANGE };

enum { OPTION_MAX_WORDS = 3, OPTION_MAX_BYTES = 4000 };

/* Arrays, not pointers, which the loader would relocate in each process that starts. */
struct option_spec {
    char variable[32];
    char flag[16];     /* of `gpuprof run`, without its dashes; "" for none */
    char fallback[16]; /* the default; "" for unset */
    char accepts[48];  /* for messages and help */
    char help[96];
    /* The keywords; each one's value is its index. One ending in ':' takes text after it. */
    char words[OPTION_MAX_WORDS][16];
    /* "on", "yes", "true" and "1" mean word 1; their opposites mean word 0. */
    bool is_switch;
    bool takes_text; /* other text is accepted too; its value is the number of words */
    uint32_t max_number;
};

static const struct option_spec option_specs[OPTION_COUNT] __attribute__((unused)) = {
    [OPTION_ENABLE] = {"GPUPROF_ENABLE",
                       "",
                       "1",
                       "1 or 0",
                       "0 forwards every call, reads no clock and prints nothing",
                       {"0", "1"},
                       .is_switch = true},
    [OPTION_OUTPUT] = {"GPUPROF_OUTPUT",
                       "",
                       "stderr",
                       "stderr, stdout, none or a path",
                       "where the report goes; in a path, %p is the pid, %h the host, %r the rank",
                       {"none", "stderr", "stdout"},
                       .is_switch = true,
                       .takes_text = true},
    [OPTION_FORMAT] = {"GPUPROF_FORMAT", "", "text", "text or json", "the form of the report",
                       .words = {"text", "json"}},
    [OPTION_DETAIL] = {"GPUPROF_DETAIL", "", "brief", "brief or full",
                       "how much the text report shows: what matters, or every table and row",
                       .words = {"brief", "full"}},
    [OPTION_DIR] = {"GPUPROF_DIR", "dir", "", "a folder",
                    "keep record files there, readable while the job runs and after it is killed",
                    .takes_text = true},
    [OPTION_DEVICE_TIME] = {"GPUPROF_DEVICE_TIME",
                            "device-time",
                            "sample",
                            "sample, all or off",
                            "which launches are timed on the device",
                            {"off", "sample", "all"},
                            .is_switch = true},
    [OPTION_LOCKS] = {"GPUPROF_LOCKS", "locks", "", "globs with colons between them",
                      "lock files that guard a GPU", .takes_text = true},
    [OPTION_LEDGER] = {"GPUPROF_LEDGER", "ledger", "", "globs with colons between them",
                       "files that list GPU reservations", .takes_text = true},
    [OPTION_WINDOW] = {"GPUPROF_WINDOW", "window", "all", "all, profiler or range:NAME",
                       "the part of the run that is counted",
                       .words = {"all", "profiler", "range:"}},
    [OPTION_TRACE] = {"GPUPROF_TRACE",
                      "trace",
                      "0",
                      "1 or 0",
                      "also keep each thread's latest events, for a timeline",
                      {"0", "1"},
                      .is_switch = true},
    [OPTION_SAMPLE_HZ] = {"GPUPROF_SAMPLE_HZ", "sample-hz", "0", "a whole number up to 10000",
                          "how often a second the sampler looks at each thread",
                          .max_number = 10000},
    [OPTION_COMMAND] =
        {"GPUPROF_COMMAND", "command", "safe", "safe or full",
         "which arguments of commands are stored: those known to be harmless, or all",
         .words = {"safe", "full"}},
    [OPTION_RUN_ID] = {"GPUPROF_RUN_ID", "run-id", "", "any text",
                       "marks the processes of one run, to tell runs in one folder apart",
                       .takes_text = true},
    [OPTION_SPOOL] = {"GPUPROF_SPOOL", "", "", "a folder",
                      "a local folder that holds record files until they are copied to GPUPROF_DIR",
                      .takes_text = true},
    [OPTION_PYTHON] = {"GPUPROF_PYTHON",
                       "",
                       "1",
                       "1 or 0",
                       "0 never looks at a Python interpreter, so that no lines are known",
                       {"0", "1"},
                       .is_switch = true},
};

struct option_value {
    uint32_t number;  /* the number given, or the index of the word */
    const char *text; /* the free text, if any; else NULL */
    bool given;       /* false where the default stands */
};

/* Whether `text` starts with the lower-case `word`, in any case and whatever the locale. */
static inline bool option_starts_with(const char *text, const char *word)
{
    for (; *word; text++, word++)
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *word)
            return false;
    return true;
}

/* Blanks around a word do not count: a file of variables saved on Windows leaves a CR. */
static inline bool option_is_word(const char *text, const char *word)
{
    text += strspn(text, " \t");
    if (!option_starts_with(text, word))
        return false;
    text += strlen(word);
    return text[strspn(text, " \t\r\n")] == '\0';
}

/* 1 for "on" and its like, 0 for "off" and its like, else -1. */
static inline int option_switch(const char *text)
{
    static const char *const words[] = {"0", "1", "off", "on", "false", "true", "no", "yes"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (option_is_word(text, words[i]))
            return (int)(i % 2);
    return -1;
}

static inline bool option_parse_number(const char *text, uint32_t max, uint32_t *number)
{
    text += strspn(text, " \t");
    size_t digits = strspn(text, "0123456789");
    *number = 0;
    if (digits == 0)
        return option_switch(text) == 0;
    for (size_t i = 0; i < digits && *number <= max; i++)
        *number = *number * 10 + (uint32_t)(text[i] - '0');
    return *number <= max && option_is_word(text + digits, "");
}

/* False if `text` is no value of this option. `value->text` points into `text`. */
static inline bool option_parse(const struct option_spec *spec, const char *text,
                                struct option_value *value)
{
    *value = (struct option_value){0};
    if (strnlen(text, OPTION_MAX_BYTES) == OPTION_MAX_BYTES)
        return false;
    if (spec->max_number)
        return option_parse_number(text, spec->max_number, &value->number);
    if (spec->is_switch && option_switch(text) >= 0) {
        value->number = (uint32_t)option_switch(text);
        return true;
    }
    for (; value->number < OPTION_MAX_WORDS && *spec->words[value->number]; value->number++) {
        const char *word = spec->words[value->number];
        size_t length = strlen(word);
        if (word[length - 1] == ':' && option_starts_with(text, word)) {
            value->text = text + length;
            return *value->text != '\0';
        }
        if (option_is_word(text, word))
            return true;
    }
    value->text = *text ? text : NULL;
    return spec->takes_text;
}

#endif

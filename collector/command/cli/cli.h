/* What the subcommands of `gpuprof` share: their table, flags, help and errors. */
#ifndef COMMAND_CLI_CLI_H
#define COMMAND_CLI_CLI_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "command/os/say.h"
#include "report/text/report.h"

enum { EXIT_BAD_INPUT = 2 };

enum flag_kind {
    FLAG_SWITCH,   /* bool */
    FLAG_TEXT,     /* const char * */
    FLAG_TEXTS,    /* struct list of const char *: the flag may be repeated */
    FLAG_COUNT,    /* int64_t, from `min` to `max` */
    FLAG_DURATION, /* int64_t nanoseconds, from "90", "1.5s", "200ms", "5m" or "2h" */
    FLAG_CHOICE,   /* int: an index into `choices` */
};

struct flag {
    const char *name;  /* without its dashes */
    const char *value; /* its value's name in the help; NULL for a switch */
    const char *help;
    enum flag_kind kind;
    void *target;
    char letter;                /* its short form, if any */
    int64_t min, max;           /* a `max` of 0 means INT32_MAX */
    const char *const *choices; /* ends with NULL */
};

struct usage {
    const char *name;
    const char *operands;     /* "NEW.json" */
    const char *about;        /* a few lines, each ending with a newline */
    const struct flag *flags; /* ends with a NULL name */
    int min_operands;
    int max_operands;    /* -1 for any number */
    bool runs_a_program; /* the first operand ends the flags */
};

/*
 * Stores the flags' values and returns the index of the first operand in `argv`. Exits: with 0
 * after --help, with EXIT_BAD_INPUT after a message.
 */
int cli_parse(struct pool *pool, const struct usage *usage, int argc, char **argv);

/* For an operand. False after a message. */
bool cli_can_read_folder(struct pool *pool, const char *path);

/* Says what is wrong and where the help is, and exits with EXIT_BAD_INPUT. */
__attribute__((format(printf, 2, 3), noreturn)) void cli_bad_usage(const struct usage *usage,
                                                                   const char *format, ...);

/* The width and colour that suit what `fd` is, with COLUMNS and NO_COLOR honoured. */
struct text_style cli_style(int fd);

/* The same for a report, which is full with --full or GPUPROF_DETAIL=full. */
struct text_style cli_report_style(int fd, bool has_full_flag);

/* Saves `text` to `path`, or to stdout if that is NULL. False after a message. */
bool cli_save(const char *path, const struct text *text);

/* The subcommands. `argv[0]` is the subcommand's name, and they return the exit code. */
int run_main(struct pool *pool, int argc, char **argv);
int report_main(struct pool *pool, int argc, char **argv);
int check_main(struct pool *pool, int argc, char **argv);
int budget_main(struct pool *pool, int argc, char **argv);
int compare_main(struct pool *pool, int argc, char **argv);
int diff_main(struct pool *pool, int argc, char **argv);
int top_main(struct pool *pool, int argc, char **argv);
int usage_main(struct pool *pool, int argc, char **argv);
int doctor_main(struct pool *pool, int argc, char **argv);
int watch_main(struct pool *pool, int argc, char **argv);

#endif

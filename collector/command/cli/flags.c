/* Reads a subcommand's flags, and prints its help, from one table. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "command/cli/cli.h"
#include "command/gate/quantity.h"
#include "command/os/printf.h"

enum { HELP_COLUMN = 24, HELP_WIDTH = 80, FIRST_FLAG_CODE = 256 };

void cli_bad_usage(const struct usage *usage, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    say("%s", message);
    fprintf(stderr, "Usage: gpuprof %s [FLAGS] %s\nSee 'gpuprof %s --help'.\n", usage->name,
            usage->operands, usage->name);
    exit(EXIT_BAD_INPUT);
}

static const char *join_choices(struct pool *pool, const struct flag *flag)
{
    struct text list = {.pool = pool};
    for (size_t i = 0; flag->choices[i]; i++) {
        if (i > 0)
            text_add(&list, flag->choices[i + 1] ? ", " : " or ");
        text_add(&list, flag->choices[i]);
    }
    return text_string(&list);
}

static void print_flag(const char *name, const char *help)
{
    int column = printf("  %s", name);
    while (*help) {
        int length = (int)strcspn(help, " ");
        bool name_is_too_long = column >= HELP_COLUMN && name;
        if (name_is_too_long || column + 1 + length > HELP_WIDTH)
            column = printf("\n") - 1;
        name = NULL;
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, help);
        help += length;
        help += strspn(help, " ");
    }
    printf("\n");
}

static void print_help(struct pool *pool, const struct usage *usage)
{
    printf("Usage: gpuprof %s [FLAGS] %s\n\n%s\nFlags:\n", usage->name, usage->operands,
           usage->about);
    for (const struct flag *flag = usage->flags; flag->name; flag++) {
        const char *letter = flag->letter ? pool_printf(pool, "-%c, ", flag->letter) : "";
        const char *help = flag->help;
        if (flag->kind == FLAG_CHOICE)
            help = pool_printf(pool, "%s: %s", help, join_choices(pool, flag));
        print_flag(pool_printf(pool, "%s--%s%s%s", letter, flag->name, flag->value ? " " : "",
                               flag->value ? flag->value : ""),
                   help);
    }
    print_flag("-h, --help", "show this help");
}

static int64_t parse_count(const struct usage *usage, const struct flag *flag, const char *text)
{
    int64_t max = flag->max ? flag->max : INT32_MAX;
    char *end;
    errno = 0;
    int64_t count = strtoll(text, &end, 10);
    if (errno || end == text || end[strspn(end, " \t\r")] || count < flag->min || count > max)
        cli_bad_usage(usage, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                      flag->name, flag->min, max, text);
    return count;
}

static int64_t parse_duration(struct pool *pool, const struct usage *usage, const struct flag *flag,
                              const char *text)
{
    double ns;
    if (!duration_parse(pool, text, &ns))
        cli_bad_usage(usage, "--%s takes a time such as 500ms, 90s, 5m or 2h, not '%s'", flag->name,
                      text);
    if (ns > 1e18)
        cli_bad_usage(usage, "--%s %s is too long; the limit is 30 years", flag->name, text);
    return (int64_t)(ns + 0.5);
}

static int parse_choice(struct pool *pool, const struct usage *usage, const struct flag *flag,
                        const char *text)
{
    for (int i = 0; flag->choices[i]; i++)
        if (strcasecmp(text, flag->choices[i]) == 0)
            return i;
    cli_bad_usage(usage, "--%s takes %s, not '%s'", flag->name, join_choices(pool, flag), text);
}

static void store(struct pool *pool, const struct usage *usage, const struct flag *flag, char *text)
{
    if (flag->kind != FLAG_SWITCH && !*text)
        cli_bad_usage(usage, "the value of --%s is empty", flag->name);
    switch (flag->kind) {
    case FLAG_SWITCH:
        *(bool *)flag->target = true;
        break;
    case FLAG_TEXT:
        *(const char **)flag->target = text;
        break;
    case FLAG_TEXTS:
        list_append(pool, flag->target, text);
        break;
    case FLAG_COUNT:
        *(int64_t *)flag->target = parse_count(usage, flag, text);
        break;
    case FLAG_DURATION:
        *(int64_t *)flag->target = parse_duration(pool, usage, flag, text);
        break;
    case FLAG_CHOICE:
        *(int *)flag->target = parse_choice(pool, usage, flag, text);
        break;
    }
}

static const struct flag *flag_of_code(const struct usage *usage, int code)
{
    for (int i = 0; code != 0 && usage->flags[i].name; i++)
        if (code == FIRST_FLAG_CODE + i || code == usage->flags[i].letter)
            return &usage->flags[i];
    return NULL;
}

/* The table as getopt_long wants it. */
static struct option *describe(struct pool *pool, const struct usage *usage, struct text *letters)
{
    int count = 0;
    while (usage->flags[count].name)
        count++;
    struct option *options = pool_array(pool, (size_t)count + 2, sizeof *options);
    text_add(letters, usage->runs_a_program ? "+:h" : ":h");
    for (int i = 0; i < count; i++) {
        const struct flag *flag = &usage->flags[i];
        bool takes_value = flag->kind != FLAG_SWITCH;
        options[i] = (struct option){flag->name, takes_value, NULL, FIRST_FLAG_CODE + i};
        if (flag->letter) {
            text_add_char(letters, flag->letter);
            text_add(letters, takes_value ? ":" : "");
        }
    }
    options[count] = (struct option){"help", no_argument, NULL, 'h'};
    return options;
}

__attribute__((noreturn)) static void refuse(const struct usage *usage, int code, const char *word)
{
    const struct flag *meant = flag_of_code(usage, optopt);
    if (meant)
        cli_bad_usage(usage, "--%s %s", meant->name,
                      code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        cli_bad_usage(usage, "unknown flag '-%c'", optopt);
    cli_bad_usage(usage, "unknown flag '%s'", word);
}

int cli_parse(struct pool *pool, const struct usage *usage, int argc, char **argv)
{
    struct text letters = {.pool = pool};
    const struct option *options = describe(pool, usage, &letters);
    for (int code; (code = getopt_long(argc, argv, text_string(&letters), options, NULL)) != -1;) {
        if (code == 'h') {
            print_help(pool, usage);
            exit(EXIT_SUCCESS);
        }
        const struct flag *flag = flag_of_code(usage, code);
        if (!flag)
            refuse(usage, code, argv[optind - 1]);
        store(pool, usage, flag, optarg);
    }
    int operands = argc - optind;
    if (operands < usage->min_operands)
        cli_bad_usage(usage, "%s needs %s", usage->name, usage->operands);
    if (usage->max_operands >= 0 && operands > usage->max_operands)
        cli_bad_usage(usage, "unexpected argument '%s'", argv[optind + usage->max_operands]);
    return optind;
}

bool cli_can_read_folder(struct pool *pool, const char *path)
{
    bool can_read = access(pool_printf(pool, "%s/.", path), R_OK) == 0;
    if (!can_read)
        say("cannot read the folder %s: %s", path, strerror(errno));
    return can_read;
}

/* The `gpuprof` command: finds the subcommand and runs it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/cli/cli.h"
#include "command/job/setup.h"
#include "command/series/interrupt.h"
#include "record/options.h"

static const struct subcommand {
    const char *name;
    int (*main)(struct pool *pool, int argc, char **argv);
    const char *summary;
} subcommands[] = {
    {"run", run_main, "profile a program and every process that it starts"},
    {"report", report_main, "merge record folders and saved profiles into one report"},
    {"check", check_main, "judge a profile against a budget or a baseline"},
    {"budget", budget_main, "write a starter budget from a profile"},
    {"compare", compare_main, "run two commands in turn, and judge the difference"},
    {"diff", diff_main, "rank what changed between two profiles"},
    {"top", top_main, "watch the GPUs and the processes on them"},
    {"usage", usage_main, "say who held the GPUs, and what they did with them"},
    {"watch", watch_main, "fold a folder's finished records into its database"},
    {"doctor", doctor_main, "say whether this machine and a program can be profiled"},
};

enum { SUBCOMMAND_COUNT = sizeof subcommands / sizeof *subcommands };

static void print_help(FILE *out)
{
    fprintf(out, "Usage: gpuprof COMMAND [FLAGS] [ARGUMENTS]\n\n"
                 "Profiles unmodified CUDA programs. To begin: gpuprof run -- PROGRAM ARGS...\n\n"
                 "Commands:\n");
    for (size_t i = 0; i < SUBCOMMAND_COUNT; i++)
        fprintf(out, "  %-9s %s\n", subcommands[i].name, subcommands[i].summary);
    fprintf(out, "\nVariables, which the library reads:\n");
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        fprintf(out, "  %-20s %s%s%s\n", spec->variable, spec->accepts,
                *spec->fallback ? "; default " : "", spec->fallback);
    }
    fprintf(out, "\n'gpuprof --library' prints the path to give LD_PRELOAD.\n"
                 "See 'gpuprof COMMAND --help' and gpuprof(1).\n");
}

static int print_library(void)
{
    struct pool pool = {0};
    const char *library = library_require(&pool);
    if (library)
        puts(library);
    pool_free(&pool);
    return library ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int dispatch(const char *name, int argc, char **argv)
{
    for (size_t i = 0; i < SUBCOMMAND_COUNT; i++) {
        if (strcmp(name, subcommands[i].name) == 0) {
            struct pool pool = {0};
            int code = subcommands[i].main(&pool, argc, argv);
            pool_free(&pool);
            interrupt_tell_shell(code);
            return code;
        }
    }
    say("unknown command '%s'; see 'gpuprof --help'", name);
    if (strchr(name, '/'))
        say("to profile it: gpuprof run -- %s", name);
    return EXIT_BAD_INPUT;
}

/*
 * Fills any of descriptors 0 to 2 that is closed. Otherwise a file that we open could get that
 * number, and with it our messages.
 */
static void hold_closed_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

int main(int argc, char **argv)
{
    hold_closed_streams();
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_INPUT;
    }
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0) {
        printf("gpuprof %s\n", GPUPROF_RELEASE);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--library") == 0)
        return print_library();
    if (strcmp(name, "help") == 0 && argc > 2)
        return dispatch(argv[2], 2, (char *[]){argv[2], "--help", NULL});
    if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    return dispatch(name, argc - 1, argv + 1);
}

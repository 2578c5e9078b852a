/* gpuprof doctor: whether this machine and a program can be profiled, and if not, why. */
#include "command/cli/doctor/doctor.h"

#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "command/cli/cli.h"
#include "command/job/program.h"
#include "command/job/setup.h"
#include "command/os/folders.h"
#include "command/os/printf.h"
#include "record/folder.h"
#include "record/options.h"
#include "report/labels/units.h"

void doctor_find(struct doctor *doctor, enum doctor_finding finding, const char *subject,
                 const char *format, ...)
{
    static const char *const words[FINDING_COUNT] = {"ok", "note", "warn", "FAIL"};
    static const enum tone tones[FINDING_COUNT] = {TONE_GOOD, TONE_PLAIN, TONE_WARNING, TONE_BAD};
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_add_paragraph(&doctor->out, &doctor->style, tones[finding],
                       pool_printf(doctor->pool, "%-5s %-10s", words[finding], subject), message);
    doctor->counts[finding]++;
}

static void check_folder(struct doctor *doctor, const char *dir)
{
    /* The library makes what is absent, so the nearest folder that exists decides. */
    char *existing = pool_text(doctor->pool, dir);
    while (access(existing, F_OK) != 0 && strcmp(existing, ".") != 0 && strcmp(existing, "/") != 0)
        existing = dirname(existing);
    if (access(pool_printf(doctor->pool, "%s/.", existing), W_OK | X_OK) != 0)
        doctor_find(doctor, FINDING_WARNING, "records",
                    "%s cannot be written to, so no record file will be kept", dir);
    else if (free_bytes(existing) < SETUP_ROOM_BYTES)
        doctor_find(doctor, FINDING_WARNING, "records", "%s has only %s free", dir,
                    format_bytes(doctor->pool, (int64_t)free_bytes(existing)));
    else if (folder_needs_spool(existing))
        doctor_find(doctor, FINDING_NOTE, "records",
                    "%s is on a network or cannot reserve blocks: records are copied there at exit "
                    "or by gpuprof run, and otherwise stay in " RECORD_DEFAULT_SPOOL "%u",
                    dir, geteuid());
    else
        doctor_find(doctor, FINDING_OK, "records", "%s can hold them", dir);
    doctor_check_sharing(doctor, dir);
}

static void check_variable(struct doctor *doctor, const char *name, const char *text)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option_spec *spec = &option_specs[i];
        struct option_value value;
        if (strcmp(name, spec->variable) != 0)
            continue;
        if (!*text)
            return;
        if (!option_parse(spec, text, &value))
            doctor_find(doctor, FINDING_WARNING, "variables",
                        "%s is '%.100s', but takes %s; the default stands", name, text,
                        spec->accepts);
        else if (i == OPTION_ENABLE && value.number == 0)
            doctor_find(doctor, FINDING_FAILURE, "variables", "%s is off; unset it", name);
        else if (i == OPTION_DIR)
            check_folder(doctor, text);
        return;
    }
    doctor_find(doctor, FINDING_WARNING, "variables", "%s is unknown; see 'gpuprof --help'", name);
}

static void check_variables(struct doctor *doctor)
{
    for (char **entry = environ; *entry; entry++) {
        const char *sign = strchr(*entry, '=');
        if (sign && strncmp(*entry, OPTION_PREFIX, strlen(OPTION_PREFIX)) == 0)
            check_variable(doctor, pool_text_bytes(doctor->pool, *entry, (size_t)(sign - *entry)),
                           sign + 1);
    }
    const char *preload = getenv("LD_PRELOAD"), *nvtx = getenv("NVTX_INJECTION64_PATH");
    if (preload && strstr(preload, "libgpuprof"))
        doctor_find(doctor, FINDING_OK, "variables", "LD_PRELOAD has the library already");
    else if (preload && *preload)
        doctor_find(doctor, FINDING_NOTE, "variables",
                    "LD_PRELOAD is set already (%s); gpuprof run adds the library after it",
                    preload);
    if (nvtx && !strstr(nvtx, "libgpuprof"))
        doctor_find(doctor, FINDING_WARNING, "variables",
                    "NVTX_INJECTION64_PATH names another tool, which will get the NVTX ranges");
}

static void check_program(struct doctor *doctor, const char *name)
{
    const char *path = program_find(doctor->pool, name);
    if (!path) {
        doctor_find(doctor, FINDING_FAILURE, "program", "%s is not found%s", name,
                    strchr(name, '/') ? "" : " in PATH");
        return;
    }
    struct program program = program_inspect(doctor->pool, path);
    if (program.script)
        doctor_find(doctor, FINDING_NOTE, "program", "%s is a script, run by %s", program.script,
                    program.path);
    if (program.obstacle) {
        doctor_find(doctor, FINDING_FAILURE, "program", "%s %s; %s", program.path, program.obstacle,
                    program.remedy);
        return;
    }
    if (strcmp(path_base_name(path), "sudo") == 0) {
        doctor_find(doctor, FINDING_FAILURE, "program",
                    "sudo drops LD_PRELOAD; put it first: sudo gpuprof run -- PROGRAM");
        return;
    }
    doctor_find(doctor, FINDING_OK, "program", "%s accepts the preload%s%s", program.path,
                program.cuda_library ? ", and is linked to " : "",
                program.cuda_library ? program.cuda_library : "");
    if (program.is_go)
        doctor_find(doctor, FINDING_WARNING, "program",
                    "it is written in Go, whose own file locks and sleeps cannot be seen; CUDA "
                    "calls through cgo can, under gpuprof run");
    if (program.needs_asan_first)
        doctor_find(doctor, FINDING_NOTE, "program",
                    "it uses AddressSanitizer: with LD_PRELOAD alone, set "
                    "ASAN_OPTIONS=verify_asan_link_order=0, as gpuprof run does");
}

int doctor_main(struct pool *pool, int argc, char **argv)
{
    const struct usage usage = {
        "doctor",
        "[PROGRAM]",
        "Says whether this machine, and PROGRAM, can be profiled, and if not, why.\n"
        "PROGRAM is read, never run. Exits with 1 if something is in the way.\n",
        (const struct flag[]){{0}},
        .max_operands = -1,
        .runs_a_program = true,
    };
    int first = cli_parse(pool, &usage, argc, argv);
    struct doctor doctor = {.pool = pool, .out.pool = pool, .style = cli_style(STDOUT_FILENO)};
    doctor_check_library(&doctor);
    doctor_check_driver(&doctor);
    doctor_check_system(&doctor);
    check_variables(&doctor);
    if (first < argc)
        check_program(&doctor, argv[first]);
    doctor_find(&doctor, FINDING_NOTE, "limits",
                "out of any preload's reach are static programs, Go's raw system calls, set-uid "
                "programs and sudo, and libraries loaded with dlmopen");

    bool has_failed = doctor.counts[FINDING_FAILURE] > 0;
    const char *verdict = has_failed                       ? "Profiling will not work: see FAIL."
                          : doctor.counts[FINDING_WARNING] ? "Profiling works, within the warnings."
                                                           : "Ready to profile.";
    text_add(&doctor.out, pool_printf(pool, "\n%s\n", verdict));
    if (!cli_save(NULL, &doctor.out))
        return EXIT_BAD_INPUT;
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

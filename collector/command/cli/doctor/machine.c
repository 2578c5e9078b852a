/* What `gpuprof doctor` tries out on this machine. Whatever could crash or hang runs in a child. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/cli/doctor/doctor.h"
#include "command/job/setup.h"
#include "command/machine/procfs.h"
#include "command/os/folders.h"
#include "command/os/printf.h"
#include "command/records/record_file.h"
#include "record/options.h"

#define PROBE_VARIABLE "DOCTOR_PROBES_LIBGPUPROF"

enum { PROBE_PATIENCE_S = 30 };

/* Runs `probe` in a child, and gives the first line that it printed. True if it exited with 0. */
static bool in_child(struct pool *pool, void (*probe)(const void *), const void *argument,
                     const char **printed)
{
    int ends[2], status = -1;
    *printed = "no process could be started";
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        alarm(PROBE_PATIENCE_S);
        probe(argument);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    struct text text = {.pool = pool};
    char part[256];
    for (ssize_t count; (count = read(ends[0], part, sizeof part)) > 0;)
        text_add_bytes(&text, part, (size_t)count);
    close(ends[0]);
    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        return false;
    *printed = pool_text_bytes(pool, text_string(&text), strcspn(text_string(&text), "\n"));
    if (WIFSIGNALED(status))
        *printed = WTERMSIG(status) == SIGALRM
                       ? "the check hung"
                       : pool_printf(pool, "the check crashed (%s)", strsignal(WTERMSIG(status)));
    return status == 0;
}

/* Loads libgpuprof.so, and has it record a region. */
static void load_and_record(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void (*push)(const char *) = library ? dlsym(library, "gpuprof_region_push") : NULL;
    if (!push) {
        dprintf(STDOUT_FILENO, "%s", dlerror());
        _exit(EXIT_FAILURE);
    }
    push("doctor");
    _exit(EXIT_SUCCESS);
}

/* A library that is preloaded here has its settings already, so the probe must then start anew. */
static void probe_library(const void *argument)
{
    const struct setup *setup = argument;
    clearenv();
    setenv(option_specs[OPTION_DIR].variable, setup->dir, true);
    if (dlsym(RTLD_DEFAULT, "gpuprof_region_push")) {
        setenv(PROBE_VARIABLE, setup->library, true);
        execl("/proc/self/exe", "gpuprof", "doctor", (char *)NULL);
    }
    load_and_record(setup->library);
}

static bool holds_a_record(struct pool *pool, const char *folder)
{
    struct list paths = {0};
    return list_record_paths(pool, folder, &paths) && paths.count == 1 &&
           record_file_peek(pool, paths.items[0])->is_identified;
}

void doctor_check_library(struct doctor *doctor)
{
    if (getenv(PROBE_VARIABLE))
        load_and_record(getenv(PROBE_VARIABLE));
    const char *looked_in, *printed;
    struct setup setup = {.library = library_find(doctor->pool, &looked_in)};
    if (!setup.library) {
        doctor_find(doctor, FINDING_FAILURE, "library",
                    "libgpuprof.so is not in %s; install it with the command", looked_in);
        return;
    }
    setup.dir = temporary_folder(doctor->pool, false);
    if (!setup.dir) {
        doctor_find(doctor, FINDING_WARNING, "records",
                    "there is no room for a temporary folder; set TMPDIR, or give run --dir");
        return;
    }
    if (!in_child(doctor->pool, probe_library, &setup, &printed))
        doctor_find(doctor, FINDING_FAILURE, "library", "%s does not load: %s", setup.library,
                    printed);
    else if (!holds_a_record(doctor->pool, setup.dir))
        doctor_find(doctor, FINDING_FAILURE, "library",
                    "%s loads, but wrote no record that this command can read. %s", setup.library,
                    *printed ? printed : "Are both from one release?");
    else
        doctor_find(doctor, FINDING_OK, "library", "%s loads and records", setup.library);
    remove_folder(setup.dir);
}

static void probe_driver(const void *unused)
{
    (void)unused;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        dprintf(STDOUT_FILENO, "%s", dlerror());
        return;
    }
    int (*init)(unsigned) = dlsym(driver, "cuInit");
    int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
    int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_error_name)(int, const char **) = dlsym(driver, "cuGetErrorName");
    if (!init || !get_version || !get_count || !get_name) {
        dprintf(STDOUT_FILENO, "libcuda.so.1 lacks the driver's functions");
        return;
    }
    int version = 0, count = 0, error = init(0);
    char name[128] = "";
    if (error || (error = get_count(&count)) || (error = get_name(name, sizeof name - 1, 0))) {
        const char *error_name = NULL;
        if (get_error_name)
            get_error_name(error, &error_name);
        dprintf(STDOUT_FILENO, "it does not start: %s (%d)", error_name ? error_name : "error",
                error);
        return;
    }
    get_version(&version);
    dprintf(STDOUT_FILENO, "CUDA %d.%d, %d %s %s", version / 1000, version % 1000 / 10, count,
            count == 1 ? "device:" : "devices, the first", name);
    _exit(EXIT_SUCCESS);
}

void doctor_check_driver(struct doctor *doctor)
{
    const char *printed;
    if (in_child(doctor->pool, probe_driver, NULL, &printed))
        doctor_find(doctor, FINDING_OK, "driver", "%s", printed);
    else
        doctor_find(doctor, FINDING_WARNING, "driver",
                    "%s. No CUDA program runs here without one, so only GPU locks and regions "
                    "can be profiled",
                    printed);
}

void doctor_check_system(struct doctor *doctor)
{
    struct proc_state state;
    if (proc_fault())
        doctor_find(doctor, FINDING_WARNING, "/proc", "%s", proc_fault());
    else if (access("/proc/locks", R_OK) != 0 || !proc_read(1, &state))
        doctor_find(doctor, FINDING_WARNING, "/proc",
                    "hides locks or other users' processes: some lock holders will be unknown");
    else if (!proc_sees_whole_host())
        doctor_find(doctor, FINDING_NOTE, "/proc",
                    "this is a container: lock holders outside it will be unknown");
    else
        doctor_find(doctor, FINDING_OK, "/proc", "shows who holds a lock");
}

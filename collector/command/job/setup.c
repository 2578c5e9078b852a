#include "command/job/setup.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/launchers.h"
#include "base/path.h"
#include "command/job/layout.h"
#include "command/machine/procfs.h"
#include "command/os/clock.h"
#include "command/os/folders.h"
#include "command/os/printf.h"
#include "command/os/say.h"
#include "record/options.h"
#include "record/process.h"

#define LIBRARY_NAME "libgpuprof.so"
#define ASAN_ANY_ORDER "verify_asan_link_order=0"

static const char *real_path(struct pool *pool, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? pool_text(pool, resolved) : NULL;
}

const char *library_find(struct pool *pool, const char **looked_in)
{
    /* As installed, in the build tree, copied by hand, and in a wheel that uv links to. */
    static const char *const folders[] = {LIBDIR_FROM_BINDIR, "../../../shim", ".", "../lib",
                                          "../data/libexec/gpuprof"};
    const char *self = real_path(pool, "/proc/self/exe");
    /* Without /proc, the path that the kernel was given says where we are. */
    const char *started = (const char *)getauxval(AT_EXECFN);
    self = self || !started ? self : real_path(pool, started);
    self = self ? self : program_invocation_name;
    int length = (int)(path_base_name(self) - self);
    *looked_in = pool_printf(pool, "%.*s%s", length, self, folders[0]);
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        const char *found =
            real_path(pool, pool_printf(pool, "%.*s%s/" LIBRARY_NAME, length, self, folders[i]));
        if (found)
            return found;
    }
    return NULL;
}

const char *library_require(struct pool *pool)
{
    const char *looked_in, *library = library_find(pool, &looked_in);
    if (!library)
        say("cannot find " LIBRARY_NAME " in %s; install it with the command, or put it beside it",
            looked_in);
    return library;
}

const char *temporary_folder(struct pool *pool, bool in_memory)
{
    const char *parents[] = {in_memory ? "/dev/shm" : NULL, getenv("TMPDIR"), "/tmp", "/dev/shm",
                             "/var/tmp"};
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        const char *parent = parents[i] ? real_path(pool, parents[i]) : NULL;
        if (!parent || strpbrk(parent, " :") || folder_needs_spool(parent) ||
            free_bytes(parent) < SETUP_ROOM_BYTES)
            continue;
        char *path = pool_printf(pool, "%s/gpuprof-run-XXXXXX", parent);
        if (mkdtemp(path))
            return path;
    }
    return NULL;
}

static const char *add_temporary(struct pool *pool, struct setup *setup, bool in_memory)
{
    const char *path = temporary_folder(pool, in_memory);
    if (path)
        list_append(pool, &setup->temporaries, (void *)path);
    return path;
}

/*
 * A job that root starts may go on as another user. Anyone can write to the inner folder, but
 * only the job knows its name, since the outer one cannot be listed.
 */
static const char *add_temporary_for_records(struct pool *pool, struct setup *setup)
{
    const char *outer = add_temporary(pool, setup, false);
    uint64_t secret;
    if (!outer || geteuid() != 0 ||
        getrandom(&secret, sizeof secret, GRND_NONBLOCK) != sizeof secret)
        return outer;
    char *inner = pool_printf(pool, "%s/%016" PRIx64, outer, secret);
    if (mkdir(inner, 0700) != 0)
        return outer;
    list_append(pool, &setup->temporaries, inner);
    return chmod(inner, S_ISVTX | 0733) == 0 && chmod(outer, 0711) == 0 ? inner : outer;
}

static const char *given(enum option_id id)
{
    const char *text = getenv(option_specs[id].variable);
    return text && *text ? text : NULL;
}

static bool is_one_rank(const struct launcher_place *place)
{
    return place->rank >= 0 && place->world_size != 1;
}

/*
 * A run id is NAME#UNIQUE if it was given or this is one of several ranks: the `gpuprof run`
 * commands of one job then share NAME. Otherwise it is the time and a random number.
 */
static const char *make_run_id(struct pool *pool, const struct launcher_place *place,
                               const char *job)
{
    uint32_t unique;
    if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) != sizeof unique)
        unique = (uint32_t)monotonic_ns();
    const char *name = given(OPTION_RUN_ID);
    if (!name && is_one_rank(place))
        name = *job ? job : LAUNCHER_UNNAMED_JOB;
    if (name)
        return pool_printf(pool, "%.200s" RECORD_RUN_PART "%08x", name, unique);
    char when[32];
    struct tm local;
    strftime(when, sizeof when, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    return pool_printf(pool, "%s-%08x", when, unique);
}

static void make_folders_for_records(struct pool *pool, const char *dir, struct setup *setup)
{
    if (dir && make_folders(dir) && access(dir, W_OK | X_OK) == 0)
        setup->dir = real_path(pool, dir);
    if (dir && !setup->dir)
        say("cannot write to the folder %s: %s; the job runs, but its record files are not kept",
            dir, strerror(errno));
    if (!setup->dir) {
        setup->dir = add_temporary_for_records(pool, setup);
        setup->dir_is_temporary = true;
        if (!setup->dir)
            say("found no room for a temporary folder, so each process reports on its own; set "
                "TMPDIR or give --dir");
        return;
    }
    setup->dir_is_shared = folder_is_shared(setup->dir);
    setup->claim = claim_make(pool, setup->dir, setup->run_id);
    const char *spool = given(OPTION_SPOOL);
    if (spool && make_folders(spool))
        setup->spool = real_path(pool, spool);
    if (!setup->spool && folder_needs_spool(setup->dir))
        setup->spool = add_temporary(pool, setup, true);
}

/* The loader splits LD_PRELOAD at spaces and colons, and has no way to quote them. */
static bool make_library_loadable(struct pool *pool, struct setup *setup)
{
    if (!strpbrk(setup->library, " :"))
        return true;
    const char *folder = add_temporary(pool, setup, false);
    const char *link = folder ? pool_printf(pool, "%s/" LIBRARY_NAME, folder) : NULL;
    if (!link || symlink(setup->library, link) != 0) {
        say("cannot preload %s: LD_PRELOAD takes no path with a space or a colon", setup->library);
        return false;
    }
    setup->library = link;
    return true;
}

bool setup_make(struct pool *pool, const char *dir, struct setup *setup)
{
    char job[LAUNCHER_JOB_BYTES];
    struct launcher_place place = launcher_place(job, sizeof job);
    *setup = (struct setup){
        .library = library_require(pool),
        .run_id = make_run_id(pool, &place, job),
        .is_one_rank = is_one_rank(&place),
    };
    static bool has_checked_proc;
    if (!has_checked_proc && proc_fault())
        say("/proc %s", proc_fault());
    has_checked_proc = true;
    if (!setup->library || !make_library_loadable(pool, setup))
        return false;
    make_folders_for_records(pool, dir, setup);
    return true;
}

/* Our library goes last, since some must be first. Another copy of it would count calls twice. */
static const char *preload_with(struct pool *pool, const char *library)
{
    const char *kept = "";
    char *rest, *given = pool_text(pool, getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : "");
    for (char *item = strtok_r(given, " :", &rest); item; item = strtok_r(NULL, " :", &rest))
        if (strncmp(path_base_name(item), LIBRARY_NAME, strlen(LIBRARY_NAME)) != 0)
            kept = pool_printf(pool, "%s%s:", kept, item);
    return pool_printf(pool, "%s%s", kept, library);
}

static void export_option(enum option_id id, const char *value)
{
    if (value)
        setenv(option_specs[id].variable, value, true);
    else
        unsetenv(option_specs[id].variable);
}

void setup_export(struct pool *pool, const struct setup *setup)
{
    setenv("LD_PRELOAD", preload_with(pool, setup->library), true);
    setenv("NVTX_INJECTION64_PATH", setup->library, false);
    export_option(OPTION_DIR, setup->dir);
    export_option(OPTION_SPOOL, setup->spool);
    export_option(OPTION_RUN_ID, setup->run_id);
    /* A shared ASan runtime aborts unless it is loaded first, and any descendant may use one. */
    const char *asan = getenv("ASAN_OPTIONS");
    if (!asan || !*asan)
        setenv("ASAN_OPTIONS", ASAN_ANY_ORDER, true);
    else if (!strstr(asan, ASAN_ANY_ORDER))
        setenv("ASAN_OPTIONS", pool_printf(pool, ASAN_ANY_ORDER ":%s", asan), true);
}

void setup_remove(const struct setup *setup)
{
    claim_end(&setup->claim);
    for (size_t left = setup->temporaries.count; left > 0; left--)
        remove_folder(setup->temporaries.items[left - 1]);
}

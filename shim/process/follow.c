#include "process/follow.h"

#include <alloca.h>
#include <errno.h>
#include <limits.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/unfollowed.h"
#include "core/line.h"
#include "core/private.h"
#include "core/procfs.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sources.h"
#include "core/symbols.h"
#include "core/sys.h"
#include "process/unseen_children.h"

/* Weak, so that the library gets no DT_NEEDED entry for the dynamic loader. */
#pragma weak _r_debug

enum { ON_STACK_MAX_BYTES = 2048, LOANS = 64 };

static bool open_in_folder(struct executable *program, const char *folder, size_t length,
                           const char *name)
{
    size_t size = length + strnlen(name, NAME_MAX + 1) + 2;
    if (size > PATH_MAX)
        return false;
    struct line path = line_start(alloca(size), size);
    line_add_bytes(&path, folder, length);
    line_add(&path, length ? "/" : "");
    line_add(&path, name);
    if (sys_call(SYS_faccessat, AT_FDCWD, (long)path.text, X_OK, 0) != 0)
        return false;
    executable_open(program, AT_FDCWD, path.text);
    if (program->kind == EXECUTABLE_ABSENT)
        executable_close(program);
    return program->kind != EXECUTABLE_ABSENT;
}

static void open_on_path(struct executable *program, const char *name)
{
    const char *folders = getenv("PATH");
    program->kind = EXECUTABLE_ABSENT;
    program->fd = -1;
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        size_t length = strcspn(folders, ":");
        if (open_in_folder(program, folders, length, name) || !folders[length])
            return;
        folders += length;
    }
}

static const char *name_of(const struct child *child)
{
    bool has_name = child->argv && child->argv[0];
    return path_base_name(*child->path ? child->path : has_name ? child->argv[0] : "?");
}

/* The descriptor may be one that cannot be read, so the file is opened anew. */
static void open_by_descriptor(struct executable *program, const struct child *child)
{
    char path[PROC_PATH_BYTES];
    struct stat info;
    executable_open(program, AT_FDCWD, proc_path(path, 0, "fd/", child->folder_fd));
    if (program->kind == EXECUTABLE_ABSENT && sys_stat("/proc/thread-self", &info) != 0)
        program->kind = EXECUTABLE_UNREADABLE;
    if (!*program->name || strcmp(program->name, path_base_name(path)) == 0) {
        struct line name = line_start(program->name, sizeof program->name);
        line_add(&name, name_of(child));
    }
}

static void open_program(struct executable *program, const struct child *child)
{
    if (child->lookup == BY_DESCRIPTOR)
        open_by_descriptor(program, child);
    else if (child->lookup != BY_PATH && !strchr(child->path, '/'))
        open_on_path(program, child->path);
    else
        executable_open(program, child->folder_fd, child->path);
    if (program->kind == EXECUTABLE_UNRECOGNISED && child->lookup == BY_SEARCH_OR_SHELL) {
        executable_close(program);
        executable_open(program, AT_FDCWD, _PATH_BSHELL);
    }
}

/*
 * Another glibc may lack what the library needs, and would then refuse to start the program. The
 * start of a loader's file has its layout and build id, and ours is still in memory.
 */
static bool has_our_loader(const struct executable *program)
{
    bool is_loader = program->kind == EXECUTABLE_LOADER;
    int fd = is_loader ? program->fd : sys_open(program->loader, O_RDONLY | O_NONBLOCK, 0);
    char start[640];
    bool is_ours = sys_call(SYS_pread64, fd, (long)start, sizeof start, 0) == sizeof start &&
                   memcmp(start, (const void *)_r_debug.r_ldbase, sizeof start) == 0;
    if (!is_loader && fd >= 0)
        sys_close(fd);
    return is_ours;
}

/* As ldd asks it to. */
static bool loader_runs_nothing(char *const argv[])
{
    const char *flag = argv && argv[0] ? argv[1] : NULL;
    return !flag || strncmp(flag, "--ver", strlen("--ver")) == 0 ||
           strncmp(flag, "--list", strlen("--list")) == 0 || strcmp(flag, "--help") == 0;
}

/* Why the program cannot be followed, or NULL. */
static const char *find_obstacle(const struct executable *program, const struct lack *lack)
{
    const char *library = inheritance_library();
    if (unfollowed_reason(program))
        return unfollowed_reason(program);
    if (unseen_folder_is_out_of_reach())
        return "in another root";
    if (program->kind == EXECUTABLE_UNREADABLE)
        return inheritance_is_cut_off(lack) ? "unreadable" : NULL;
    if (!lack->library)
        return NULL;
    if (strpbrk(library, " :") || sys_call(SYS_faccessat, AT_FDCWD, (long)library, R_OK, 0) != 0)
        return "cannot reach the library";
    return has_our_loader(program) ? NULL : "on another glibc";
}

/* A shared AddressSanitizer runtime aborts unless it is the first library. */
static void keep_sanitizer_first(const struct executable *program, struct lack *lack)
{
    if (!lack->library || !executable_library(program, 0, lack->first) ||
        (!strstr(lack->first, "libasan.so") && !strstr(lack->first, "libclang_rt.asan")))
        *lack->first = '\0';
}

/* Leaves in `lack` what is to be done to the environment. */
static void decide(struct child *child, const struct executable *program)
{
    struct lack *lack = &child->lack;
    bool runs = program->kind != EXECUTABLE_ABSENT && program->kind != EXECUTABLE_UNRECOGNISED &&
                (!executable_is_loader(program) || !loader_runs_nothing(child->argv));
    const char *obstacle = runs ? find_obstacle(program, lack) : NULL;
    /* musl's loader fails on the library, and glibc's complains of one that it cannot find. */
    bool is_harmed = program->kind == EXECUTABLE_MUSL || lack->library;
    if (obstacle)
        unseen_program(program, obstacle,
                       child->is_cut_off || is_harmed || unseen_folder_is_out_of_reach());
    if (obstacle && is_harmed)
        inheritance_withhold(lack);
    else if (obstacle || !runs || program->kind == EXECUTABLE_UNREADABLE)
        *lack = (struct lack){0};
    else
        keep_sanitizer_first(program, lack);
}

void follow_prepare(struct child *child)
{
    child->kind = EXECUTABLE_UNREADABLE;
    if (!shim_enabled())
        return;
    sources_child_begins();
    struct executable program;
    open_program(&program, child);
    child->kind = program.kind;
    /* A path search makes many calls that are bound to fail. Only a spawn may yet succeed. */
    bool may_start = program.kind != EXECUTABLE_ABSENT || child->may_change_folder;
    if (may_start && inheritance_find_lack(child->envp, &child->lack)) {
        child->is_cut_off = inheritance_is_cut_off(&child->lack);
        decide(child, &program);
    }
    executable_close(&program);
}

/*
 * Memory that a vfork child maps is its parent's, and it cannot unmap what exec still has to read.
 * So it borrows a mapping, and has the kernel clear `is_taken` when the exec is done.
 */
static struct loan {
    int is_taken;
    void *memory;
    size_t bytes;
} loans[LOANS];

static struct loan *borrow(size_t bytes)
{
    for (struct loan *loan = loans; loan < loans + LOANS; loan++) {
        /* Acquire: pairs with the release in start_in_mapping, or with the kernel's store. */
        if (__atomic_exchange_n(&loan->is_taken, 1, __ATOMIC_ACQUIRE))
            continue;
        if (loan->bytes < bytes) {
            if (loan->memory)
                private_unmap(loan->memory, loan->bytes);
            loan->memory = private_map(bytes);
            loan->bytes = loan->memory ? bytes : 0;
        }
        return loan;
    }
    return NULL;
}

static int start_in_mapping(const struct child *child, size_t bytes, follow_starter *start,
                            void *context)
{
    struct loan *loan = borrow(bytes);
    if (!loan)
        return E2BIG;
    bool is_vfork_child = !recorder_is_ours() && sys_gettid() == sys_getpid();
    if (is_vfork_child)
        sys_call(SYS_set_tid_address, (long)&loan->is_taken, 0, 0, 0);
    int error = E2BIG;
    if (loan->memory)
        error = start(child, additions_make(child->envp, &child->lack, loan->memory), context);
    if (is_vfork_child)
        sys_call(SYS_set_tid_address, 0, 0, 0, 0);
    __atomic_store_n(&loan->is_taken, 0, __ATOMIC_RELEASE);
    return error;
}

int follow_start(const struct child *child, follow_starter *start, void *context)
{
    size_t bytes = additions_bytes(&child->lack);
    if (bytes) {
        int error =
            bytes > ON_STACK_MAX_BYTES
                ? start_in_mapping(child, bytes, start, context)
                : start(child, additions_make(child->envp, &child->lack, alloca(bytes)), context);
        if (error != E2BIG)
            return error;
        if (child->is_cut_off && !child->lack.withheld)
            unseen_unknown(name_of(child), "no room in its environment");
    }
    int error = start(child, child->envp, context);
    if (!error && child->kind == EXECUTABLE_ABSENT && child->is_cut_off)
        unseen_unknown(name_of(child), "started from another folder");
    return error;
}

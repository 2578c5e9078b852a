#include "command/job/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/path.h"
#include "command/os/printf.h"

#if defined(__x86_64__)
#define OUR_MACHINE EM_X86_64
#else
#define OUR_MACHINE EM_AARCH64
#endif

enum { MAX_SEGMENTS = 256, MAX_DYNAMIC_ENTRIES = 4096, MAX_SCRIPT_DEPTH = 4, NAME_BYTES = 256 };

struct elf {
    int fd;
    Elf64_Phdr segments[MAX_SEGMENTS];
    size_t count;
};

const char *program_find(struct pool *pool, const char *name)
{
    if (strchr(name, '/'))
        return access(name, F_OK) == 0 ? name : NULL;
    const char *folders = getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin";
    for (const char *at = folders;; at++) {
        int length = (int)strcspn(at, ":");
        const char *path = pool_printf(pool, "%.*s%s/%s", length, at, length ? "" : ".", name);
        struct stat info;
        if (stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0)
            return path;
        at += length;
        if (!*at)
            return NULL;
    }
}

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
    memset(into, 0, size);
    return offset <= INT64_MAX && pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

static const char *string_at(struct pool *pool, int fd, uint64_t offset)
{
    char *text = pool_alloc(pool, NAME_BYTES + 1);
    read_at(fd, text, NAME_BYTES, offset);
    return text;
}

static const Elf64_Phdr *segment_of(const struct elf *elf, uint32_t type)
{
    for (size_t i = 0; i < elf->count; i++)
        if (elf->segments[i].p_type == type)
            return &elf->segments[i];
    return NULL;
}

static uint64_t offset_of(const struct elf *elf, uint64_t address)
{
    for (size_t i = 0; i < elf->count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment->p_offset + address - segment->p_vaddr;
    }
    return UINT64_MAX;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void note_library(struct program *program, const char *name)
{
    static const char *const nvidia[] = {"libcuda", "libcublas", "libcudnn", "libcufft", "libnccl"};
    for (size_t i = 0; i < sizeof nvidia / sizeof *nvidia && !program->cuda_library; i++)
        if (starts_with(name, nvidia[i]))
            program->cuda_library = name;
    if (starts_with(name, "libasan.so") || starts_with(name, "libclang_rt.asan"))
        program->needs_asan_first = true;
}

static void read_libraries(struct pool *pool, const struct elf *elf, struct program *program)
{
    const Elf64_Phdr *dynamic = segment_of(elf, PT_DYNAMIC);
    size_t count = dynamic ? dynamic->p_filesz / sizeof(Elf64_Dyn) : 0;
    if (count == 0 || count > MAX_DYNAMIC_ENTRIES)
        return;
    Elf64_Dyn *entries = pool_array(pool, count, sizeof *entries);
    read_at(elf->fd, entries, count * sizeof *entries, dynamic->p_offset);
    uint64_t strings = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        if (entries[i].d_tag == DT_STRTAB)
            strings = offset_of(elf, entries[i].d_un.d_ptr);
    for (size_t i = 0; i < count && strings != UINT64_MAX; i++)
        if (entries[i].d_tag == DT_NEEDED)
            note_library(program, string_at(pool, elf->fd, strings + entries[i].d_un.d_val));
}

/* Go's linker leaves a note with its build id. */
static bool has_go_note(const struct elf *elf)
{
    for (size_t i = 0; i < elf->count; i++) {
        char notes[1024];
        const Elf64_Phdr *segment = &elf->segments[i];
        size_t size = segment->p_filesz < sizeof notes ? segment->p_filesz : sizeof notes;
        if (segment->p_type == PT_NOTE && read_at(elf->fd, notes, size, segment->p_offset) &&
            memmem(notes, size, "\4\0\0\0Go\0", 8))
            return true;
    }
    return false;
}

static void obstruct(struct program *program, const char *obstacle, const char *remedy)
{
    program->obstacle = obstacle;
    program->remedy = remedy;
}

static void inspect_elf(struct pool *pool, int fd, struct program *program)
{
    Elf64_Ehdr header;
    struct elf *elf = pool_alloc(pool, sizeof *elf);
    read_at(fd, &header, sizeof header, 0);
    elf->fd = fd;
    elf->count = header.e_phnum;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != OUR_MACHINE) {
        obstruct(program, "is built for another kind of processor",
                 "use a gpuprof that is built for it");
        return;
    }
    if (elf->count == 0 || elf->count > MAX_SEGMENTS ||
        !read_at(fd, elf->segments, elf->count * sizeof *elf->segments, header.e_phoff)) {
        program->can_start = false;
        obstruct(program, "is not a whole program", "build or copy it again");
        return;
    }
    program->is_go = has_go_note(elf);
    read_libraries(pool, elf, program);
    const Elf64_Phdr *loader = segment_of(elf, PT_INTERP);
    if (!loader && !starts_with(path_base_name(program->path), "ld-"))
        obstruct(program, "is statically linked, so it loads no library",
                 "link it dynamically; the programs that it starts are profiled as they are");
    else if (loader && strstr(string_at(pool, fd, loader->p_offset), "ld-musl"))
        obstruct(program, "is built on musl, and libgpuprof.so needs glibc", "build it on glibc");
}

/* A program that gains privileges is loaded in secure-execution mode, which ignores LD_PRELOAD. */
static bool gains_privileges(const char *path, const struct stat *info)
{
    struct statvfs mount;
    if (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID))
        return false;
    return ((info->st_mode & S_ISUID) && info->st_uid != getuid()) ||
           ((info->st_mode & S_ISGID) && (info->st_mode & S_IXGRP) && info->st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* What a "#!" line runs, looking through env(1). */
static const char *interpreter_of(struct pool *pool, const char *start)
{
    char *rest, *line = pool_text_bytes(pool, start + 2, strcspn(start + 2, "\n"));
    const char *word = strtok_r(line, " \t", &rest);
    if (!word || strcmp(path_base_name(word), "env") != 0)
        return word ? word : "/bin/sh";
    for (const char *next; (next = strtok_r(NULL, " \t", &rest));)
        if (*next != '-' && !strchr(next, '='))
            return program_find(pool, next) ? program_find(pool, next) : next;
    return word;
}

/* Returns the interpreter, if it is a script. */
static const char *inspect_file(struct pool *pool, struct program *program)
{
    struct stat info;
    program->can_start = false;
    if (stat(program->path, &info) != 0) {
        obstruct(program, pool_printf(pool, "cannot be run (%s)", strerror(errno)),
                 strchr(program->path, '\r') ? "save the script with Unix line endings"
                                             : "check its path");
        return NULL;
    }
    if (!S_ISREG(info.st_mode) || access(program->path, X_OK) != 0) {
        obstruct(program, "is not an executable file", "check its path and its mode");
        return NULL;
    }
    program->can_start = true;
    int fd = open(program->path, O_RDONLY | O_CLOEXEC);
    const char *start = string_at(pool, fd, 0), *interpreter = NULL;
    if (starts_with(start, ELFMAG))
        inspect_elf(pool, fd, program);
    else if (fd >= 0)
        interpreter = starts_with(start, "#!") ? interpreter_of(pool, start) : "/bin/sh";
    if (fd >= 0)
        close(fd);
    if (!interpreter && gains_privileges(program->path, &info))
        obstruct(program,
                 "gains privileges (set-uid, set-gid or capabilities), so it ignores LD_PRELOAD",
                 "run gpuprof as that user, or profile a copy without them");
    return interpreter;
}

struct program program_inspect(struct pool *pool, const char *path)
{
    struct program program = {.path = path};
    for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
        const char *interpreter = inspect_file(pool, &program);
        if (!interpreter)
            break;
        program.script = path;
        program.path = interpreter;
    }
    return program;
}

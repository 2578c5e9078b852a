#include "report/merge/sites/symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/regions.h"

enum { SYMBOLS_AT_ONCE = 1024, MAX_SYMBOL_BYTES = 8192 };

/* It is read and not mapped: a file that is rebuilt meanwhile must not raise SIGBUS. */
struct elf_file {
    struct pool *pool;
    long fd;
    Elf64_Sym *symbols; /* SYMBOLS_AT_ONCE of them */
    char *name;         /* MAX_SYMBOL_BYTES */
};

static size_t read_at(const struct elf_file *file, uint64_t offset, void *bytes, size_t length)
{
    long got = syscall(SYS_pread64, file->fd, bytes, length, offset);
    return got > 0 ? (size_t)got : 0;
}

static bool read_section(const struct elf_file *file, const Elf64_Ehdr *header, size_t number,
                         Elf64_Shdr *section)
{
    return number < header->e_shnum && read_at(file, header->e_shoff + number * sizeof *section,
                                               section, sizeof *section) == sizeof *section;
}

/* Finds .symtab, or .dynsym in a stripped file, and its string table. */
static bool find_tables(const struct elf_file *file, Elf64_Shdr *symbols, Elf64_Shdr *strings)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (read_at(file, 0, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    *symbols = (Elf64_Shdr){0};
    for (size_t i = 0; symbols->sh_type != SHT_SYMTAB && read_section(file, &header, i, &section);
         i++)
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            *symbols = section;
    return symbols->sh_type && read_section(file, &header, symbols->sh_link, strings);
}

/* Without the suffix that a compiler gives to a function's parts and clones, such as ".cold". */
static const char *symbol_name(const struct elf_file *file, uint64_t offset)
{
    file->name[read_at(file, offset, file->name, MAX_SYMBOL_BYTES - 1)] = '\0';
    size_t length = strcspn(file->name, ".@");
    return length ? pool_text_bytes(file->pool, file->name, length) : NULL;
}

/* `frames` are sorted by address. */
static void apply_symbol(const struct elf_file *file, const Elf64_Sym *symbol, uint64_t strings,
                         struct profile_frame *const *frames, size_t count)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
        return;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((uint64_t)frames[middle]->address < symbol->st_value)
            low = middle + 1;
        else
            high = middle;
    }
    const char *name = NULL;
    for (; low < count && !frames[low]->function &&
           (uint64_t)frames[low]->address - symbol->st_value < symbol->st_size;
         low++) {
        name = name ? name : symbol_name(file, strings + symbol->st_name);
        frames[low]->function = name;
    }
}

static void apply_symbols(const struct elf_file *file, struct profile_frame *const *frames,
                          size_t count)
{
    Elf64_Shdr symbols, strings;
    if (!find_tables(file, &symbols, &strings))
        return;
    const size_t most = SYMBOLS_AT_ONCE * sizeof(Elf64_Sym);
    for (uint64_t done = 0; done < symbols.sh_size; done += most) {
        size_t wanted = symbols.sh_size - done < most ? symbols.sh_size - done : most;
        if (read_at(file, symbols.sh_offset + done, file->symbols, wanted) != wanted)
            return;
        for (size_t i = 0; i < wanted / sizeof(Elf64_Sym); i++)
            apply_symbol(file, &file->symbols[i], strings.sh_offset, frames, count);
    }
}

/*
 * The path comes from an untrusted record, so it is opened only if its
 * size and mtime still match.
 */
static bool name_in_object(struct elf_file *file, struct profile_frame *const *frames, size_t count)
{
    struct stat info = {0};
    if (syscall(SYS_newfstatat, AT_FDCWD, frames[0]->object, &info, 0) != 0 ||
        !S_ISREG(info.st_mode) ||
        record_file_stamp((uint64_t)info.st_size, (uint64_t)info.st_mtim.tv_sec,
                          (uint64_t)info.st_mtim.tv_nsec) != frames[0]->stamp)
        return false;
    file->fd = syscall(SYS_openat, AT_FDCWD, frames[0]->object, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0)
        return false;
    apply_symbols(file, frames, count);
    syscall(SYS_close, file->fd);
    return true;
}

static int by_object(const struct profile_frame *a, const struct profile_frame *b)
{
    return a->stamp != b->stamp ? (a->stamp > b->stamp) - (a->stamp < b->stamp)
                                : strcmp(a->object, b->object);
}

static int by_object_and_address(const void *left, const void *right)
{
    const struct profile_frame *a = left, *b = right;
    int order = by_object(a, b);
    return order ? order : (a->address > b->address) - (a->address < b->address);
}

size_t name_frames(struct pool *pool, struct list *frames)
{
    if (frames->count == 0)
        return 0;
    list_sort(pool, frames, by_object_and_address);
    struct profile_frame *const *all = (struct profile_frame *const *)frames->items;
    struct elf_file file = {pool, -1, pool_array(pool, SYMBOLS_AT_ONCE, sizeof(Elf64_Sym)),
                            pool_alloc(pool, MAX_SYMBOL_BYTES)};
    size_t lost = 0;
    for (size_t first = 0, end = 0; first < frames->count; first = end) {
        while (end < frames->count && by_object(all[first], all[end]) == 0)
            end++;
        lost += !name_in_object(&file, all + first, end - first);
    }
    return lost;
}

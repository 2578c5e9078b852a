#include "core/symbols.h"

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>

#include "base/sanitizers.h"

/* Weak, so that the library gets no DT_NEEDED entry for the dynamic loader. */
#pragma weak _r_debug

enum { VERSION_HIDDEN = 0x8000 };

UNSANITIZED const void *symbols_table_at(const struct link_map *object, const ElfW(Dyn) * entry)
{
    /* The loader relocates some of these in place, and leaves others as offsets. */
    ElfW(Addr) address = entry->d_un.d_ptr;
    return (void *)(address < object->l_addr ? address + object->l_addr : address);
}

UNSANITIZED void symbols_find_tables(const struct link_map *object, struct symbol_tables *tables)
{
    tables->symbols = NULL;
    tables->names = NULL;
    tables->versions = NULL;
    tables->gnu_hash = tables->sysv_hash = NULL;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        const void *table = symbols_table_at(object, entry);
        if (entry->d_tag == DT_SYMTAB)
            tables->symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables->names = table;
        else if (entry->d_tag == DT_VERSYM)
            tables->versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables->gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables->sysv_hash = table;
    }
}

UNSANITIZED static bool defines(const struct symbol_tables *tables, uint32_t index,
                                const char *name)
{
    const ElfW(Sym) *symbol = &tables->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        (tables->versions && (tables->versions[index] & VERSION_HIDDEN)))
        return false;
    /* No strcmp: another preload may hook it, and be the one that is asking. */
    const char *own = tables->names + symbol->st_name;
    while (*own && *own == *name)
        own++, name++;
    return *own == *name;
}

/* These two return the symbol's index, or 0. */
UNSANITIZED static uint32_t find_by_gnu_hash(const struct symbol_tables *tables, const char *name)
{
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    uint32_t bucket_count = tables->gnu_hash[0];
    uint32_t first_index = tables->gnu_hash[1];
    const uint32_t *buckets = tables->gnu_hash + 4 + tables->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    for (; index && index >= first_index; index++) {
        uint32_t link = buckets[bucket_count + index - first_index];
        if ((link | 1) == (hash | 1) && defines(tables, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

UNSANITIZED static uint32_t find_by_sysv_hash(const struct symbol_tables *tables, const char *name)
{
    uint32_t hash = 0;
    for (const char *c = name; *c; c++) {
        hash = (hash << 4) + (unsigned char)*c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t bucket_count = tables->sysv_hash[0];
    const uint32_t *buckets = tables->sysv_hash + 2;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(tables, index, name))
        index = buckets[bucket_count + index];
    return index;
}

UNSANITIZED const ElfW(Sym) * symbols_entry(const struct symbol_tables *tables, const char *name)
{
    if (!tables->symbols || !tables->names)
        return NULL;
    uint32_t index = tables->gnu_hash    ? find_by_gnu_hash(tables, name)
                     : tables->sysv_hash ? find_by_sysv_hash(tables, name)
                                         : 0;
    return index ? &tables->symbols[index] : NULL;
}

UNSANITIZED bool symbols_is_variable(const ElfW(Sym) * symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return type == STT_OBJECT || type == STT_COMMON || type == STT_TLS;
}

UNSANITIZED void *symbols_address(const struct link_map *object, const ElfW(Sym) * symbol)
{
    void *address = (void *)(object->l_addr + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return address;
}

UNSANITIZED void *symbols_find_in(const struct link_map *object, const char *name)
{
    struct symbol_tables tables;
    symbols_find_tables(object, &tables);
    const ElfW(Sym) *symbol = symbols_entry(&tables, name);
    return symbol && !symbols_is_variable(symbol) ? symbols_address(object, symbol) : NULL;
}

/* A program that refers to _r_debug gets a copy, which an older glibc keeps up instead. */
const struct r_debug *symbols_loader_state(void)
{
    for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr)
            return (const void *)entry->d_un.d_ptr;
    return &_r_debug;
}

/* Whichever of the two is stale says that objects are being added. */
bool symbols_list_is_whole(void)
{
    return _r_debug.r_state == RT_CONSISTENT || symbols_loader_state()->r_state == RT_CONSISTENT;
}

UNSANITIZED const struct link_map *symbols_self(void)
{
    const struct link_map *object = _r_debug.r_map;
    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    return object;
}

/* The number of objects loaded at the first call. Relaxed: any racing caller's count will do. */
UNSANITIZED static size_t count_at_start(void)
{
    static size_t known_count;
    size_t count = __atomic_load_n(&known_count, __ATOMIC_RELAXED);
    if (count == 0) {
        for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
            count++;
        __atomic_store_n(&known_count, count, __ATOMIC_RELAXED);
    }
    return count;
}

void symbols_start_up(void)
{
    count_at_start();
}

const struct link_map *symbols_last_at_start(void)
{
    const struct link_map *object = _r_debug.r_map;
    for (size_t left = count_at_start(); left > 1 && object->l_next; left--)
        object = object->l_next;
    return object;
}

bool symbols_come_before_libc(void)
{
    const struct link_map *object = _r_debug.r_map;
    while (object && object->l_ld != _DYNAMIC && !symbols_find_in(object, "gnu_get_libc_version"))
        object = object->l_next;
    return !object || object->l_ld == _DYNAMIC;
}

UNSANITIZED void *symbols_next(const char *name)
{
    void *earlier = NULL;
    bool past_self = false;
    const struct link_map *object = _r_debug.r_map;
    for (size_t left = count_at_start(); object && left > 0; left--, object = object->l_next) {
        if (object->l_ld == _DYNAMIC) {
            past_self = true;
            continue;
        }
        /*
         * If the shim was loaded by dlopen, libc comes before it in the list and must
         * still be found.
         */
        bool is_libc = !past_self && symbols_find_in(object, "gnu_get_libc_version");
        void *function = past_self || is_libc ? symbols_find_in(object, name) : NULL;
        if (function && past_self)
            return function;
        earlier = function ? function : earlier;
    }
    return earlier;
}

void *symbols_first(const char *name)
{
    const struct link_map *object = _r_debug.r_map;
    for (size_t left = count_at_start(); object && left > 0; left--, object = object->l_next) {
        struct symbol_tables tables;
        symbols_find_tables(object, &tables);
        const ElfW(Sym) *symbol = symbols_entry(&tables, name);
        if (symbol)
            return symbols_address(object, symbol);
    }
    return NULL;
}

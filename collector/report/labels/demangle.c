#include "report/labels/demangle.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/*
 * __cxa_demangle uses about 100 bytes of stack per byte of a name.
 * Recent versions stop at 1,024.
 */
enum { MAX_NAME_BYTES = 16 * 1024 };

typedef char *cxa_demangler(const char *name, char *buffer, size_t *length, int *status);

static cxa_demangler *runtime_demangler(void)
{
    static const char *const runtimes[] = {"libstdc++.so.6", "libc++abi.so.1"};
    /*
     * Racing threads all find the same function. The release store to
     * `sought` publishes `found`.
     */
    static cxa_demangler *found;
    static bool sought;
    if (__atomic_load_n(&sought, __ATOMIC_ACQUIRE))
        return __atomic_load_n(&found, __ATOMIC_RELAXED);
    cxa_demangler *function = NULL;
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes && !function; i++) {
        void *library = dlopen(runtimes[i], RTLD_LAZY | RTLD_LOCAL);
        function = library ? (cxa_demangler *)dlsym(library, "__cxa_demangle") : NULL;
        if (!function)
            dlerror(); /* keep our failure out of the program's dlerror */
    }
    __atomic_store_n(&found, function, __ATOMIC_RELAXED);
    __atomic_store_n(&sought, true, __ATOMIC_RELEASE);
    return function;
}

/* Adds one length-prefixed name, such as "4fill". Returns what follows it, or NULL if invalid. */
static const char *add_part(struct text *out, const char *next)
{
    size_t length = 0;
    for (; *next >= '0' && *next <= '9' && length < MAX_NAME_BYTES; next++)
        length = length * 10 + (size_t)(*next - '0');
    if (length == 0 || strnlen(next, length) < length)
        return NULL;
    if (out->length)
        text_add(out, "::");
    if (strncmp(next, "_GLOBAL__N", strlen("_GLOBAL__N")) == 0)
        text_add(out, "(anonymous namespace)");
    else
        text_add_bytes(out, next, length);
    return next + length;
}

const char *without_static_prefix(const char *name)
{
    static const char prefix[] = "__nv_static_";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return name;
    const char *id = name + strlen(prefix);
    size_t length = 0;
    for (; *id >= '0' && *id <= '9' && length < MAX_NAME_BYTES; id++)
        length = length * 10 + (size_t)(*id - '0');
    /* The id is that long, and has a '_' on either side. */
    if (length > 0 && strnlen(id, length + 3) == length + 3 && id[length + 1] == '_')
        return id + length + 2;
    return name;
}

const char *demangle_outline(struct pool *pool, const char *name)
{
    if (strncmp(name, "_Z", 2) != 0)
        return NULL;
    struct text out = {.pool = pool};
    bool nested = name[2] == 'N';
    const char *next = name + 2 + nested;
    do
        next = add_part(&out, next + (*next == 'L'));
    while (next && nested && *next != 'I' && *next != 'E');
    if (!next || !*next)
        return NULL;
    text_add(&out, *next == 'I' ? "<...>(...)" : "(...)");
    return text_string(&out);
}

const char *demangle_by_runtime(struct pool *pool, const char *name)
{
    cxa_demangler *function =
        strnlen(name, MAX_NAME_BYTES) < MAX_NAME_BYTES ? runtime_demangler() : NULL;
    int status = -1;
    char *allocated = function ? function(name, NULL, NULL, &status) : NULL;
    const char *plain = status == 0 ? pool_text(pool, allocated) : NULL;
    free(allocated);
    return plain;
}

static demangler *chosen_demangler = demangle_by_runtime;

void demangle_through(demangler *other)
{
    chosen_demangler = other;
}

const char *demangle(struct pool *pool, const char *name)
{
    const char *mangled = without_static_prefix(name);
    if (strncmp(mangled, "_Z", 2) != 0)
        return name;
    const char *plain = chosen_demangler(pool, mangled);
    plain = plain ? plain : demangle_outline(pool, mangled);
    return plain ? plain : name;
}

bool is_demangled(const char *name, const char *plain)
{
    static const char outlined[] = "(...)";
    size_t length = strlen(plain);
    if (strcmp(name, plain) == 0)
        return strncmp(without_static_prefix(name), "_Z", 2) != 0;
    return length < strlen(outlined) || strcmp(plain + length - strlen(outlined), outlined) != 0;
}

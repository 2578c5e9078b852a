#include "command/gate/identity/marks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "report/labels/demangle.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"
#define ALPHANUMERIC HEX "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ"

enum { PATH_HASH_DIGITS = 8, RUST_HASH_DIGITS = 16 };

static const char *after(const char *at, const char *prefix)
{
    return at && strncasecmp(at, prefix, strlen(prefix)) == 0 ? at + strlen(prefix) : NULL;
}

static const char *after_some(const char *at, const char *characters)
{
    size_t length = at ? strspn(at, characters) : 0;
    return length > 0 ? at + length : NULL;
}

/* nvcc names a namespace after the source's path, its file, and its first function or the time. */
static const char *after_nvcc_prefix(const char *at)
{
    const char *id = after(at, "_INTERNAL_");
    id = id ? id : after(at, "_GLOBAL__N__");
    return after(after_some(id, HEX), "_") ? id : NULL;
}

static const char *after_rust_hash(const char *at)
{
    return at && strspn(at, HEX) == RUST_HASH_DIGITS ? at + RUST_HASH_DIGITS : NULL;
}

/* The namespaces in which CUB and Thrust put their version and the target architectures. */
static const char *after_versioned_namespace(const char *at)
{
    const char *version = after(at, "CUB_");
    version = version ? version : after(at, "THRUST_");
    version = version ? version : after(at, "_V_");
    return after(after_some(after_some(version, DIGITS), DIGITS "_SMNsmn"), "::");
}

/* Each of these gives the end of the mark that starts at `at`, or NULL. */

static const char *mark_in_mangled(const char *name, const char *at)
{
    if (name[1] == 'R') /* a crate's hash in Rust's own scheme */
        return strncmp(at, "Cs", 2) == 0 ? after(after_some(at + 2, ALPHANUMERIC), "_") : NULL;
    if (!isdigit((unsigned char)*at))
        return NULL;
    const char *hash_end = after_rust_hash(after(at, "17h"));
    if (hash_end)
        return hash_end;
    /* The namespace's length has two digits or three, and may follow a name that ends in one. */
    size_t digits = 1;
    while (digits < 3 && isdigit((unsigned char)at[digits]))
        digits++;
    if (digits < 2 || !after_nvcc_prefix(at + digits) || (digits == 3 && *at != '1'))
        return NULL;
    size_t length = strtoul(at, NULL, 10);
    return strnlen(at + digits, length) == length ? at + digits + length : NULL;
}

static const char *mark_in_plain(const char *name, const char *at)
{
    if (*at == ':')
        return after_rust_hash(after(at, "::h"));
    if (*at == ' ')
        return after(after_some(after(at, " [clone "), ALPHANUMERIC "._"), "]");
    if (*at == '[') /* Numba's count of the functions so far, and its flags */
        return after(name, "cudapy::") || after(name, "void cudapy::")
                   ? after(after_some(after(at, "[abi:"), ALPHANUMERIC "_"), "]")
                   : NULL;
    if (at > name && isalnum((unsigned char)at[-1]))
        return NULL;
    /* Clang's OpenMP has the source's device and inode. */
    const char *ids = at == name ? after(at, "__omp_offloading_") : after(at, "tmpxft_");
    const char *end = after(after_some(after(after_some(ids, HEX), "_"), HEX), "_");
    if (end || (at > name && at[-1] == '_'))
        return end;
    end = after(after_some(after_nvcc_prefix(at), ALPHANUMERIC "_"), "::");
    return end ? end : after_versioned_namespace(at);
}

const char *without_build_marks(struct pool *pool, const char *name)
{
    name = without_static_prefix(name);
    bool is_mangled = strncmp(name, "_Z", 2) == 0 || strncmp(name, "_R", 2) == 0;
    struct text out = {.pool = pool};
    const char *copied = name;
    for (const char *at = name; *at;) {
        const char *end = is_mangled ? mark_in_mangled(name, at) : mark_in_plain(name, at);
        if (end) {
            text_add_bytes(&out, copied, (size_t)(at - copied));
            copied = end;
        }
        at = end ? end : at + 1;
    }
    if (copied == name || (out.length == 0 && !*copied))
        return name;
    text_add(&out, copied);
    return text_string(&out);
}

const char *source_file_in(struct pool *pool, const char *name)
{
    const char *id = after(after_some(after(name, "__nv_static_"), DIGITS), "__");
    for (const char *at = strchr(name, '_'); at && !id; at = strchr(at + 1, '_'))
        id = after_nvcc_prefix(at);
    if (!id || strspn(id, HEX) != PATH_HASH_DIGITS)
        return "";
    const char *length = after(id + PATH_HASH_DIGITS, "_");
    const char *file = after(after_some(length, DIGITS), "_");
    return file ? pool_text_bytes(pool, file, strnlen(file, strtoul(length, NULL, 10))) : "";
}

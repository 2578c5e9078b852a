#include "sharing/infer/classify.h"

#include <string.h>

#include "base/path.h"
#include "record/options.h"

static uint32_t bytes_hash(const char *text, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    return hash ? hash : 1;
}

uint32_t text_hash(const char *text)
{
    return bytes_hash(text, strlen(text));
}

struct file_key file_key_of(const char *base_name)
{
    const char *stem = base_name + (base_name[0] == '.');
    return (struct file_key){text_hash(base_name), bytes_hash(stem, strcspn(stem, "."))};
}

/* This runs on every open that the program makes, so it scans the name only once. */
bool name_mentions_gpu(const char *base_name)
{
    static const char words[26][12] = {['a' - 'a'] = "accelerator",
                                       ['c' - 'a'] = "cuda",
                                       ['g' - 'a'] = "gpu",
                                       ['n' - 'a'] = "nvidia",
                                       ['v' - 'a'] = "vram"};
    for (const char *at = base_name; *at; at++) {
        unsigned letter = (unsigned)(*at | 0x20) - 'a';
        if (letter < 26 && words[letter][1] == (at[1] | 0x20) &&
            option_starts_with(at, words[letter]))
            return true;
    }
    return false;
}

static bool contains(const char *text, const char *word)
{
    for (; *text; text++)
        if (option_starts_with(text, word))
            return true;
    return false;
}

/* `suffixes` has a space after each. Tables of pointers would cost every process a relocation. */
static bool ends_with_any(const char *text, const char *suffixes)
{
    size_t length = strlen(text);
    for (size_t size; (size = strcspn(suffixes, " ")); suffixes += size + 1)
        if (length >= size && memcmp(text + length - size, suffixes, size) == 0)
            return true;
    return false;
}

bool name_is_lock_file(const char *base_name)
{
    return ends_with_any(base_name, ".lock .lck .LOCK ");
}

bool name_suggests_locking(const char *base_name)
{
    return contains(base_name, "lock") || contains(base_name, "ledger");
}

bool name_is_content(const char *base_name)
{
    return strstr(base_name, ".so.") ||
           ends_with_any(base_name, ".py .pyc .pyi .so .a .o .c .cc .cpp .h .hpp .cu .cuh .rs .sh "
                                    ".ptx .cubin .fatbin .cmake .md .mo .log .out .err .pt .pth "
                                    ".ckpt .safetensors .gguf .onnx .npy .png .jpg ");
}

bool path_is_kernels(const char *path)
{
    return strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/sys/", 5) == 0;
}

bool path_is_noise(const char *path)
{
    static const char places[][24] = {
        "/.locks/",
        "/huggingface/",
        "/ComputeCache/",
        "/.nv/",
        "/.triton/",
        "/torchinductor_",
        "/torch_extensions/",
        "/.cupy/",
        "/ccache/",
        "/.ccache/",
        "/sccache/",
        "/flashinfer/",
        "/.cargo/",
        "/.rustup/",
        "/hsperfdata_",
        "/.gradle/",
        "/torch_compile_cache/",
        "/.cache/uv/",
        "/.cache/pip/",
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (strstr(path, places[i]))
            return true;
    return ends_with_any(path, ".h5 .hdf5 .hdf .nc .nc4 .sqlite .sqlite3 -shm -wal -journal "
                               "/.cargo-lock /.package-cache /.package-cache-mutate ");
}

bool range_is_sqlite(uint64_t first_byte, uint64_t last_byte)
{
    const uint64_t pending_byte = 0x40000000;
    return first_byte >= pending_byte && last_byte < pending_byte + 512;
}

/* The length of the glob's first element if that matches `c`; else 0. */
static size_t match_one(const char *glob, const char *end, char c)
{
    if (*glob == '\\' && glob + 1 < end)
        return glob[1] == c ? 2 : 0;
    bool is_negated = *glob == '[' && glob + 1 < end && (glob[1] == '!' || glob[1] == '^');
    const char *first = glob + 1 + is_negated;
    const char *close =
        *glob == '[' && first + 1 < end ? memchr(first + 1, ']', (size_t)(end - first - 1)) : NULL;
    if (!close)
        return *glob == '?' || *glob == c;
    bool is_member = false;
    for (const char *at = first; at < close; at++) {
        char low = *at;
        if (at + 2 < close && at[1] == '-')
            at += 2;
        is_member |= c >= low && c <= *at;
    }
    return is_member != is_negated ? (size_t)(close - glob) + 1 : 0;
}

static bool glob_matches(const char *glob, const char *end, const char *text)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (glob < end && *glob == '*') {
            after_star = ++glob;
            retry = text;
            continue;
        }
        size_t used = glob < end ? match_one(glob, end, *text) : 0;
        if (!used && !after_star)
            return false;
        glob = used ? glob + used : after_star;
        text = used ? text + 1 : ++retry;
    }
    while (glob < end && *glob == '*')
        glob++;
    return glob == end;
}

const char *globs_next(const char **globs, unsigned *length)
{
    if (!*globs)
        return NULL;
    const char *glob = *globs + strspn(*globs, ": \t\r\n");
    size_t size = strcspn(glob, ":");
    *globs = glob + size;
    while (size && strchr(" \t\r\n", glob[size - 1]))
        size--;
    if (size > 2 && glob[0] == '.' && glob[1] == '/') {
        glob += 2;
        size -= 2;
    }
    *length = (unsigned)size;
    return size ? glob : NULL;
}

static bool glob_matches_path(const char *glob, unsigned length, const char *path)
{
    if (!memchr(glob, '/', length))
        return glob_matches(glob, glob + length, path_base_name(path));
    for (const char *slash = path; *glob != '/' && (slash = strchr(slash, '/'));)
        if (glob_matches(glob, glob + length, ++slash))
            return true;
    return glob_matches(glob, glob + length, path);
}

bool globs_match(const char *globs, const char *path)
{
    unsigned length;
    for (const char *glob; (glob = globs_next(&globs, &length));)
        if (glob_matches_path(glob, length, path))
            return true;
    return false;
}

bool globs_may_match(const char *globs, const char *base_name)
{
    unsigned length;
    for (const char *glob; (glob = globs_next(&globs, &length));) {
        const char *slash = memrchr(glob, '/', length);
        if (glob_matches(slash ? slash + 1 : glob, glob + length, base_name))
            return true;
    }
    return false;
}

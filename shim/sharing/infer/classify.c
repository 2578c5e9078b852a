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

bool name_is_temporary(const char *base_name)
{
    return contains(base_name, "tmp") || contains(base_name, "temp");
}

bool name_is_content(const char *base_name)
{
    return strstr(base_name, ".so.") ||
           ends_with_any(base_name, ".py .pyc .pyi .so .a .o .c .cc .cpp .h .hpp .cu .cuh .rs .sh "
                                    ".ptx .cubin .fatbin .cmake .md .mo .log .out .err .pt .pth "
                                    ".ckpt .safetensors .gguf .onnx .npy .png .jpg ");
}

/* The kinds of word that a file's or folder's name is made of. */
enum {
    WORD_GPU = 1 << 0,
    WORD_VENDOR = 1 << 1, /* which names software more often than devices */
    WORD_LOCK = 1 << 2,
    WORD_DEVICE = 1 << 3,
    WORD_NUMBER = 1 << 4,
    WORD_NOT_FOR_LOCKS = 1 << 5, /* a test's own folder, or one that holds users or packages */
    WORD_OTHER = 1 << 6,
};

static bool is_letter(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26;
}

/* Passes over the known word at `*at`, and its plural's s. Returns its kind, or WORD_OTHER. */
static unsigned take_word(const char **at)
{
    static const struct {
        char text[15];
        uint8_t kind;
    } words[] = {
        {"gpu", WORD_GPU},
        {"vram", WORD_GPU},
        {"accelerator", WORD_GPU},
        {"cuda", WORD_VENDOR},
        {"nvidia", WORD_VENDOR},
        {"lockfile", WORD_LOCK},
        {"lock", WORD_LOCK},
        {"lck", WORD_LOCK},
        {"slot", WORD_LOCK},
        {"lease", WORD_LOCK},
        {"mutex", WORD_LOCK},
        {"semaphore", WORD_LOCK},
        {"reservation", WORD_LOCK},
        {"claim", WORD_LOCK},
        {"device", WORD_DEVICE},
        {"dev", WORD_DEVICE},
        {"card", WORD_DEVICE},
        {"id", WORD_DEVICE},
        {"test", WORD_NOT_FOR_LOCKS},
        {"home", WORD_NOT_FOR_LOCKS},
        {"package", WORD_NOT_FOR_LOCKS},
    };
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (option_starts_with(*at, words[i].text)) {
            *at += strlen(words[i].text);
            *at += (**at | 0x20) == 's' && !is_letter((*at)[1]);
            return words[i].kind;
        }
    }
    return WORD_OTHER;
}

/* Of a name that ends at a slash. Letters count only if they are all known: not "gpuprof". */
static unsigned words_of(const char *at)
{
    unsigned all = 0;
    while (*at && *at != '/') {
        unsigned run = 0;
        while (is_letter(*at) && !(run & WORD_OTHER))
            run |= take_word(&at);
        while (is_letter(*at))
            at++;
        all |= run & WORD_OTHER ? WORD_OTHER : run;
        if (!run)
            all |= (unsigned)(*at++ - '0') < 10 ? WORD_NUMBER : 0;
    }
    return all;
}

static bool are_plain(unsigned words)
{
    return !(words & (WORD_OTHER | WORD_NOT_FOR_LOCKS));
}

bool name_is_plain(const char *base_name)
{
    return are_plain(words_of(base_name));
}

/* The folder that `name`, a part of `path`, is in. At the path's start, that is `name` itself. */
static const char *folder_of(const char *path, const char *name)
{
    while (name > path && name[-1] == '/')
        name--;
    while (name > path && name[-1] != '/')
        name--;
    return name;
}

/* `below` are the words of the path's rest, and `above` those of the folder's own folder. */
static bool is_for_gpus(unsigned above, unsigned words, unsigned below, bool is_last)
{
    if (!(words & (WORD_GPU | WORD_VENDOR)) || (words & WORD_NOT_FOR_LOCKS))
        return false;
    if ((words & WORD_LOCK) || above == WORD_LOCK)
        return true;
    if (are_plain(below) && (below & WORD_NUMBER))
        return true;
    return (words & ~WORD_NUMBER) == WORD_GPU && !(above & WORD_NOT_FOR_LOCKS) &&
           (is_last || are_plain(below));
}

bool path_is_in_gpu_folder(const char *path)
{
    const char *name = path_base_name(path);
    const char *last = folder_of(path, name);
    const char *second = folder_of(path, last);
    if (last == name || !name_mentions_gpu(second))
        return false;
    const char *third = folder_of(path, second);
    unsigned own = words_of(name), inner = words_of(last);
    unsigned outer = second == last ? 0 : words_of(second);
    return is_for_gpus(outer, inner, own, true) ||
           is_for_gpus(third == second ? 0 : words_of(third), outer, inner | own, false);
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

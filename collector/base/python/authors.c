#include "base/python/authors.h"

#include "base/path.h"

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_framework(const char *package)
{
    static const char names[][16] = {
        "torch", "functorch", "triton", "jax",     "jaxlib",   "tensorflow",
        "keras", "cupy",      "cupyx",  "numba",   "cuda",     "numba_cuda",
        "numpy", "pycuda",    "nvtx",   "gpuprof", "filelock", "pytest_gpuprof",
    };
    size_t length = strcspn(package, "/.");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && strncmp(package, names[i], length) == 0)
            return true;
    return false;
}

const char *python_package_path(const char *file)
{
    const char *package = NULL;
    for (const char *at = file; (at = strstr(at, "-packages/")); at++) {
        if (at - file >= 4 && (begins(at - 4, "site") || begins(at - 4, "dist")))
            package = strchr(at, '/') + 1;
        if (package && is_framework(package))
            break;
    }
    return package;
}

/* As in lib/python3.12/, lib64/python3.13t/ and lib/python312.zip/. */
static bool is_standard(const char *file)
{
    for (const char *at = file; (at = strstr(at, "/lib")); at++) {
        const char *folder = at + (begins(at, "/lib64") ? 6 : 4);
        if (!begins(folder, "/python3"))
            continue;
        folder += strlen("/python3");
        size_t digits = strspn(folder, ".0123456789");
        if (digits >= 2 && (begins(folder + digits, "/") || begins(folder + digits, "t/") ||
                            begins(folder + digits, "zip/")))
            return true;
    }
    return false;
}

static bool is_typed_in(const char *file)
{
    return begins(file, "<stdin") || begins(file, "<python-input") ||
           begins(file, "<ipython-input");
}

static bool is_generated(const char *file)
{
    enum { INDUCTOR_KEY_LENGTH = 52 };
    const char *name = path_base_name(file);
    bool is_console_script = name - file >= 5 && begins(name - 5, "/bin/") && !strchr(name, '.');
    return is_console_script || (*name == 'c' && strspn(name, "abcdefghijklmnopqrstuvwxyz234567") ==
                                                     INDUCTOR_KEY_LENGTH);
}

enum python_author python_author_of(const char *file)
{
    if (*file == '<' && !is_typed_in(file))
        return begins(file, "<frozen ") ? AUTHOR_RUNTIME : AUTHOR_GENERATED;
    const char *package = python_package_path(file);
    if (package)
        return is_framework(package) ? AUTHOR_RUNTIME : AUTHOR_PACKAGE;
    /* PyTorch is often run from the folder in which it was built. */
    if (is_standard(file) || strstr(file, "/pytorch/torch/"))
        return AUTHOR_RUNTIME;
    return is_generated(file) ? AUTHOR_GENERATED : AUTHOR_USER;
}

/* An author, and above it the length of the path's start that names a framework's folder, or 0. */
enum { AUTHOR_BITS = 2, VERDICT_MASK = 0xfff, NO_AUTHOR = -1 };
enum { SETS = 128, WAYS = 8 };

/*
 * A file name's hash, with its verdict in the low bits. It goes by contents, since addresses are
 * reused. Two files of one stack must not displace each other, since a miss takes microseconds: a
 * set fills a cache line, newest first. Relaxed: a word stands alone.
 */
static _Alignas(64) uint64_t known_files[SETS][WAYS];

/* `count` is of its characters. A length is given only if those are the bytes. */
static __attribute__((noinline)) int read_verdict(const struct python_view *view, uint64_t file,
                                                  uint64_t count)
{
    char text[sizeof((struct python_place *)0)->file];
    if (!python_text(view, file, text, sizeof text))
        return NO_AUTHOR;
    enum python_author author = python_author_of(text);
    const char *package = author == AUTHOR_RUNTIME ? python_package_path(text) : NULL;
    const char *slash = package && strlen(text) == count ? strchr(package, '/') : NULL;
    return (int)author | (slash ? (int)(slash + 1 - text) << AUTHOR_BITS : 0);
}

static int recall_verdict(const struct python_view *view, uint64_t file, struct python_data data)
{
    uint64_t hash = python_data_hash(data) & ~(uint64_t)VERDICT_MASK;
    uint64_t *set = known_files[(hash >> 32) % SETS];
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t known = __atomic_load_n(&set[way], __ATOMIC_RELAXED);
        if ((known & ~(uint64_t)VERDICT_MASK) == hash)
            return (int)(known & VERDICT_MASK);
    }
    int verdict = read_verdict(view, file, data.width == 1 ? data.count : 0);
    for (size_t way = WAYS - 1; way > 0; way--)
        __atomic_store_n(&set[way], __atomic_load_n(&set[way - 1], __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
    __atomic_store_n(set, hash | ((uint64_t)verdict & VERDICT_MASK), __ATOMIC_RELAXED);
    return verdict;
}

/* Most of a stack is in one framework. `folder` is the latest one's, which saves hashing. */
static int author_of_object(const struct python_view *view, uint64_t file,
                            struct python_data *folder)
{
    struct python_data data = view->peek ? (struct python_data){0} : python_text_data(view, file);
    if (!data.address)
        return read_verdict(view, file, 0);
    if (folder->count && data.width == 1 && data.count >= folder->count &&
        memcmp((void *)(uintptr_t)data.address, (void *)(uintptr_t)folder->address,
               folder->count) == 0)
        return AUTHOR_RUNTIME;
    int verdict = recall_verdict(view, file, data);
    if (verdict >> AUTHOR_BITS)
        *folder = (struct python_data){data.address, (uint64_t)verdict >> AUTHOR_BITS, 1};
    return verdict & ((1 << AUTHOR_BITS) - 1);
}

static void offer(struct python_own *own, size_t most, enum python_author author,
                  const struct python_frame *frame)
{
    if (author > own->author) {
        own->author = author;
        own->count = 0;
    }
    if (author == own->author && author != AUTHOR_RUNTIME && own->count < most)
        own->frames[own->count++] = *frame;
}

void python_own_frames(const struct python_view *view, struct python_state state, size_t most,
                       struct python_own *own)
{
    struct python_walk walk = python_walk_start(view, state);
    struct python_frame frame, generated = {0}, outermost = {0};
    struct python_data folder = {0};
    uint64_t last_file = 0;
    int author = NO_AUTHOR;
    own->author = AUTHOR_RUNTIME;
    own->count = 0;
    while ((own->author != AUTHOR_USER || own->count < most) && python_walk_next(&walk, &frame)) {
        if (frame.file != last_file)
            author = author_of_object(view, last_file = frame.file, &folder);
        if (author == NO_AUTHOR) {
            walk.is_broken = true;
            break;
        }
        if (author == AUTHOR_GENERATED) {
            outermost = generated = generated.frame ? generated : frame;
            continue;
        }
        if (author == AUTHOR_USER && generated.frame)
            offer(own, most, AUTHOR_USER, &generated);
        generated.frame = 0;
        offer(own, most, author, &frame);
    }
    if (outermost.frame)
        offer(own, most, AUTHOR_GENERATED, &outermost);
    if (walk.is_broken && own->author != AUTHOR_USER)
        own->count = 0;
}

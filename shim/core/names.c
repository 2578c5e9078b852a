#include "core/names.h"

#include <string.h>

#include "base/hash.h"
#include "core/missed.h"
#include "core/private.h"
#include "core/recorder.h"

enum { BRANCH_BITS = 2, BRANCHES = 1 << BRANCH_BITS };

/* A trie on the hash's bits. It only ever gains leaves, so it needs no lock and no rehashing. */
struct node {
    struct node *branches[BRANCHES];
    uint64_t hash;
    const struct record_name *name;
};

static struct node *root;
static uint32_t last_id;

static struct node *make_node(uint64_t hash, const char *text, size_t length)
{
    struct node *node = private_alloc(sizeof *node);
    struct record_name *name = node ? recorder_alloc(sizeof *name + length + 1) : NULL;
    if (!name)
        return NULL;
    name->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    name->length = (uint32_t)length;
    memcpy(name->text, text, length);
    recorder_publish(name, RECORD_NAME, 0);
    node->hash = hash;
    node->name = name;
    return node;
}

const struct record_name *name_store(const char *text, size_t length)
{
    bool is_cut = length > RECORD_NAME_MAX_BYTES;
    length = is_cut ? RECORD_NAME_MAX_BYTES : length;
    if (!recorder_open())
        return NULL;
    uint64_t hash = hash_bytes(0, text, length);
    struct node *made = NULL;
    struct node **link = &root;
    for (uint64_t path = hash;; path >>= BRANCH_BITS) {
        /* Acquire and release: a node and its name are written before others find them. */
        struct node *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!node) {
            made = made ? made : make_node(hash, text, length);
            if (!made)
                return NULL;
            if (__atomic_compare_exchange_n(link, &node, made, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE))
                break;
        }
        if (node->hash == hash && node->name->length == length &&
            memcmp(node->name->text, text, length) == 0)
            return node->name;
        link = &node->branches[path % BRANCHES];
    }
    if (is_cut)
        missed_add(RECORD_MISSED_DETAIL, "names cut at 1 MiB", 1);
    return made->name;
}

uint32_t name_id(const char *text)
{
    const struct record_name *name =
        text ? name_store(text, strnlen(text, RECORD_NAME_MAX_BYTES + 1)) : NULL;
    return name ? name->id : 0;
}

void names_after_fork(void)
{
    root = NULL;
    last_id = 0;
}

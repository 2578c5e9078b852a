/*
 * A line with the format and its version, the records, the groups, and a hash of all that. Keys
 * take eight bytes; other numbers take seven bits a byte. Keys are hashes too, so a release that
 * hashes otherwise finds the file damaged, and counts nothing twice.
 */
#include "command/metrics/tally.h"

#include <string.h>

#include "base/hash.h"

#define TALLY_FORMAT "gpuprof-tally "
#define TALLY_HEAD TALLY_FORMAT "1\n"

enum { KEY_BYTES = 8, NUMBER_BYTES = 10, ENDED = 1, CLOSED = 2 };

struct metrics_tally metrics_tally_new(struct pool *pool)
{
    return (struct metrics_tally){.book.pool = pool, .groups.pool = pool};
}

static void put_key(struct text *out, uint64_t key)
{
    text_add_bytes(out, (const char *)&key, KEY_BYTES);
}

static void put(struct text *out, int64_t number)
{
    char bytes[NUMBER_BYTES];
    size_t length = 0;
    /* The sign goes into the lowest bit; the sum wraps PROFILE_NULL round to 0. */
    uint64_t bits = ((uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0)) + 1;
    for (; bits > 127; bits >>= 7)
        bytes[length++] = (char)(bits | 128);
    bytes[length++] = (char)bits;
    text_add_bytes(out, bytes, length);
}

static void put_marks(struct text *out, const struct marks *marks)
{
    put(out, marks->uid);
    put_key(out, marks->key);
    put(out, marks->seen_s);
    put(out, (marks->has_ended ? ENDED : 0) | (marks->is_closed ? CLOSED : 0));
    put(out, (int64_t)marks->count);
    for (size_t i = 0; i < marks->capacity; i++) {
        if (marks->slots[i].key) {
            put_key(out, marks->slots[i].key);
            put(out, marks->slots[i].value);
        }
    }
}

static void put_group(struct text *out, const struct group *group)
{
    const char *labels = group->labels ? group->labels : "";
    size_t width = group_specs[group->kind].width;
    put(out, group->kind);
    put_key(out, group->key);
    put_key(out, group->program_key);
    put_key(out, group->labels_hash);
    put(out, group->level);
    put(out, group->uid);
    put(out, group->used_s);
    put(out, (int64_t)strlen(labels));
    text_add(out, labels);
    put(out, (int64_t)width);
    for (size_t i = 0; i < width; i++) {
        put(out, group->values[i]);
        put(out, group->owed[i]);
    }
}

void metrics_tally_encode(const struct metrics_tally *tally, int64_t now_s, struct text *out)
{
    text_add(out, TALLY_HEAD);
    put(out, tally->is_served);
    put(out, (int64_t)tally->book.records.count);
    for (size_t i = 0; i < tally->book.records.count; i++)
        put_marks(out, tally->book.records.items[i]);
    for (size_t i = 0; i < tally->groups.all.count; i++) {
        const struct group *group = tally->groups.all.items[i];
        if (group->labels || group->used_s > now_s - GROUP_MEMORY_S)
            put_group(out, group);
    }
    put_key(out, hash_bytes(0, out->bytes, out->length));
}

struct cursor {
    const char *at;
    size_t left;
    bool is_bad;
};

/* NULL past the end. */
static const char *take(struct cursor *cursor, size_t length)
{
    cursor->is_bad |= length > cursor->left;
    if (cursor->is_bad)
        return NULL;
    cursor->left -= length;
    cursor->at += length;
    return cursor->at - length;
}

static uint64_t get_key(struct cursor *cursor)
{
    uint64_t key = 0;
    const char *bytes = take(cursor, KEY_BYTES);
    if (bytes)
        memcpy(&key, bytes, KEY_BYTES);
    return key;
}

static int64_t get(struct cursor *cursor)
{
    uint64_t bits = 0;
    const char *byte;
    for (unsigned shift = 0; shift < 64 && (byte = take(cursor, 1)); shift += 7) {
        bits |= (uint64_t)(*byte & 127) << shift;
        if (!(*byte & 128))
            break;
    }
    bits--;
    return (int64_t)(bits >> 1 ^ (bits & 1 ? UINT64_MAX : 0));
}

/* From 0 to `most`. */
static size_t get_size(struct cursor *cursor, size_t most)
{
    uint64_t size = (uint64_t)get(cursor);
    cursor->is_bad |= size > most;
    return cursor->is_bad ? 0 : (size_t)size;
}

static void get_marks(struct cursor *cursor, struct mark_book *book)
{
    int64_t uid = get(cursor);
    struct marks *marks = marks_of(book, uid, get_key(cursor));
    marks->seen_s = get(cursor);
    size_t flags = get_size(cursor, ENDED | CLOSED);
    marks->has_ended = flags & ENDED;
    marks->is_closed = flags & CLOSED;
    size_t count = get_size(cursor, cursor->left / KEY_BYTES);
    marks_reserve(marks, count);
    for (size_t i = 0; i < count && !cursor->is_bad; i++) {
        uint64_t key = get_key(cursor);
        marks_follow(marks, key, get(cursor));
    }
}

static void get_group(struct cursor *cursor, struct metric_groups *groups)
{
    enum group_kind kind = (enum group_kind)get_size(cursor, GROUP_KINDS - 1);
    struct group *group = metric_groups_add(groups, kind, get_key(cursor));
    group->program_key = get_key(cursor);
    group->labels_hash = get_key(cursor);
    group->level = (enum group_level)get_size(cursor, LEVEL_ALL);
    group->uid = get(cursor);
    group->used_s = get(cursor);
    size_t length = get_size(cursor, cursor->left);
    const char *labels = take(cursor, length);
    group->labels = labels && length ? pool_text_bytes(groups->pool, labels, length) : NULL;
    size_t width = get_size(cursor, group_specs[kind].width);
    for (size_t i = 0; i < width; i++) {
        group->values[i] = get(cursor);
        group->owed[i] = (int64_t)get_size(cursor, INT64_MAX);
    }
}

static bool starts_with(const char *bytes, size_t length, const char *start)
{
    return length >= strlen(start) + KEY_BYTES && memcmp(bytes, start, strlen(start)) == 0;
}

const char *metrics_tally_decode(struct metrics_tally *tally, const char *bytes, size_t length)
{
    if (!starts_with(bytes, length, TALLY_HEAD))
        return starts_with(bytes, length, TALLY_FORMAT) ? "is from another gpuprof" : "is damaged";
    length -= KEY_BYTES;
    if (get_key(&(struct cursor){bytes + length, .left = KEY_BYTES}) !=
        hash_bytes(0, bytes, length))
        return "is damaged";
    struct cursor cursor = {bytes, .left = length};
    take(&cursor, strlen(TALLY_HEAD));
    tally->is_served = get_size(&cursor, 1);
    for (size_t left = get_size(&cursor, cursor.left); left > 0 && !cursor.is_bad; left--)
        get_marks(&cursor, &tally->book);
    while (cursor.left > 0 && !cursor.is_bad)
        get_group(&cursor, &tally->groups);
    tally->has_past = true;
    if (cursor.is_bad)
        *tally = metrics_tally_new(tally->book.pool);
    return cursor.is_bad ? "is damaged" : NULL;
}

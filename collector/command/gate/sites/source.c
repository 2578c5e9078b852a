#include "command/gate/sites/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "command/os/errand.h"
#include "command/os/files.h"
#include "command/os/printf.h"
#include "report/labels/name_sums.h"

enum { MAX_SOURCE_BYTES = 16 << 20, FINGERPRINT_DIGITS = 12, SOURCE_PATIENCE_MS = 3000 };

struct fingerprint fingerprint_parse(const char *digits)
{
    if (!digits || strlen(digits) != FINGERPRINT_DIGITS ||
        strspn(digits, "0123456789abcdefABCDEF") != FINGERPRINT_DIGITS)
        return (struct fingerprint){0};
    uint64_t bits = strtoull(digits, NULL, 16);
    return (struct fingerprint){(uint16_t)(bits >> 32), (uint16_t)(bits >> 16), (uint16_t)bits};
}

/* FNV-1a, not base/hash.h: baselines store the result, so it may never change. 0 for no code. */
static uint16_t hash_of_code(const char *at, const char *end)
{
    uint32_t hash = 2166136261U;
    bool has_code = false;
    for (; at < end && *at != '#'; at++) {
        if ((unsigned char)*at <= ' ')
            continue;
        hash = (hash ^ (unsigned char)*at) * 16777619U;
        has_code = true;
    }
    return has_code ? (uint16_t)(hash % UINT16_MAX + 1) : 0;
}

struct source_lines {
    struct fingerprint *prints; /* by line, from 1 */
    int64_t count;
};

static struct source_lines read_source(struct pool *pool, const char *path)
{
    struct stat status;
    struct text content = {.pool = pool};
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        file_read(&content, path, MAX_SOURCE_BYTES))
        return (struct source_lines){0};
    const char *at = text_string(&content);
    at += strncmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    size_t most = 2;
    for (const char *each = at; *each; each++)
        most += *each == '\n' || *each == '\r';
    struct source_lines lines = {pool_array(pool, most, sizeof *lines.prints), 0};
    for (struct fingerprint *last = &lines.prints[0]; *at;) {
        const char *end = at + strcspn(at, "\r\n");
        struct fingerprint *print = &lines.prints[++lines.count];
        print->text = hash_of_code(at, end);
        if (print->text) {
            print->above = last->text;
            last->below = print->text;
            last = print;
        }
        at = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    }
    return lines;
}

static struct fingerprint print_at(struct source_lines lines, int64_t line)
{
    return line > 0 && line <= lines.count ? lines.prints[line] : (struct fingerprint){0};
}

uint16_t source_line_hash(const char *path, int64_t line)
{
    struct pool scratch = {0};
    uint16_t hash = print_at(read_source(&scratch, path), line).text;
    pool_free(&scratch);
    return hash;
}

struct wanted_print {
    struct profile_call_site *site; /* not for the errand */
    int64_t line;
    struct fingerprint print;
};

/* All in its own pool, which is left to the errand if a file server does not answer. */
struct source_errand {
    struct pool pool;
    struct name_sums files; /* each with its struct wanted_print */
    struct timespec start;
};

static bool has_changed_since(const char *path, struct timespec start)
{
    struct stat status;
    return stat(path, &status) != 0 || status.st_ctim.tv_sec > start.tv_sec ||
           (status.st_ctim.tv_sec == start.tv_sec && status.st_ctim.tv_nsec > start.tv_nsec);
}

static void *read_prints(void *context)
{
    const struct source_errand *errand = context;
    for (size_t i = 0; i < errand->files.entries.count; i++) {
        const struct name_sum *file = errand->files.entries.items[i];
        struct pool scratch = {0};
        struct source_lines lines = read_source(&scratch, file->name);
        if (has_changed_since(file->name, errand->start))
            lines.count = 0;
        for (size_t k = 0; k < file->items.count; k++) {
            struct wanted_print *wanted = file->items.items[k];
            wanted->print = print_at(lines, wanted->line);
        }
        pool_free(&scratch);
    }
    return NULL;
}

static void want_prints(struct source_errand *errand, const struct list *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        struct profile_call_site *site = sites->items[i];
        /* A relative path starts from a folder that only its process knew. */
        if (!site->python || !site->python->file || site->python->file[0] != '/')
            continue;
        struct wanted_print *wanted = pool_alloc(&errand->pool, sizeof *wanted);
        *wanted = (struct wanted_print){site, .line = site->python->line};
        const struct name_sum *file = name_sums_find(&errand->files, site->python->file);
        name_sums_file(&errand->files,
                       file ? file->name : pool_text(&errand->pool, site->python->file), 0, wanted);
    }
}

static void give_prints(struct pool *pool, const struct list *all_wanted)
{
    for (size_t i = 0; i < all_wanted->count; i++) {
        const struct wanted_print *wanted = all_wanted->items[i];
        struct fingerprint print = wanted->print;
        if (print.text)
            wanted->site->fingerprint =
                pool_printf(pool, "%04x%04x%04x", print.above, print.text, print.below);
    }
}

void fingerprint_call_sites(struct profile *profile, struct timespec start)
{
    struct pool own = {0};
    struct source_errand *errand = pool_alloc(&own, sizeof *errand);
    *errand = (struct source_errand){own, {.pool = &errand->pool}, start};
    want_prints(errand, &profile->annotations.call_sites);
    for (size_t i = 0; i < profile->series.runs.count; i++)
        want_prints(errand,
                    &((struct profile_run *)profile->series.runs.items[i])->annotations.call_sites);

    const struct list *files = &errand->files.entries;
    pthread_t thread;
    int64_t patience_ns = SOURCE_PATIENCE_MS * INT64_C(1000000);
    if (files->count > 0 && errand_start(&thread, read_prints, errand) &&
        !errand_await(thread, &patience_ns))
        return;
    for (size_t i = 0; i < files->count; i++)
        give_prints(profile->pool, &((struct name_sum *)files->items[i])->items);
    own = errand->pool;
    pool_free(&own);
}

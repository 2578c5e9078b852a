/* The shim's core without any source of events, read back by the collector. */
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/names.h"
#include "core/recorder.h"
#include "core/sources.h"
#include "core/symbols.h"
#include "core/sys.h"
#include "random.h"
#include "report/merge/record.h"

enum { THREADS = 4, ENTRIES = 1500, TEST_ENTRY = 0x7f00 };

struct test_entry {
    struct record_entry entry;
    uint32_t name;
    uint32_t number;
    uint64_t counter;
};

static char folder[] = "/tmp/gpuprof-test-XXXXXX";
static struct pool pool;

void sources_record_opened(void)
{
}

static void clean_up(void)
{
    pool_free(&pool);
}

TestSuite(recorder, .fini = clean_up);

static void *add_entries(void *seed)
{
    for (uint32_t i = 0; i < ENTRIES; i++) {
        char name[16];
        snprintf(name, sizeof name, "%u", i);
        size_t extra_bytes = i % 500 == 499 ? 200000 : random_magnitude(seed, 9);
        struct test_entry *entry = recorder_alloc(sizeof *entry + extra_bytes);
        entry->name = name_id(name);
        entry->number = i;
        entry->counter = 1;
        recorder_publish(entry, TEST_ENTRY, offsetof(struct test_entry, counter));
    }
    return NULL;
}

/* Fills a record file from several threads at once, and returns a private copy of it. */
static char *make_file(size_t *length)
{
    setenv("GPUPROF_DIR", mkdtemp(folder), 1);
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        seeds[i] = i << 32;
        pthread_create(&threads[i], NULL, add_entries, &seeds[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*" RECORD_SUFFIX, folder);
    glob_t found;
    cr_assert(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    int fd = open(found.gl_pathv[0], O_RDONLY);
    *length = (size_t)lseek(fd, 0, SEEK_END);
    char *bytes = mmap(NULL, *length, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    close(fd);
    unlink(found.gl_pathv[0]);
    globfree(&found);
    cr_assert_eq(rmdir(folder), 0, "a draft was left behind");
    return bytes;
}

Test(recorder, entries_and_names_from_racing_threads_are_all_in_the_file)
{
    size_t length;
    const char *bytes = make_file(&length);
    struct record record;
    cr_assert_null(record_from_bytes(&record, &pool, bytes, length));
    struct list entries = record_entries(&record, TEST_ENTRY, sizeof(struct test_entry));
    cr_assert_eq(entries.count, THREADS * ENTRIES);
    uint32_t names[ENTRIES] = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const struct test_entry *entry = entries.items[i];
        uint32_t *name = &names[entry->number];
        if (strtoul(record_name(&record, entry->name), NULL, 10) != entry->number ||
            (*name && *name != entry->name))
            cr_assert_fail("entry %u has the wrong name", entry->number);
        *name = entry->name;
    }
}

Test(recorder, a_damaged_file_is_named_for_what_it_is)
{
    size_t length;
    char *bytes = make_file(&length);
    struct record record;
    for (size_t cut = 1; cut < length; cut = cut * 2 + 7)
        cr_assert_str_eq(record_from_bytes(&record, &pool, bytes, cut), "is truncated");
    cr_assert_str_eq(record_from_bytes(&record, &pool, bytes, RECORD_SEGMENT_ALIGN),
                     "is truncated");

    bytes[RECORD_SEGMENT_ALIGN + RECORD_ENTRY_ALIGN]++;
    cr_assert_str_eq(record_from_bytes(&record, &pool, bytes, length), "is corrupt");
    ((struct record_segment *)bytes)->version++;
    cr_assert_str_eq(record_from_bytes(&record, &pool, bytes, length), "is from a newer gpuprof");
    bytes[0]++;
    cr_assert_str_eq(record_from_bytes(&record, &pool, bytes, length), "is not a gpuprof record");
}

Test(recorder, an_entry_from_an_earlier_release_is_padded_with_zeroes)
{
    char *entry = recorder_alloc(RECORD_ENTRY_ALIGN);
    recorder_publish(entry, TEST_ENTRY, 0);
    name_id("the next entry");
    size_t count;
    const struct record_segment *const *segments = recorder_segments(&count);
    struct record record;
    cr_assert_null(record_from_segments(&record, &pool, segments, count));
    const char *read = record_first(&record, TEST_ENTRY, 2 * RECORD_ENTRY_ALIGN);
    cr_assert_arr_eq(read + RECORD_ENTRY_ALIGN, (char[RECORD_ENTRY_ALIGN]){0}, RECORD_ENTRY_ALIGN);
}

Test(recorder, a_reset_zeroes_counters_and_keeps_keys)
{
    struct test_entry *entry = recorder_alloc(sizeof *entry);
    entry->number = 7;
    entry->counter = 9;
    recorder_publish(entry, TEST_ENTRY, offsetof(struct test_entry, counter));
    recorder_reset();
    cr_assert(entry->number == 7 && entry->counter == 0 && recorder_header()->pid == getpid());
}

Test(recorder, what_does_not_fit_is_counted)
{
    cr_assert_null(recorder_alloc(SIZE_MAX / 2));
    cr_assert_eq(recorder_header()->dropped_entries, 1);
    char *text =
        memset(pool_alloc(&pool, RECORD_NAME_MAX_BYTES + 9), 'x', RECORD_NAME_MAX_BYTES + 8);
    cr_assert_eq(name_store(text, strlen(text))->length, RECORD_NAME_MAX_BYTES);
}

Test(recorder, ticks_agree_with_the_monotonic_clock)
{
    cr_assert(recorder_open());
    usleep(20000);
    clock_refine();
    uint64_t before_ns = clock_now_ns();
    uint64_t instant_ns = record_instant_ns(&recorder_header()->clock, clock_ticks());
    uint64_t after_ns = clock_now_ns();
    uint64_t slack_ns = (after_ns - recorder_header()->clock.origin_ns) / 100;
    cr_assert(instant_ns + slack_ns >= before_ns && instant_ns <= after_ns + slack_ns);
}

Test(recorder, symbols_are_those_that_dlsym_finds)
{
    /* Plain, with several versions, chosen for the CPU at run time, and absent. */
    static const char *const names[] = {"flock", "realpath", "strlen", "no_such_function"};
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    struct link_map *object;
    cr_assert_eq(dlinfo(libc, RTLD_DI_LINKMAP, &object), 0);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        cr_expect_eq(symbols_find_in(object, names[i]), dlsym(libc, names[i]), "%s", names[i]);
    cr_expect_eq(symbols_next("flock"), dlsym(libc, "flock"));
}

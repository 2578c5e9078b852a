#include "regions/tests.h"

#include "core/hot.h"
#include "core/missed.h"
#include "core/recorder.h"
#include "regions/lending.h"

enum { MAX_TEST_CALLS = 1 << 18 };

HOT_DATA bool tests_in_use;

static struct test_calls {
    struct intern_table by_key;
    uint32_t count;
} test_calls;

uint32_t tests_note(const struct region *region)
{
    const char *name = region->label->text;
    if (region->entry->kind != REGION_PUSHED ||
        !(region_names_a_test(name) || region_names_fixtures(name)))
        return 0;
    __atomic_store_n(&tests_in_use, true, __ATOMIC_RELAXED);
    return region->id;
}

static uint32_t test_of(struct shim_thread *thread)
{
    const struct place *own = thread->regions.current;
    if (own) {
        const struct region *region =
            own->region->test ? own->region : region_borrowing_from(thread);
        return region ? region->test : 0;
    }
    for (struct shim_thread *other = pushing_threads(); other; other = other->regions.next_listed) {
        const struct place *place = place_of_thread(other);
        if (place && place->region->test)
            return place->region->test;
    }
    return 0;
}

static struct record_test_calls *entry_for(uint32_t test, uint32_t stack)
{
    const uint32_t key[] = {test, stack};
    struct record_test_calls *entry = intern_find(&test_calls.by_key, key, sizeof key);
    if (entry)
        return entry;
    if (!id_take(&test_calls.count, MAX_TEST_CALLS + 1) || !(entry = recorder_alloc(sizeof *entry)))
        return NULL;
    entry->region = test;
    entry->stack = stack;
    recorder_publish(entry, RECORD_TEST_CALLS, offsetof(struct record_test_calls, count));
    return intern_add(&test_calls.by_key, key, sizeof key, entry);
}

void tests_count_calls(struct shim_thread *thread, uint32_t stack, uint64_t count)
{
    uint32_t test = stack ? test_of(thread) : 0;
    if (!test)
        return;
    struct record_test_calls *entry = entry_for(test, stack);
    if (entry)
        __atomic_fetch_add(&entry->count, count, __ATOMIC_RELAXED);
    else
        missed_add(RECORD_MISSED_DETAIL, "calls that their site does not list by test", count);
}

void tests_after_fork(void)
{
    tests_in_use = false;
    test_calls = (struct test_calls){0};
}

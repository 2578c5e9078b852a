#include <criterion/criterion.h>

#include "../core/random.h"
#include "base/python/authors.h"
#include "base/python/layout.h"
#include "made_python.h"

static const char *const stack_files[] = {"a.py", "b.py", "c.py", "d.py", NULL};

/* The number of frames whose place could be read. */
static unsigned read_all(const struct python_layout *layout, struct python_state state,
                         bool *is_broken)
{
    struct python_view view = made_view(layout, true);
    struct python_own own;
    python_own_frames(&view, state, PAUSE_CHAIN, &own);
    struct python_walk walk = python_walk_start(&view, state);
    struct python_frame frame;
    struct python_place place;
    unsigned count = 0;
    while (python_walk_next(&walk, &frame))
        count += python_place_of(&view, &frame, &place);
    *is_broken = walk.is_broken;
    return count;
}

Test(frames, are_read_from_the_innermost)
{
    struct python_state state = made_thread(stack_files);
    for (int peeks = 0; peeks < 2; peeks++) {
        struct python_view view = made_view(&made_layout, peeks);
        struct python_walk walk = python_walk_start(&view, state);
        struct python_frame frame;
        struct python_place place;
        for (uint32_t line = 4; line > 0; line--) {
            cr_assert(python_walk_next(&walk, &frame) && python_place_of(&view, &frame, &place));
            cr_expect_eq(place.line, line);
            cr_expect_str_eq(place.file, stack_files[line - 1]);
            cr_expect_str_eq(place.function, "function");
        }
        cr_expect(!python_walk_next(&walk, &frame) && !walk.is_broken);
    }
}

Test(frames, a_state_that_is_gone_or_another_threads_gives_a_broken_walk)
{
    struct python_state state = made_thread(stack_files);
    const struct python_state others[] = {{state.address, state.ident + 1}, {16, state.ident}};
    for (size_t i = 0; i < 2; i++) {
        bool is_broken;
        cr_expect_eq(read_all(&made_layout, others[i], &is_broken), 0);
        cr_expect(is_broken);
    }
}

Test(frames, a_ring_of_them_ends)
{
    struct python_state state = made_thread(stack_files);
    struct python_view view = made_view(&made_layout, false);
    uint64_t top = python_walk_start(&view, state).next;
    memcpy((char *)(uintptr_t)top + made_layout.frame_previous, &top, sizeof top);
    bool is_broken;
    read_all(&made_layout, state, &is_broken);
    cr_expect(is_broken);
}

/* A record's layout can hold anything. One that is called sane must do no harm. */
Test(frames, any_sane_layout_is_safe_by_peek)
{
    enum { FIRST = offsetof(struct python_layout, minor) };
    enum { FIELDS = (offsetof(struct python_layout, text_wide) - FIRST) / 2 + 1 };
    struct python_state state = made_thread(stack_files);
    unsigned sane = 0, upset = 0;
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        struct python_layout layout = made_layout;
        for (int i = 0; i <= round % 3; i++) {
            uint16_t *field = (uint16_t *)((char *)&layout + FIRST) + random_next(&seed) % FIELDS;
            uint64_t shift = round % 2 ? random_magnitude(&seed, 16) : random_next(&seed) % 5 * 8;
            *field = (uint16_t)(*field + shift - 16);
        }
        if (!python_layout_is_sane(&layout))
            continue;
        bool is_broken;
        sane++;
        upset += read_all(&layout, state, &is_broken) != 4;
    }
    cr_expect(sane > 1000 && sane < 3000 && upset > 500, "%u sane, %u upset", sane, upset);
}

Test(frames, any_contents_are_safe_by_peek)
{
    unsigned upset = 0;
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        made_heap_clear();
        struct python_state state = made_thread(stack_files);
        size_t bytes;
        char *heap = made_heap(&bytes);
        for (int i = 0; i < 12; i++) {
            uint64_t word = i % 2 ? random_magnitude(&seed, 64)
                                  : (uintptr_t)heap + random_next(&seed) % bytes / 8 * 8;
            memcpy(heap + random_next(&seed) % bytes / 8 * 8, &word, sizeof word);
        }
        bool is_broken;
        upset += read_all(&made_layout, state, &is_broken) != 4;
    }
    cr_expect_gt(upset, 300);
}

Test(layouts, only_a_release_of_a_known_version_with_the_expected_types_has_one)
{
    static const struct {
        const char *name;
        int type;
        int64_t offset;
        int flags;
        const char *doc;
    } members[5] = {{.name = "co_filename", .offset = 112},
                    {.name = "co_name", .offset = 128},
                    {.name = "co_firstlineno", .offset = 68},
                    {.name = "co_linetable", .offset = 136}};
    uint64_t code[32] = {[4] = 192, [30] = (uintptr_t)members};
    uint64_t text[32] = {[4] = 64}, bytes[32] = {[4] = 33};
    struct python_exports exports = {0x030c01f0, code, text, bytes, "no table of offsets"};
    struct python_layout layout;
    cr_assert(python_layout_find(&exports, &layout));
    cr_expect_arr_eq(&layout.minor, &made_layout.minor,
                     offsetof(struct python_layout, text_wide) + 2 -
                         offsetof(struct python_layout, minor));

    /* The last three lack the sizes, or the table, of the version that they claim. */
    static const uint32_t others[] = {0,          0x020c01f0, 0x030801f0, 0x030f00f0, 0x030c00a7,
                                      0x030c00b1, 0x030b00f0, 0x030d00f0, 0x030e00f0};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        exports.version = others[i];
        cr_expect_not(python_layout_find(&exports, &layout), "%x", others[i]);
    }
    exports.version = 0x030c01f0;
    bytes[4] += 16;
    cr_expect_not(python_layout_find(&exports, &layout), "objects with longer heads");
}

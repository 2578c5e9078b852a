/* What `gpuprof run` makes of its readings of Python stacks, and how it stores them. */
#include <criterion/criterion.h>
#include <semaphore.h>
#include <stdio.h>

#include "../core/random.h"
#include "command/live/python/agreement.h"
#include "command/live/python/outside.h"
#include "command/os/errand.h"

static struct stack_spot spots[STACK_READINGS][16];
static struct stack_reading readings[STACK_READINGS];
static size_t reading_count;

/* "m1f2" is function m at line 1, which has called f, at line 2. */
static void read_as(size_t times, const char *text)
{
    for (; times > 0; times--, reading_count++) {
        size_t count = strlen(text) / 2;
        for (size_t i = 0; i < count; i++)
            spots[reading_count][i] = (struct stack_spot){
                .code = (uint64_t)text[2 * i], .line = (uint32_t)(text[2 * i + 1] - '0')};
        readings[reading_count] = (struct stack_reading){spots[reading_count], .count = count};
    }
}

static const char *agreed(void)
{
    static char text[64];
    struct stack_reading stack = stack_agreed_on(readings, reading_count);
    char *end = text;
    *end = '\0';
    for (size_t i = 0; i < stack.count; i++)
        end += sprintf(end, "%c%u", (char)stack.spots[i].code, stack.spots[i].line);
    if (stack.first_line)
        sprintf(end, " %u-%u", stack.first_line, stack.last_line);
    reading_count = 0;
    return text;
}

Test(agreement, a_loop_that_mostly_sleeps_stands_still)
{
    read_as(2, "m1p3e7");
    read_as(14, "m1p4");
    cr_expect_str_eq(agreed(), "m1p4");
}

Test(agreement, a_loop_that_moves_ends_with_its_range_of_lines)
{
    read_as(5, "m1s3f1");
    read_as(9, "m1s5g1");
    read_as(2, "m1s2");
    cr_expect_str_eq(agreed(), "m1s5 2-5");
    read_as(8, "m1s3f1");
    read_as(8, "m1s3g1");
    cr_expect_str_eq(agreed(), "m1s3 3-3");
}

Test(agreement, walks_that_end_early_have_no_vote)
{
    read_as(13, "g1f2");
    read_as(3, "m1g1f2");
    cr_expect_str_eq(agreed(), "m1g1f2");
    read_as(10, "g1");
    read_as(6, "m1s2f2");
    cr_expect_str_eq(agreed(), "m1s2f2");
}

Test(agreement, a_root_may_call_itself)
{
    read_as(16, "r1r1r2");
    cr_expect_str_eq(agreed(), "r1r1r2");
}

Test(agreement, one_reading_proves_nothing_and_no_line_is_made_up)
{
    read_as(1, "m1f2");
    cr_expect_str_eq(agreed(), "");
    read_as(16, "m1f0g3");
    cr_expect_str_eq(agreed(), "m1 1-1");
}

Test(agreement, the_result_is_the_outer_part_of_two_readings_but_for_a_moving_line)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char texts[STACK_READINGS][16] = {0};
        size_t count = random_next(&seed) % (STACK_READINGS + 1), rarity = 2 + round % 30;
        for (size_t i = 0; i < count; i++) {
            for (size_t at = 0; at < 12 && random_next(&seed) % rarity; at += 2) {
                texts[i][at] = (char)('a' + at + !(random_next(&seed) % rarity));
                texts[i][at + 1] = (char)('1' - !(random_next(&seed) % rarity) * (round % 3 - 1));
            }
            read_as(1, texts[i]);
        }
        const char *result = agreed();
        size_t length = strcspn(result, " "), exact = 0, alike = 0;
        for (size_t i = 0; i < count && length; i++) {
            exact += strncmp(texts[i], result, result[length] ? length : SIZE_MAX) == 0;
            alike += strncmp(texts[i], result, length - 1) == 0;
        }
        cr_assert(!length || (exact >= 1 && alike >= 2), "round %d: %s", round, result);
    }
}

static struct record_python_outside outside;

static struct python_place place_numbered(unsigned number)
{
    struct python_place place = {.line = number + 1};
    snprintf(place.file, sizeof place.file, "/project/module%u.py", number / 4);
    snprintf(place.function, sizeof place.function, "function%u", number);
    return place;
}

Test(outside, samples_leave_room_for_a_stack_and_a_line_keeps_its_id)
{
    struct python_place places[100];
    for (unsigned i = 0; i < 5000; i++) {
        places[0] = place_numbered(i);
        uint32_t id = outside_sampled_line(&outside, places);
        cr_assert(id == OUTSIDE_FIRST_LINE + i || (i >= 300 && id == 0));
    }
    places[0] = place_numbered(7);
    cr_expect_eq(outside_sampled_line(&outside, places), OUTSIDE_FIRST_LINE + 7);
    for (unsigned i = 0; i < 100; i++)
        places[i] = place_numbered(9000 + i);
    for (int i = 0; i < 2 * OUTSIDE_STACKS; i++)
        outside_add_stack(&outside, (struct record_python_stack){.tid = i}, places, 100);
    cr_expect(outside.stacks[0].frame_count == 100 && !outside.stacks[0].is_cut);
    cr_expect_str_eq(outside.text + outside.lines[outside.frames[99]].function, "function9099");
    cr_expect(outside.stack_count == OUTSIDE_STACKS && outside.stacks[OUTSIDE_STACKS - 1].is_cut);
}

Test(outside, damaged_counts_lead_to_no_write_beyond_the_entry)
{
    struct python_place place = place_numbered(1);
    uint32_t *counts[] = {&outside.line_count, &outside.stack_count, &outside.frame_count,
                          &outside.text_bytes};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        outside = (struct record_python_outside){0};
        *counts[i] = UINT32_MAX - 1;
        outside_add_stack(&outside, (struct record_python_stack){0}, &place, 1);
        cr_expect_eq(outside.stacks[0].frame_count, 0);
    }
}

static void *wait_for_post(void *semaphore)
{
    sem_wait(semaphore);
    return NULL;
}

Test(errand, one_that_blocks_is_given_up_on)
{
    static sem_t posted, never;
    sem_init(&posted, 0, 1);
    sem_init(&never, 0, 0);
    pthread_t errand;
    int64_t patience_ns = INT64_MAX;
    cr_expect(errand_start(&errand, wait_for_post, &posted) && errand_await(errand, &patience_ns));
    patience_ns = 1;
    cr_expect(errand_start(&errand, wait_for_post, &never) && !errand_await(errand, &patience_ns));
}

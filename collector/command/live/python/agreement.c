#include "command/live/python/agreement.h"

enum { FEWEST_VOTERS = 2 };

/* The readings that have agreed so far. */
struct party {
    const struct stack_reading *members[STACK_READINGS];
    size_t count;
};

static bool is_alike(const struct stack_reading *a, const struct stack_reading *b, size_t depth,
                     bool by_line)
{
    if (depth >= a->count || depth >= b->count)
        return false;
    const struct stack_spot *x = &a->spots[depth], *y = &b->spots[depth];
    return x->line && y->line && x->code == y->code && (!by_line || x->line == y->line);
}

/* The largest part of it that has the same function at `depth`, and if asked the same line. */
static struct party largest_part(const struct party *party, size_t depth, bool by_line)
{
    struct party largest = {0};
    for (size_t i = 0; i < party->count && party->count - i > largest.count; i++) {
        struct party part = {0};
        for (size_t k = i; k < party->count; k++)
            if (is_alike(party->members[i], party->members[k], depth, by_line))
                part.members[part.count++] = party->members[k];
        largest = part.count > largest.count ? part : largest;
    }
    return largest;
}

static struct stack_reading outer_part(const struct party *party, size_t count)
{
    const struct stack_reading *first = party->members[0];
    return (struct stack_reading){first->spots, count, .is_cut = first->is_cut};
}

static struct stack_reading moving_part(const struct party *party, size_t count,
                                        const struct party *in_function)
{
    struct stack_reading part = outer_part(party, count);
    part.first_line = UINT32_MAX;
    for (size_t i = 0; i < in_function->count; i++) {
        uint32_t line = in_function->members[i]->spots[count - 1].line;
        part.first_line = line < part.first_line ? line : part.first_line;
        part.last_line = line > part.last_line ? line : part.last_line;
    }
    return part;
}

static size_t ending_at(const struct party *party, size_t count)
{
    size_t ending = 0;
    for (size_t i = 0; i < party->count; i++)
        ending += party->members[i]->count == count;
    return ending;
}

static bool starts_with_code(const struct stack_reading *reading, uint64_t code)
{
    return reading->count > 0 && reading->spots[0].line && reading->spots[0].code == code;
}

/* Readings that end early are short, and start with a function that others have further in. */
static size_t merit_as_root(const struct stack_reading *readings, size_t count, uint64_t code)
{
    enum { NEVER_CALLED = 1 << 24 };
    size_t frames = 0;
    bool is_called = false;
    for (size_t i = 0; i < count; i++) {
        frames += starts_with_code(&readings[i], code) ? readings[i].count : 0;
        for (size_t depth = 1; depth < readings[i].count; depth++)
            is_called |= readings[i].spots[depth].code == code;
    }
    return is_called || frames == 0 ? frames : frames + NEVER_CALLED;
}

uint64_t stack_root(const struct stack_reading *readings, size_t count)
{
    uint64_t root = 0;
    for (size_t i = 0, best = 0; i < count; i++) {
        if (readings[i].count == 0 || readings[i].spots[0].code == root)
            continue;
        size_t merit = merit_as_root(readings, count, readings[i].spots[0].code);
        root = merit > best ? readings[i].spots[0].code : root;
        best = merit > best ? merit : best;
    }
    return root;
}

struct stack_reading stack_agreed_on(const struct stack_reading *readings, size_t count)
{
    uint64_t root = stack_root(readings, count);
    struct party in_function = {0};
    for (size_t i = 0; i < count; i++)
        if (starts_with_code(&readings[i], root))
            in_function.members[in_function.count++] = &readings[i];
    if (in_function.count < FEWEST_VOTERS)
        return (struct stack_reading){0};
    const size_t needed = (3 * in_function.count + 3) / 4;
    for (size_t depth = 0;; depth++) {
        struct party party = largest_part(&in_function, depth, true);
        if (ending_at(&party, depth + 1) >= needed)
            return outer_part(&party, depth + 1);
        struct party in_callee = largest_part(&party, depth + 1, false);
        if (in_callee.count < needed)
            return moving_part(&party, depth + 1, &in_function);
        in_function = in_callee;
    }
}

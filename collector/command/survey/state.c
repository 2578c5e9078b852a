#include "command/survey/state.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "command/os/clock.h"
#include "command/os/printf.h"

#define FIRST_ALLOWANCE_NS INT64_C(1000000000)

enum { MAX_NAMED_SKIPS = 100 };

struct survey_owner *survey_owner(struct survey_state *state, uid_t uid)
{
    struct survey_owner *owner = index_find(&state->owners, uid, NULL, NULL);
    if (owner)
        return owner;
    const struct passwd *account = getpwuid(uid);
    owner = pool_alloc(&state->pool, sizeof *owner);
    *owner = (struct survey_owner){uid,
                                   account ? pool_text(state->callers_pool, account->pw_name)
                                           : pool_printf(state->callers_pool, "%u", uid),
                                   .allowance_ns = FIRST_ALLOWANCE_NS};
    index_add(&state->pool, &state->owners, uid, owner);
    return owner;
}

void survey_skip(struct survey_state *state, const struct survey_place *place, const char *fault)
{
    struct pool *pool = state->callers_pool;
    if (state->survey->skipped_count++ >= MAX_NAMED_SKIPS)
        return;
    struct survey_skip *skip = pool_alloc(pool, sizeof *skip);
    *skip = (struct survey_skip){place_path(pool, place), pool_text(pool, fault), place->uid,
                                 survey_owner(state, place->uid)->user};
    list_append(pool, &state->survey->skipped, skip);
}

void survey_skip_unopened(struct survey_state *state, const struct survey_place *place)
{
    char fault[128];
    int error = errno;
    snprintf(fault, sizeof fault, "cannot be read (%s)", strerror(error));
    if (error == EACCES && place->uid != geteuid())
        state->survey->private_count += !is_kept_name(place->name);
    else if (error != ENOENT)
        survey_skip(state, place, fault);
}

/* FNV-1a, since keys are stored and base/hash.h may change. */
static uint64_t add_byte(uint64_t key, uint8_t byte)
{
    return (key ^ byte) * UINT64_C(0x100000001b3);
}

uint64_t survey_key(const uint64_t *numbers, size_t count, const char *text)
{
    uint64_t key = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < count * sizeof *numbers; i++)
        key = add_byte(key, (uint8_t)(numbers[i / 8] >> i % 8 * 8));
    while (*text)
        key = add_byte(key, (uint8_t)*text++);
    return key;
}

uint64_t survey_process_key(pid_t pid, uint64_t start_jiffies, const char *boot_id)
{
    return survey_key((const uint64_t[]){(uint32_t)pid, start_jiffies}, 2, boot_id);
}

bool is_kept_name(const char *name)
{
    return strncmp(name, KEPT_PREFIX, strlen(KEPT_PREFIX)) == 0;
}

int64_t place_age_ns(const struct survey_place *place)
{
    return epoch_now_ns() - higher(0, lower(place->written_epoch_ns, place->changed_epoch_ns));
}

#include "command/records/commands.h"

#include <string.h>

#include "base/secrets.h"
#include "report/labels/helpers.h"
#include "report/labels/labels.h"

enum { MAX_NAME_BYTES = 128 };

struct list command_masked(struct pool *pool, const struct list *command)
{
    struct text words = {.pool = pool};
    for (size_t i = 0; i < command->count; i++)
        text_add_bytes(&words, command->items[i], strlen(command->items[i]) + 1);
    size_t room = secrets_room(words.length);
    char *out = pool_alloc(pool, room + 1);
    return split_strings(pool, out,
                         secrets_hide(text_string(&words), words.length, NULL, out, room));
}

const char *command_job_name(struct pool *pool, const struct profile_process *process,
                             bool is_masked)
{
    struct profile_process job = *process;
    if (!is_masked)
        job.command = command_masked(pool, &job.command);
    if (process_is_helper(&job)) {
        struct process_tree none = {{.pool = pool}, {.pool = pool}};
        job.command = job_command(&none, &job);
    }
    const char *name = process_program(&job);
    if (!name || !*name || strcmp(name, SECRET_MASK) == 0)
        return "unknown";
    return pool_text_bytes(pool, name, strnlen(name, MAX_NAME_BYTES));
}

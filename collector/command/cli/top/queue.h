/* The top of the screen: who waits for a lock or for memory now, and who has it. */
#ifndef COMMAND_CLI_TOP_QUEUE_H
#define COMMAND_CLI_TOP_QUEUE_H

#include "report/profile/profile.h"
#include "report/text/style.h"

/* Adds nothing if nobody waits. Beyond `most_rows`, a waiter is only counted. */
void top_queue_draw(struct text *out, const struct profile *profile, const struct text_style *style,
                    size_t most_rows);

static inline bool top_is_running(const struct profile_process *process)
{
    return process_ended_by(process, END_RUNNING) || process_ended_by(process, END_UNKNOWN);
}

#endif

/* The figures of processes as such: their ends, their losses, and what they had at the same time.
 */
#ifndef COMMAND_METRICS_LIVES_H
#define COMMAND_METRICS_LIVES_H

#include "command/metrics/party.h"
#include "report/profile/history.h"

/* `wall_ns` is from its start to its end. */
void lives_add(const struct cast *cast, const struct profile_process *process, int64_t wall_ns,
               bool is_simulated);

/* `history` may be NULL. */
void lives_add_memory(const struct cast *cast, const struct metric_gpu *gpu,
                      const struct profile_device *device, const struct profile_device_user *user,
                      const struct profile_history *history);

/* `losses` is any number that rises when counts are lost. The latest was at `epoch_ns`. */
void count_losses(struct metric_party *party, int64_t losses, int64_t epoch_ns);

/* Makes `incomplete` 1 in this round. */
void count_lack(struct metric_party *party);

/* Gives the gauges that rest on several processes. Call it once their labels are final. */
void lives_count(struct counting *counting);

#endif

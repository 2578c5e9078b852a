/*
 * The sampler of `gpuprof run`. From a thread of the command's own, it watches the run's record
 * files and writes what it sees into them, so every later report has it.
 */
#ifndef COMMAND_LIVE_SAMPLER_H
#define COMMAND_LIVE_SAMPLER_H

struct sampler;

/*
 * `folder` is where this host's processes map their records: the spool, if there is one. Files of
 * runs other than `run_id` are left alone. NULL if `hz` is 0 or no thread can be started.
 * The thread blocks all signals and holds no descriptor that a child could inherit.
 */
struct sampler *sampler_start(const char *folder, const char *run_id, unsigned hz);

/* Call it when the job has ended, before the records are copied or read. Takes NULL too. */
void sampler_stop(struct sampler *sampler);

#endif

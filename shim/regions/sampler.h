/* The sampler's part in the process: a thread of its own, unless `gpuprof run` samples for it. */
#ifndef SHIM_REGIONS_SAMPLER_H
#define SHIM_REGIONS_SAMPLER_H

/* Called where the program names a region, which is a safe place to start a thread. */
void sampler_start_once(void);

void sampler_set_remote(const char *name);

void sampler_record_opened(void);
void sampler_process_ends(void);
void sampler_exec_failed(void);
void sampler_after_fork(void);

#endif

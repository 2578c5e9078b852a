/* The thread that samples regions, unless `gpuprof run` samples them from outside. */
#ifndef SHIM_REGIONS_SAMPLER_H
#define SHIM_REGIONS_SAMPLER_H

/* Called when a region is first made: inside an API call, where it is safe to start a thread. */
void sampler_start_once(void);

void sampler_set_remote(const char *name);

void sampler_record_opened(void);
void sampler_process_ends(void);
void sampler_exec_failed(void);
void sampler_after_fork(void);

#endif

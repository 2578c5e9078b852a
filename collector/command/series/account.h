/*
 * Bookkeeping for a series: its runs, their summary, and the representative run, whose profile is
 * the one shown. It makes no system calls.
 */
#ifndef COMMAND_SERIES_ACCOUNT_H
#define COMMAND_SERIES_ACCOUNT_H

#include <sys/resource.h>

#include "report/profile/profile.h"

/* One run. Its pool holds all that it points to, so that a long series can let it go. */
struct run_entry {
    struct pool pool;
    struct profile_run *run;
    struct profile *profile; /* NULL if the program did not run */
};

struct series_account {
    struct pool *pool;
    struct profile_summary *summary;
    struct list entries; /* of struct run_entry */
};

void account_init(struct series_account *account, struct pool *pool);

/* Starts the next run's entry. If `keep` is above 0, only the latest `keep` entries are kept. */
struct run_entry *account_open_run(struct series_account *account, size_t keep);

/* Adds the run, now filled in, to the summary. */
void account_close_run(struct series_account *account, struct run_entry *entry);

void account_add_reset(struct series_account *account, const struct profile_reset *receipt);

/* The representative run's profile, with `runs` and `summary`. It lasts as long as the process. */
struct profile *account_finish(struct series_account *account);

struct profile_usage usage_from(const struct rusage *usage);

#endif

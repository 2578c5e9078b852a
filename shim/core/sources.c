#include "core/sources.h"

void sources_start(void)
{
    for (const struct source *const *source = shim_sources; *source; source++)
        if ((*source)->start)
            (*source)->start();
}

void sources_record_opened(void)
{
    for (const struct source *const *source = shim_sources; *source; source++)
        if ((*source)->record_opened)
            (*source)->record_opened();
}

void sources_thread_begins(struct shim_thread *thread)
{
    for (const struct source *const *source = shim_sources; *source; source++)
        if ((*source)->thread_begins)
            (*source)->thread_begins(thread);
}

void sources_thread_ends(struct shim_thread *thread)
{
    for (const struct source *const *source = shim_sources; *source; source++)
        if ((*source)->thread_ends)
            (*source)->thread_ends(thread);
}

void sources_child_begins(void)
{
    for (const struct source *const *source = shim_sources; *source; source++)
        if ((*source)->child_begins)
            (*source)->child_begins();
}

void sources_after_fork(void)
{
    for (const struct source *const *source = shim_sources; *source; source++)
        if ((*source)->after_fork)
            (*source)->after_fork();
}

void sources_process_ends(enum record_end how)
{
    for (const struct source *const *source = shim_sources; *source; source++)
        if ((*source)->process_ends)
            (*source)->process_ends(how);
}

void sources_exec_failed(void)
{
    for (const struct source *const *source = shim_sources; *source; source++)
        if ((*source)->exec_failed)
            (*source)->exec_failed();
}

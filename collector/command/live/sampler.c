#include "command/live/sampler.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "base/hash.h"
#include "base/text.h"
#include "command/live/sampled_process.h"
#include "command/os/clock.h"
#include "command/records/record_file.h"

enum {
    NS_PER_S = 1000000000,
    /* New files, threads and ends are looked for this often, or in a tenth of the time at most. */
    REFRESH_NS = 5 * 1000 * 1000,
    REFRESH_REST = 10,
};

struct sampler {
    struct pool pool;
    const char *folder;
    const char *run_id;
    unsigned hz;
    struct index seen;     /* every file so far, by the hash of its name */
    struct list processes; /* those that are not over */

    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
    bool is_stopped;
};

static void notice_file(struct sampler *sampler, const char *name)
{
    uint64_t hash = hash_text(0, name);
    if (!is_record_name(name) || index_find(&sampler->seen, hash, NULL, NULL))
        return;
    struct text path = {.pool = &sampler->pool};
    text_add(&path, sampler->folder);
    text_add_char(&path, '/');
    text_add(&path, name);
    struct sampled_process *process = pool_alloc(&sampler->pool, sizeof *process);
    *process =
        (struct sampled_process){sampler->folder, text_string(&path), .run_id = sampler->run_id};
    index_add(&sampler->pool, &sampler->seen, hash, process);
    list_append(&sampler->pool, &sampler->processes, process);
}

static void refresh(struct sampler *sampler)
{
    DIR *folder = opendir(sampler->folder);
    if (folder) {
        for (const struct dirent *file; (file = readdir(folder));)
            notice_file(sampler, file->d_name);
        closedir(folder);
    }
    size_t kept = 0;
    for (size_t i = 0; i < sampler->processes.count; i++) {
        struct sampled_process *process = sampler->processes.items[i];
        sampled_refresh(process);
        if (process->state != SAMPLED_OVER)
            sampler->processes.items[kept++] = process;
    }
    sampler->processes.count = kept;
}

/* False once the sampler is to stop. */
static bool sleep_until(struct sampler *sampler, uint64_t ns)
{
    struct timespec deadline = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
    pthread_mutex_lock(&sampler->mutex);
    while (!sampler->is_stopped &&
           pthread_cond_timedwait(&sampler->stopped, &sampler->mutex, &deadline) == 0)
        continue;
    bool goes_on = !sampler->is_stopped;
    pthread_mutex_unlock(&sampler->mutex);
    return goes_on;
}

static void *sample(void *context)
{
    struct sampler *sampler = context;
    uint64_t last_ns = monotonic_ns();
    uint64_t random = last_ns;
    uint64_t refresh_due_ns = 0;
    while (sleep_until(sampler, monotonic_ns() + sampling_pause_ns(sampler->hz, &random))) {
        uint64_t now_ns = monotonic_ns();
        if (now_ns >= refresh_due_ns) {
            refresh(sampler);
            uint64_t rest_ns = (monotonic_ns() - now_ns) * REFRESH_REST;
            refresh_due_ns = now_ns + (rest_ns > REFRESH_NS ? rest_ns : REFRESH_NS);
        }
        for (size_t i = 0; i < sampler->processes.count; i++)
            sampled_sample(sampler->processes.items[i], now_ns - last_ns);
        last_ns = now_ns;
    }
    return NULL;
}

static void sampler_free(struct sampler *sampler)
{
    struct pool pool = sampler->pool;
    for (size_t i = 0; i < sampler->processes.count; i++)
        sampled_end(sampler->processes.items[i]);
    pthread_cond_destroy(&sampler->stopped);
    pthread_mutex_destroy(&sampler->mutex);
    pool_free(&pool);
}

struct sampler *sampler_start(const char *folder, const char *run_id, unsigned hz)
{
    if (hz == 0)
        return NULL;
    struct pool pool = {0};
    struct sampler *sampler = pool_alloc(&pool, sizeof *sampler);
    sampler->folder = pool_text(&pool, folder);
    sampler->run_id = pool_text(&pool, run_id);
    sampler->hz = hz;
    sampler->pool = pool;

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&sampler->stopped, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&sampler->mutex, NULL);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&sampler->thread, NULL, sample, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        return sampler;
    sampler_free(sampler);
    return NULL;
}

void sampler_stop(struct sampler *sampler)
{
    if (!sampler)
        return;
    pthread_mutex_lock(&sampler->mutex);
    sampler->is_stopped = true;
    pthread_cond_signal(&sampler->stopped);
    pthread_mutex_unlock(&sampler->mutex);
    pthread_join(sampler->thread, NULL);
    sampler_free(sampler);
}

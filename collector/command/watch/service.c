#include "command/watch/service.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/numbers.h"
#include "command/os/clock.h"
#include "command/os/say.h"
#include "command/watch/batch.h"

#define NVML_PATIENCE_NS SECONDS(2)
#define LAST_NVML_PATIENCE_NS (SECONDS(1) / 4)

enum { FLOOD_RECORDS = 1000 };

struct service {
    const struct service_settings *settings;
    struct store *store;
    struct outsider_watch outsiders;
    sigset_t stop_signals; /* blocked, so that a batch is never cut short */
    bool must_stop;
    bool is_behind; /* the last round left batches undone */
    bool met_flood;
};

static void wait_until(struct service *service, uint64_t deadline_ns)
{
    while (!service->must_stop) {
        int64_t left_ns = (int64_t)ns_between(monotonic_ns(), deadline_ns);
        struct timespec left = {left_ns / SECONDS(1), left_ns % SECONDS(1)};
        service->must_stop = sigtimedwait(&service->stop_signals, NULL, &left) > 0;
        if (errno != EINTR)
            break;
    }
}

static bool run_round(struct service *service)
{
    const struct service_settings *settings = service->settings;
    bool is_last = settings->is_once || service->must_stop, is_done = true;
    struct batch_request request = {
        .store = service->store,
        .folder = settings->folder,
        .textfile = settings->textfile,
        .clock = {epoch_now_ns(), is_last ? PROFILE_NULL : settings->every_ns, settings->keep_ns},
        .outsiders = &service->outsiders,
        .patience_ns = service->must_stop ? LAST_NVML_PATIENCE_NS : NVML_PATIENCE_NS,
    };
    do {
        is_done &= batch_run(&request);
        service->is_behind = request.from_epoch_ns != PROFILE_NULL;
        wait_until(service, 0);
    } while (service->is_behind && !service->must_stop);
    service->met_flood = request.met_count > FLOOD_RECORDS;
    return is_done;
}

/* The keys of folded records are dropped only by a round that no longer finds their files. */
static bool run_once(struct service *service)
{
    return run_round(service) && (!service->met_flood || run_round(service));
}

static bool run_until_stopped(struct service *service)
{
    for (bool is_last = false; !is_last;) {
        uint64_t next_ns = monotonic_ns() + (uint64_t)service->settings->every_ns;
        /* One more round after the signal takes in what has happened since the one before. */
        is_last = service->must_stop;
        enum store_claim claim = store_claim(service->store);
        if (claim == STORE_TAKEN)
            return false;
        if (claim == STORE_CLAIMED)
            run_round(service);
        is_last |= service->must_stop && service->is_behind;
        say_only_news();
        wait_until(service, next_ns);
    }
    return true;
}

static void warn_if_untrusted(const char *path)
{
    struct stat folder;
    if (geteuid() != 0 && stat(path, &folder) == 0 && folder.st_uid != geteuid())
        say("other users will not trust the database in %s; for that, run as the folder's owner",
            path);
}

bool service_run(const struct service_settings *settings)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct service service = {settings, .store = store_new(settings->folder)};
    sigemptyset(&service.stop_signals);
    if (!settings->is_once) {
        sigaddset(&service.stop_signals, SIGTERM);
        sigaddset(&service.stop_signals, SIGINT);
        sigprocmask(SIG_BLOCK, &service.stop_signals, NULL);
    }
    say_only_news();
    bool is_done = store_claim(service.store) == STORE_CLAIMED;
    if (is_done) {
        warn_if_untrusted(settings->folder);
        is_done = settings->is_once ? run_once(&service) : run_until_stopped(&service);
    }
    outsider_watch_end(&service.outsiders);
    store_close(service.store);
    return is_done;
}

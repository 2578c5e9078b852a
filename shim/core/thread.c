#include "core/thread.h"

#include <errno.h>
#include <pthread.h>

#include "core/clock.h"
#include "core/looks.h"
#include "core/private.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sources.h"
#include "core/sys.h"

/* Before glibc 2.34 these are in libpthread, which the shim must not bring into a program. */
#pragma weak pthread_key_create
#pragma weak pthread_setspecific

/* glibc keeps this many keys in the thread itself. Setting a later one calls malloc. */
enum { KEYS_WITHOUT_MALLOC = 32 };

enum key_state { KEY_UNTRIED, KEY_UNUSABLE, KEY_READY };

__thread struct shim_thread *thread_self __attribute__((tls_model("initial-exec")));

static struct shim_thread *threads;
static uint32_t thread_count;
static pthread_key_t end_key;
static int end_key_state;

static void retire(struct shim_thread *thread)
{
    look_begin();
    sources_thread_ends(thread);
    thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), clock_ticks());
    __atomic_store_n(&thread->record->live, 0, __ATOMIC_RELAXED);
    look_end();
}

/* Release: the next owner sees all that this one wrote. */
static void give_back(struct shim_thread *thread)
{
    __atomic_store_n(&thread->taken, false, __ATOMIC_RELEASE);
}

static void on_thread_end(void *unused)
{
    (void)unused;
    /* Not the key's value: in a forked child, that is still the parent's buffer. */
    struct shim_thread *thread = thread_self;
    if (!thread)
        return;
    retire(thread);
    thread_self = NULL;
    give_back(thread);
}

void thread_start_up(void)
{
    int untried = KEY_UNTRIED;
    /* Release: the key is made before others use it. */
    if (__atomic_compare_exchange_n(&end_key_state, &untried, KEY_UNUSABLE, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED) &&
        pthread_key_create && pthread_key_create(&end_key, on_thread_end) == 0 &&
        end_key < KEYS_WITHOUT_MALLOC)
        __atomic_store_n(&end_key_state, KEY_READY, __ATOMIC_RELEASE);
}

struct shim_thread *thread_list(void)
{
    /* Acquire: pairs with the release in make_buffer. */
    return __atomic_load_n(&threads, __ATOMIC_ACQUIRE);
}

static struct shim_thread *take_free_buffer(void)
{
    for (struct shim_thread *thread = thread_list(); thread; thread = thread->next)
        if (!__atomic_load_n(&thread->taken, __ATOMIC_RELAXED) &&
            !__atomic_exchange_n(&thread->taken, true, __ATOMIC_ACQUIRE))
            return thread;
    return NULL;
}

/*
 * Without a pthread key, no destructor frees a buffer, so this asks the kernel which threads are
 * gone. Clearing `tid` claims the buffer.
 */
static struct shim_thread *take_orphaned_buffer(void)
{
    pid_t pid = sys_getpid();
    for (struct shim_thread *thread = thread_list(); thread; thread = thread->next) {
        int32_t tid = __atomic_load_n(&thread->record->tid, __ATOMIC_RELAXED);
        if (tid && __atomic_load_n(&thread->record->live, __ATOMIC_ACQUIRE) &&
            sys_call(SYS_tgkill, pid, tid, 0, 0) == -ESRCH &&
            __atomic_compare_exchange_n(&thread->record->tid, &tid, 0, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            retire(thread);
            return thread;
        }
    }
    return NULL;
}

static struct shim_thread *make_buffer(void)
{
    struct record_thread *record = recorder_alloc(sizeof *record);
    struct shim_thread *thread = record ? private_alloc(sizeof *thread) : NULL;
    if (!thread) {
        if (record)
            __atomic_fetch_add(&recorder_header()->dropped_entries, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    record->index = __atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED);
    recorder_publish(record, RECORD_THREAD, 0);
    thread->record = record;
    thread->taken = true;
    thread->next = thread_list();
    while (!__atomic_compare_exchange_n(&threads, &thread->next, thread, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return thread;
}

static void attach(void)
{
    thread_start_up();
    bool has_key = __atomic_load_n(&end_key_state, __ATOMIC_ACQUIRE) == KEY_READY;
    struct shim_thread *thread = take_free_buffer();
    if (!thread && !has_key)
        thread = take_orphaned_buffer();
    if (!thread)
        thread = make_buffer();
    if (!thread)
        return;
    __atomic_store_n(&thread->record->tid, sys_gettid(), __ATOMIC_RELAXED);
    /* Release: whoever sees it live sees the new tid. */
    __atomic_store_n(&thread->record->live, 1, __ATOMIC_RELEASE);
    thread_set_doing(thread, record_doing(ACTIVITY_HOST, 0), clock_ticks());
    if (has_key)
        pthread_setspecific(end_key, thread);
    thread_self = thread;
    sources_thread_begins(thread);
}

struct shim_thread *thread_attach(void)
{
    if (!shim_enabled() || !recorder_is_ours() || !recorder_open())
        return NULL;
    /* A signal handler would attach too, and leave this thread with two buffers. */
    uint64_t mask = sys_block_signals(UINT64_MAX);
    if (!thread_self)
        attach();
    sys_restore_signals(mask);
    return thread_self;
}

void thread_after_fork(void)
{
    thread_self = NULL;
    threads = NULL;
    thread_count = 0;
}

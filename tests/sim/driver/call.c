/* The driver's life, from cuInit to shutdown, and what every call has in common. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "driver/capture.h"
#include "machine/vram.h"

enum { YIELD_NS = 300000 };

_Thread_local const struct entry_point *current_call;
static _Thread_local uint64_t arrival_ns; /* 0 until this call submits work */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { UNINITIALIZED, RUNNING, FORKED, SHUT_DOWN } life;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
    if (life == RUNNING)
        life = FORKED;
    log_after_fork();
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void shut_down(void)
{
    pthread_mutex_lock(&lock);
    if (life == RUNNING) {
        life = SHUT_DOWN;
        vram_leave();
        log_line("shutdown at=%" PRIu64, machine_now_ns());
    }
    pthread_mutex_unlock(&lock);
}

CUresult call_violates(const char *rule, CUresult result)
{
    log_line("violation rule=%s api=%s", rule, current_call->name);
    return result;
}

static CUresult check_life(void)
{
    if (life == FORKED)
        return call_violates("forked_child", CUDA_ERROR_NOT_INITIALIZED);
    if (life == SHUT_DOWN)
        return call_violates("after_shutdown", CUDA_ERROR_DEINITIALIZED);
    return life == RUNNING ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

static void spend_host_time(int needs)
{
    uint64_t ns = needs & LAUNCH_TIME   ? machine()->launch_ns
                  : needs & RECORD_TIME ? machine()->record_ns
                                        : 0;
    if (ns)
        machine_sleep_until(machine_now_ns() + ns);
}

CUresult call_begin(const struct entry_point *entry)
{
    /* Before the lock is taken, so that threads spend theirs side by side. */
    spend_host_time(entry->needs);
    pthread_mutex_lock(&lock);
    current_call = entry;
    arrival_ns = 0;
    log_look_ahead();
    if (entry->needs)
        TRY(check_life());
    if ((entry->needs & CONTEXT) == CONTEXT)
        TRY(context_check(context_current()));
    if ((entry->needs & NO_CAPTURE) == NO_CAPTURE)
        TRY(capture_check_unsafe_call());
    const char *failing = machine()->fail_name;
    return failing && !strcmp(failing, entry->name) ? (CUresult)machine()->fail_result
                                                    : CUDA_SUCCESS;
}

static bool frees_something(const char *name)
{
    static const char *const verbs[] = {"Destroy", "Free", "Release", "Unload", "Unmap"};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (strstr(name, verbs[i]))
            return true;
    return false;
}

CUresult call_end(CUresult result)
{
    log_line("call api=%s result=%d", current_call->name, result);
    pthread_mutex_unlock(&lock);
    if (machine()->yields && frees_something(current_call->name))
        machine_sleep_until(machine_now_ns() + YIELD_NS);
    return result;
}

void call_wait_until(uint64_t ns)
{
    if (ns <= machine_now_ns())
        return;
    log_line("wait api=%s", current_call->name);
    pthread_mutex_unlock(&lock);
    machine_sleep_until(ns);
    pthread_mutex_lock(&lock);
}

uint64_t call_arrival_ns(void)
{
    if (!arrival_ns)
        arrival_ns = machine_now_ns() + machine()->latency_ns;
    return arrival_ns;
}

uint64_t call_thread_id(void)
{
    static uint64_t threads;
    static _Thread_local uint64_t id;
    if (!id)
        id = ++threads;
    return id;
}

int driver_version(void)
{
    int asked = machine()->version;
    return asked && asked < library_version ? asked : library_version;
}

static CUresult initialize(unsigned flags)
{
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (life != UNINITIALIZED)
        return check_life();
    TRY(devices_find());
    streams_start();
    vram_join();
    atexit(shut_down);
    life = RUNNING;
    return CUDA_SUCCESS;
}

ENTRY(cuInit, , 2000, NOTHING, (unsigned flags), initialize(flags))
ENTRY(cuDriverGetVersion, , 2020, NOTHING, (int *version), GIVE(version, driver_version()))
ENTRY(cuProfilerStart, , 4000, CONTEXT, (void), CUDA_SUCCESS)
ENTRY(cuProfilerStop, , 4000, CONTEXT, (void), CUDA_SUCCESS)

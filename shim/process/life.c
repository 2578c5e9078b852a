#include "process/life.h"

#include "base/hash.h"
#include "core/clock.h"
#include "core/looks.h"
#include "core/record_file.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sources.h"
#include "process/report.h"
#include "record/thread.h"

static bool is_ending;
/* A hash of the record as reported before a failed exec, so as not to repeat that report; or 0. */
static uint64_t reported_fingerprint;

static void add_to_fingerprint(void *entry, void *fingerprint)
{
    const struct record_entry *head = entry;
    if (head->type != RECORD_HEADER && head->type != RECORD_THREAD)
        *(uint64_t *)fingerprint = hash_bytes(*(uint64_t *)fingerprint, entry, head->size_bytes);
}

static bool is_reported_already(enum record_end how)
{
    if (how != RECORD_END_EXEC && !reported_fingerprint)
        return false;
    uint64_t before = reported_fingerprint;
    reported_fingerprint = 1;
    recorder_visit(0, add_to_fingerprint, &reported_fingerprint);
    return reported_fingerprint == before;
}

bool life_has_record(void)
{
    return recorder_header() && recorder_is_ours();
}

bool life_begin_end(enum record_end how)
{
    /* Acquire: pairs with life_resume, which may have run on another thread. */
    if (!shim_enabled() || !recorder_is_ours() ||
        __atomic_exchange_n(&is_ending, true, __ATOMIC_ACQUIRE))
        return false;
    look_begin();
    sources_process_ends(how);
    look_end();
    return true;
}

static void finish(enum record_end how, int exit_code, bool may_allocate, bool may_go_on)
{
    struct record_header *header = recorder_header();
    if (!header)
        return;
    clock_refine();
    header->exit_code = exit_code;
    header->end_ns = clock_now_ns();
    /* Release: a reader that sees the end sees its time and code. */
    __atomic_store_n(&header->end, how, __ATOMIC_RELEASE);
    looks_finish(exit_code > 0);

    size_t count;
    const struct record_segment *const *segments = recorder_segments(&count);
    bool is_in_folder = record_file_finish(segments, count, may_go_on);
    if ((!is_in_folder || setting(OPTION_OUTPUT)->given) && !is_reported_already(how))
        report_to_output(may_allocate);
}

void life_finish(int exit_code, bool may_allocate)
{
    finish(RECORD_END_EXIT, exit_code, may_allocate, false);
}

void life_finish_for_exec(bool is_doubtful)
{
    finish(RECORD_END_EXEC, EXIT_CODE_UNKNOWN, false, is_doubtful);
}

void life_resume(void)
{
    struct record_header *header = recorder_header();
    if (header && header->end != RECORD_END_NONE) {
        __atomic_store_n(&header->end, RECORD_END_NONE, __ATOMIC_RELAXED);
        header->end_ns = 0;
        record_file_resume();
    }
    sources_exec_failed();
    __atomic_store_n(&is_ending, false, __ATOMIC_RELEASE);
}

void life_after_fork(void)
{
    is_ending = false;
    reported_fingerprint = 0;
}

#include "process/report.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <ucontext.h>

#include "base/sanitizers.h"
#include "core/clock.h"
#include "core/private.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sys.h"
#include "core/warn.h"
#include "process/output.h"
#include "report/self_report.h"

/* The demangler takes stack in proportion to a name. Only the pages that are touched cost. */
enum { STACK_BYTES = 16 * 1024 * 1024 };

/* Stored above the report's own stack, not on the caller's, which may be very small. */
struct task {
    struct self_report_request request;
    bool is_done;
    char *text;
    size_t length;
    ucontext_t caller;
    ucontext_t own;
};

static void keep_text(const char *text, size_t length, void *context)
{
    struct task *task = context;
    task->length = length;
    task->text = private_map(length + 1);
    if (task->text)
        memcpy(task->text, text, length);
}

/* makecontext passes ints only. */
static void work(unsigned high_bits, unsigned low_bits)
{
    struct task *task = (struct task *)((uintptr_t)high_bits << 32 | low_bits);
    task->is_done = self_report(&task->request) && (task->text || !task->length);
}

static void work_on_own_stack(struct task *task)
{
    unsigned high_bits = (unsigned)((uintptr_t)task >> 32);
    unsigned low_bits = (unsigned)(uintptr_t)task;
    /* The sanitizers lose track of a program that changes stacks. */
    if (WITH_ADDRESS_SANITIZER || WITH_THREAD_SANITIZER || getcontext(&task->own) != 0) {
        work(high_bits, low_bits);
        return;
    }
    task->own.uc_stack = (stack_t){.ss_sp = (char *)task - STACK_BYTES, .ss_size = STACK_BYTES};
    task->own.uc_link = &task->caller;
    makecontext(&task->own, (void (*)(void))work, 2, high_bits, low_bits);
    swapcontext(&task->caller, &task->own);
}

/* The report, to be freed with private_unmap. NULL if empty, or after warning of a failure. */
static char *render(const struct self_report_request *request, size_t *length)
{
    *length = 0;
    char *stack = private_map(STACK_BYTES + sizeof(struct task));
    if (!stack) {
        shim_warn("no report: out of memory", NULL);
        return NULL;
    }
    struct task *task = (struct task *)(stack + STACK_BYTES);
    task->request = *request;
    if (!request->segments)
        task->request.segments = recorder_segments(&task->request.segment_count);
    task->request.now_ns = task->request.segment_count ? clock_now_ns() : 0;
    task->request.deliver = keep_text;
    task->request.context = task;

    int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* No signal may arrive on this stack: handlers, such as a GC's, expect the program's. */
    uint64_t mask = sys_block_signals(UINT64_MAX);
    work_on_own_stack(task);
    sys_restore_signals(mask);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;

    if (!task->is_done)
        shim_warn("no report: out of memory, or the program has overwritten the record", NULL);
    char *text = task->text;
    *length = text ? task->length : 0;
    private_unmap(stack, STACK_BYTES + sizeof *task);
    return text;
}

static void fit_to_terminal(struct self_report_request *request)
{
    struct winsize size = {0};
    if (sys_call(SYS_ioctl, output_descriptor(), TIOCGWINSZ, (long)&size, 0) != 0)
        return;
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    request->columns = size.ws_col;
    request->colour = !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
}

/* With no `remark`, on the process's own record. */
static void write_report(const struct record_segment *remark, bool may_allocate)
{
    if (!shim_enabled() || setting(OPTION_OUTPUT)->number == OUTPUT_NONE)
        return;
    struct self_report_request request = {
        .segments = remark ? &remark : NULL,
        .segment_count = 1,
        .format = setting(OPTION_FORMAT)->number,
        .detail = setting(OPTION_DETAIL)->number,
        .may_allocate = may_allocate,
    };
    fit_to_terminal(&request);
    size_t length;
    char *text = render(&request, &length);
    if (text) {
        output_write(text, length, !remark);
        private_unmap(text, length + 1);
    }
}

void report_to_output(bool may_allocate)
{
    write_report(NULL, may_allocate);
}

void report_remark(const struct record_segment *remark)
{
    write_report(remark, false);
}

size_t report_to_string(enum format_choice format, char *text, size_t size)
{
    struct self_report_request request = {.format = format,
                                          .detail = setting(OPTION_DETAIL)->number,
                                          .even_if_idle = true,
                                          .may_allocate = true};
    size_t length;
    char *whole = render(&request, &length);
    if (text && size > 0) {
        size_t kept = length < size ? length : size - 1;
        memcpy(text, whole ? whole : "", kept);
        text[kept] = '\0';
    }
    if (whole)
        private_unmap(whole, length + 1);
    return length;
}

#include "stacks/unwind.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <string.h>

#include "base/path.h"
#include "core/line.h"
#include "core/lockfree_maps.h"
#include "core/private.h"
#include "core/symbols.h"
#include "core/sys.h"
#include "record/regions.h"

enum {
    RECENT_STEPS = 1024,
    MAX_STEPS_KEPT = 65536,
    MAX_WALK = 64,
    PROBE_BYTES = 4096,
    MAX_FRAME_BYTES = 16 << 20
};

/* No sanitizer checks: these read other functions' stack frames, and machine code. */
#define UNCHECKED_READS __attribute__((no_sanitize("address", "thread")))

struct step_slot {
    const struct unwind_step *step;
};

static const struct unwind_step *recent_steps[RECENT_STEPS];
static struct intern_table slots;
static struct intern_table objects;
static uint32_t step_count;

bool unwind_is_cuda_library(const char *path)
{
    static const char names[][16] = {
        "libcuda.so",  "libcudart",   "libcublas",   "libcudnn",   "libcufft",   "libcurand",
        "libcusolver", "libcusparse", "libcutensor", "libcufile",  "libcupti",   "libnccl",
        "libnpp",      "libnvjpeg",   "libnvcuvid",  "libnvidia-", "libnvinfer",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(path_base_name(path), names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

/* `path` must be PATH_MAX zeroed bytes. An empty `name` means the main program. */
static size_t absolute_path(const char *name, char *path)
{
    if (!*name) {
        sys_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)path, PATH_MAX - 1);
        return strlen(path);
    }
    size_t length = 0;
    if (*name != '/' && sys_call(SYS_getcwd, (long)path, PATH_MAX - 2, 0, 0) > 0) {
        length = strlen(path);
        path[length++] = '/';
    }
    struct line line = line_start(path + length, PATH_MAX - length);
    line_add(&line, name);
    return length + line.length;
}

static const struct unwind_object *object_for(const struct dl_phdr_info *info)
{
    const size_t bytes = sizeof(struct unwind_object) + PATH_MAX;
    struct unwind_object *probe = private_map(bytes);
    if (!probe)
        return NULL;
    size_t length = sizeof *probe + absolute_path(info->dlpi_name, probe->path) + 1;
    struct stat file;
    probe->base = info->dlpi_addr;
    probe->is_passed_over =
        info->dlpi_name == symbols_self()->l_name || unwind_is_cuda_library(info->dlpi_name);
    if (sys_stat(probe->path, &file) == 0)
        probe->stamp = record_file_stamp((uint64_t)file.st_size, (uint64_t)file.st_mtim.tv_sec,
                                         (uint64_t)file.st_mtim.tv_nsec);

    struct unwind_object *object = intern_find(&objects, probe, length);
    if (!object && (object = private_alloc(length)))
        object = intern_add(&objects, probe, length, memcpy(object, probe, length));
    private_unmap(probe, bytes);
    return object;
}

/* The aligned word never crosses into another page. */
UNCHECKED_READS static uint64_t code_at(uintptr_t address)
{
    return *(const uint64_t *)(address & ~(uintptr_t)7);
}

static int describe_step(struct dl_phdr_info *info, size_t size, void *context)
{
    struct unwind_step *step = context;
    const uint8_t *index = NULL;
    bool holds_it = false;
    (void)size;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            index = (const uint8_t *)start;
        if (segment->p_type == PT_LOAD && step->address - start < segment->p_memsz)
            holds_it = (segment->p_flags & (PF_R | PF_X)) == (PF_R | PF_X);
    }
    if (!holds_it)
        return 0;
    step->object = object_for(info);
    step->code = code_at(step->address);
    if (!index || !cfi_find_rule(index, step->address, &step->rule))
        step->rule = (struct cfi_rule){0};
    return 1;
}

static __attribute__((noinline)) const struct unwind_step *step_learn(uintptr_t address,
                                                                      struct step_slot *slot)
{
    struct learnt {
        struct step_slot slot;
        struct unwind_step step;
    } *made = id_take(&step_count, MAX_STEPS_KEPT) ? private_alloc(sizeof *made) : NULL;
    if (!made)
        return NULL;
    made->step.address = address;
    made->slot.step = &made->step;
    dl_iterate_phdr(describe_step, &made->step);
    if (slot)
        __atomic_store_n(&slot->step, &made->step, __ATOMIC_RELEASE);
    else
        slot = intern_add(&slots, &address, sizeof address, &made->slot);
    return slot ? __atomic_load_n(&slot->step, __ATOMIC_ACQUIRE) : NULL;
}

static bool is_current(const struct unwind_step *step, uintptr_t address)
{
    return step && step->address == address && (!step->object || step->code == code_at(address));
}

/* Acquire and release: a step is whole before another thread can find it. */
static const struct unwind_step *step_at(uintptr_t address)
{
    const struct unwind_step **recent = &recent_steps[address % RECENT_STEPS];
    const struct unwind_step *step = __atomic_load_n(recent, __ATOMIC_ACQUIRE);
    if (is_current(step, address))
        return step;
    struct step_slot *slot = intern_find(&slots, &address, sizeof address);
    step = slot ? __atomic_load_n(&slot->step, __ATOMIC_ACQUIRE) : NULL;
    if (!is_current(step, address))
        step = step_learn(address, slot);
    __atomic_store_n(recent, step, __ATOMIC_RELEASE);
    return step;
}

/*
 * Probes an address without faulting: rt_sigprocmask reads the mask (EFAULT if it cannot) before it
 * rejects the invalid `how`, so the signal mask never changes.
 */
static bool is_readable(uintptr_t address)
{
    return sys_call(SYS_rt_sigprocmask, -1, (long)address, 0, sizeof(uint64_t)) != -EFAULT;
}

/* An unwind table may be wrong, and must not lead off the end of the stack. */
UNCHECKED_READS static bool read_stack(struct stacks_thread *own, uintptr_t address,
                                       uintptr_t *value)
{
    if (address < own->stack_low || address % sizeof *value)
        return false;
    if (address >= own->stack_high && address - own->stack_high > MAX_FRAME_BYTES)
        return false;
    for (; address >= own->stack_high; own->stack_high += PROBE_BYTES)
        if (!is_readable(own->stack_high))
            return false;
    *value = *(const uintptr_t *)address;
    return true;
}

struct registers {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
};

static bool step_out(struct stacks_thread *own, const struct cfi_rule *rule, struct registers *at)
{
    uintptr_t frame = (rule->from_fp ? at->fp : at->sp) + (uintptr_t)(intptr_t)rule->frame_offset;
    if (!rule->return_offset || frame <= at->sp ||
        !read_stack(own, frame + (uintptr_t)(intptr_t)rule->return_offset, &at->pc) ||
        (rule->fp_offset &&
         !read_stack(own, frame + (uintptr_t)(intptr_t)rule->fp_offset, &at->fp)))
        return false;
#if defined(__aarch64__)
    at->pc &= (UINT64_C(1) << 48) - 1; /* the rest is a pointer authentication code */
#endif
    at->sp = frame;
    return at->pc-- != 0; /* back into the call, which may be its function's last instruction */
}

/* Restarts the range known to be readable if the thread has changed stacks, as coroutines do. */
static void note_stack_pointer(struct stacks_thread *own, uintptr_t sp)
{
    uintptr_t page = sp & ~(uintptr_t)(PROBE_BYTES - 1);
    if (page >= own->stack_low && page < own->stack_high)
        return;
    own->stack_low = page;
    own->stack_high = page + PROBE_BYTES;
}

__attribute__((noinline)) size_t unwind(struct stacks_thread *own, const struct unwind_step **steps,
                                        size_t capacity)
{
    struct registers at;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbp, %2\n\tmov %%rsp, %1\n\tlea 0(%%rip), %0"
                     : "=a"(at.pc), "=c"(at.sp), "=d"(at.fp));
#else
    /* Claiming the link register makes the function save it before this point. */
    __asm__ volatile("mov %2, x29\n\tmov %1, sp\n\tadr %0, ."
                     : "=r"(at.pc), "=r"(at.sp), "=r"(at.fp)
                     :
                     : "x30");
#endif
    note_stack_pointer(own, at.sp);
    size_t depth = 0;
    for (size_t walked = 0; walked < MAX_WALK && depth < capacity; walked++) {
        const struct unwind_step *step = step_at(at.pc);
        if (!step || !step->object)
            break;
        if (!step->object->is_passed_over)
            steps[depth++] = step;
        if (!step_out(own, &step->rule, &at))
            break;
    }
    return depth;
}

/*
 * Hooks on the loader. dlsym returns the shim's hooks in place of the driver's functions, and NULL
 * for a hook whose real function does not exist. dlclose notices when the driver is unloaded.
 */
#include <dlfcn.h>
#include <errno.h>

#include "base/sanitizers.h"
#include "core/export.h"
#include "core/settings.h"
#include "core/symbols.h"
#include "cuda/driver/driver.h"
#include "cuda/hooks/hooks.h"
#include "cuda/hooks/lookup.h"
#include "cuda/hooks/teardown.h"

typedef void *dlsym_function(void *handle, const char *name);

/* Returned in two registers, which the assembly below relies on. */
struct verdict {
    void *answer;
    dlsym_function *jump; /* if set, dlsym tail-calls this in place of returning `answer` */
};

UNSANITIZED static dlsym_function *next_dlsym(void)
{
    static void *next;
    if (!__atomic_load_n(&next, __ATOMIC_RELAXED))
        __atomic_store_n(&next, symbols_next("dlsym"), __ATOMIC_RELAXED);
    return __atomic_load_n(&next, __ATOMIC_RELAXED);
}

/* Whether a search with RTLD_NEXT from `object` would come to the shim's definition first. */
static bool shim_is_next(const struct link_map *object, const char *name)
{
    const struct link_map *self = symbols_self();
    const struct link_map *earlier = self->l_prev;
    while (earlier && earlier != object && !symbols_find_in(earlier, name))
        earlier = earlier->l_prev;
    return earlier && earlier == object;
}

/* Whether `object` or one of its dependencies defines `name`. */
static bool in_scope_of(const struct link_map *object, const char *name)
{
    if (!object || !*object->l_name)
        return false;
    void *handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return false;
    bool found = next_dlsym()(handle, name) != NULL;
    NEXT(dlclose)(handle);
    return found;
}

/* Returns `own`, the shim's export, if `name` is also defined after the shim or in `scope`. */
static void *unless_absent(void *own, const char *name, const struct link_map *scope)
{
    bool in_scope = in_scope_of(scope, name);
    /* Last, so that a failure leaves its message for dlerror. */
    return in_scope || next_dlsym()(RTLD_NEXT, name) ? own : NULL;
}

static struct verdict look_up(void *handle, const char *name, enum hook_id id, void *caller)
{
    struct verdict pass_on = {.jump = next_dlsym()};
    void *own = hook_entry(id, ROUTE_EXPORT);
    struct link_map *object = NULL;
    Dl_info info;
    if (handle == RTLD_NEXT || handle == RTLD_DEFAULT)
        dladdr1(caller, &info, (void **)&object, RTLD_DL_LINKMAP);

    if (handle == RTLD_NEXT) {
        if (!shim_is_next(object, name))
            return pass_on;
        return (struct verdict){.answer = unless_absent(own, name, NULL)};
    }
    void *found = next_dlsym()(handle, name);
    if (!found)
        return pass_on;
    if (found == own)
        return (struct verdict){.answer = unless_absent(own, name, object)};
    if (handle == RTLD_DEFAULT || !shim_enabled())
        return (struct verdict){.answer = found};
    driver_find();
    void *entry = lookup_entry_for(id, found);
    if (!entry && dladdr(found, &info) && driver_has_path(info.dli_fname))
        lookup_missed(id);
    return (struct verdict){.answer = entry ? entry : found};
}

static __attribute__((noinline)) struct verdict look_up_if_hooked(void *handle, const char *name,
                                                                  void *caller)
{
    enum hook_id id = lookup_symbol(name);
    if (id == HOOK_COUNT)
        return (struct verdict){.jump = next_dlsym()};
    int saved_errno = errno;
    struct verdict verdict = look_up(handle, name, id, caller);
    errno = saved_errno;
    return verdict;
}

UNSANITIZED __attribute__((used)) struct verdict dlsym_decide(void *handle, const char *name,
                                                              void *caller)
{
    bool may_be_hooked = name && ((name[0] == 'c' && name[1] == 'u') ||
                                  (name[0] == 'n' && name[1] == 'v' && name[2] == 'm'));
    if (may_be_hooked)
        return look_up_if_hooked(handle, name, caller);
    return (struct verdict){.jump = next_dlsym()};
}

/* In assembly, since the real dlsym must see the program's return address and not the shim's. */
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, %function\n"
        ".balign 16\n"
        "dlsym:\n"
        ".cfi_startproc\n"
#if defined(__x86_64__)
        "endbr64\n"
        "mov (%rsp), %rdx\n"
        "sub $24, %rsp\n"
        ".cfi_adjust_cfa_offset 24\n"
        "mov %rdi, (%rsp)\n"
        "mov %rsi, 8(%rsp)\n"
        "call dlsym_decide\n"
        "mov (%rsp), %rdi\n"
        "mov 8(%rsp), %rsi\n"
        "add $24, %rsp\n"
        ".cfi_adjust_cfa_offset -24\n"
        "test %rdx, %rdx\n"
        "jz 1f\n"
        "jmp *%rdx\n"
#elif defined(__aarch64__)
        "hint 34\n" /* bti c */
        "stp x29, x30, [sp, -32]!\n"
        ".cfi_adjust_cfa_offset 32\n"
        ".cfi_rel_offset x29, 0\n"
        ".cfi_rel_offset x30, 8\n"
        "mov x29, sp\n"
        "stp x0, x1, [sp, 16]\n"
        "mov x2, x30\n"
        "bl dlsym_decide\n"
        "mov x16, x1\n"
        "ldp x2, x1, [sp, 16]\n"
        "ldp x29, x30, [sp], 32\n"
        ".cfi_adjust_cfa_offset -32\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "cbz x16, 1f\n"
        "mov x0, x2\n"
        "br x16\n"
#endif
        "1: ret\n"
        ".cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");

/* A driver that is loaded again may lie elsewhere, and knows nothing of the old one's handles. */
SHIM_EXPORT int dlclose(void *handle)
{
    int result = NEXT(dlclose)(handle);
    if (driver_was_sought() && driver_find()) {
        hooks_forget_driver();
        teardown_driver();
    }
    return result;
}

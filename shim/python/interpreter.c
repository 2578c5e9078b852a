#include "python/interpreter.h"

#include <pthread.h>
#include <string.h>

#include "base/python/layout.h"
#include "core/private.h"
#include "core/settings.h"
#include "core/symbols.h"

static uint32_t take_number(const char **text)
{
    uint32_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint32_t)(**text - '0');
    *text += **text == '.';
    return number & 0xff;
}

/* Before 3.11 there is only a text, such as "3.10.0a1 (main, ...". */
static uint32_t find_version(void)
{
    const unsigned long *number = symbols_first("Py_Version");
    const char *(*describe)(void) = symbols_first("Py_GetVersion");
    if (number || !describe)
        return number ? (uint32_t)*number : 0;
    const char *text = describe();
    uint32_t version = 0;
    for (int part = 0; part < 3; part++)
        version = (version | take_number(&text)) << 8;
    return version | (*text == 'a' || *text == 'b' ? 0 : 0xf0);
}

static const struct python_interpreter *find_interpreter(void)
{
    struct python_interpreter found = {.is_running = symbols_first("Py_IsInitialized")};
    if (!found.is_running || !setting(OPTION_PYTHON)->number)
        return NULL;
    found.own_state = symbols_first("PyGILState_GetThisThreadState");
    struct python_exports exports = {find_version(), symbols_first("PyCode_Type"),
                                     symbols_first("PyUnicode_Type"), symbols_first("PyBytes_Type"),
                                     symbols_first("_PyRuntime")};
    bool is_known = found.own_state && python_layout_find(&exports, &found.layout);
    struct python_interpreter *kept = is_known ? private_alloc(sizeof *kept) : NULL;
    return kept ? memcpy(kept, &found, sizeof found) : NULL;
}

/* Acquire and release. Threads that race find the same answer. */
const struct python_interpreter *python_interpreter(void)
{
    static const struct python_interpreter *known;
    static bool has_looked;
    if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
        __atomic_store_n(&known, find_interpreter(), __ATOMIC_RELEASE);
        __atomic_store_n(&has_looked, true, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&known, __ATOMIC_ACQUIRE);
}

struct python_state python_own_state(const struct python_interpreter *interpreter)
{
    return (struct python_state){
        interpreter->is_running() ? (uintptr_t)interpreter->own_state() : 0, pthread_self()};
}

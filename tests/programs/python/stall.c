/*
 * Preloaded, this makes a thread lose the processor at the worst moment: it has just asked the
 * interpreter for its state, without the interpreter's lock, and has not yet read it.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

int PyGILState_Check(void) __attribute__((weak));
void stall_this_thread(void);

static __thread bool stalls;

void stall_this_thread(void)
{
    stalls = true;
}

void *pthread_getspecific(pthread_key_t key)
{
    static void *(*real)(pthread_key_t);
    if (!real)
        real = (void *(*)(pthread_key_t))dlsym(RTLD_NEXT, "pthread_getspecific");
    void *value = real(key);
    if (stalls && value) {
        stalls = false;
        if (!PyGILState_Check())
            usleep(500);
        stalls = true;
    }
    return value;
}

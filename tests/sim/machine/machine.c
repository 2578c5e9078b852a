#include "machine/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct machine settings;

void machine_fail(const char *what, const char *subject)
{
    fprintf(stderr, "simulated driver: %s: %s\n", what, subject);
    abort();
}

static char *text(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? strdup(value) : NULL;
}

static uint64_t number(const char *variable, uint64_t fallback)
{
    const char *value = getenv(variable);
    if (!value || !*value)
        return fallback;
    char *end;
    uint64_t result = strtoull(value, &end, 10);
    int shift = *end == 'K' ? 10 : *end == 'M' ? 20 : *end == 'G' ? 30 : 0;
    if (end == value || end[shift != 0])
        machine_fail("not a whole number", variable);
    return result << shift;
}

/* NAME=NUMBER */
static const char *pair(const char *variable, double *value)
{
    char *name = text(variable);
    if (!name)
        return NULL;
    char *sign = strrchr(name, '=');
    if (!sign)
        machine_fail("not NAME=NUMBER", variable);
    *sign = '\0';
    *value = strtod(sign + 1, NULL);
    return name;
}

static enum device_clock device_clock(void)
{
    static const char *const words[] = {"real", "exact", "instant"};
    const char *word = getenv("SIMCUDA_CLOCK") ?: "real";
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (!strcmp(word, words[i]))
            return (enum device_clock)i;
    machine_fail("not real, exact or instant", "SIMCUDA_CLOCK");
}

/* The other clocks are there to give the same result each time, so by default they pay nothing. */
static uint64_t on_real_clock(uint64_t assumed)
{
    return settings.clock == DEVICE_CLOCK_REAL ? assumed : 0;
}

static void read_settings(void)
{
    double fail_result = 0;
    settings.log_folder = text("SIMCUDA_LOG");
    settings.logs_ptx = number("SIMCUDA_LOG_PTX", 0);
    settings.shared_file = text("SIMCUDA_SHARED");
    settings.device_name = text("SIMCUDA_NAME") ?: "Simulated GPU";
    settings.devices = (int)number("SIMCUDA_DEVICES", 1);
    settings.slices = (int)number("SIMCUDA_MIG", 0);
    settings.has_mps = number("SIMCUDA_MPS", 0);
    settings.pid_offset = (int)number("SIMCUDA_PID_OFFSET", 0);
    settings.hides_process_bytes = number("SIMCUDA_NO_PROCESS_BYTES", 0);
    settings.vram_bytes = number("SIMCUDA_VRAM", 16ULL << 30);
    settings.other_bytes = number("SIMCUDA_OTHER_BYTES", 0);
    settings.clock = device_clock();
    settings.launch_ns = number("SIMCUDA_LAUNCH_NS", on_real_clock(4000));
    settings.record_ns = number("SIMCUDA_RECORD_NS", on_real_clock(1500));
    settings.latency_ns = number("SIMCUDA_LATENCY_NS", on_real_clock(5000));
    settings.queue_depth = number("SIMCUDA_QUEUE", on_real_clock(1024));
    settings.yields = number("SIMCUDA_YIELD", 0);
    settings.tenant_ns = number("SIMCUDA_TENANT_NS", 0);
    settings.drift_ppm = (int64_t)number("SIMCUDA_DRIFT_PPM", 0);
    settings.load_ns = number("SIMCUDA_LOAD_NS", 0);
    settings.hang_glob = text("SIMCUDA_HANG");
    settings.slow_glob = pair("SIMCUDA_SLOW", &settings.slow_factor);
    settings.slow_one_in = number("SIMCUDA_SLOW_ONE_IN", 1);
    settings.fail_name = pair("SIMCUDA_FAIL", &fail_result);
    settings.fail_result = (int)fail_result;
    settings.hidden_names = text("SIMCUDA_HIDE");
    settings.version = (int)number("SIMCUDA_VERSION", 0);
    if (settings.devices > MAX_DEVICES)
        machine_fail("more than 8", "SIMCUDA_DEVICES");
    if (settings.slices && settings.devices % settings.slices)
        machine_fail("no divisor of SIMCUDA_DEVICES", "SIMCUDA_MIG");
}

const struct machine *machine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}

void machine_uuid(int device, unsigned char uuid[16])
{
    memset(uuid, 0x51, 15);
    uuid[0] = (unsigned char)(0xa0 + device);
    uuid[15] = (unsigned char)device;
}

int machine_gpu_of(int device)
{
    return machine()->slices ? MAX_DEVICES + device / machine()->slices : device;
}

const char *machine_uuid_text(int device, char text[MACHINE_UUID_BYTES])
{
    snprintf(text, MACHINE_UUID_BYTES, "%s-%02x515151-5151-5151-5151-5151515151%02x",
             machine()->slices && device < MAX_DEVICES ? "MIG" : "GPU", (0xa0 + device) & 0xff,
             device & 0xff);
    return text;
}

uint64_t machine_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void machine_sleep_until(uint64_t ns)
{
    /* A sleep overshoots by about this much, so the last stretch is a spin. */
    const uint64_t slack_ns = 60000;
    int saved_errno = errno;
    for (uint64_t now; (now = machine_now_ns()) < ns;) {
        uint64_t wake_ns = ns - slack_ns;
        struct timespec wake = {(time_t)(wake_ns / 1000000000), (long)(wake_ns % 1000000000)};
        if (now < wake_ns)
            syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
    }
    errno = saved_errno;
}

void *machine_map_file(const char *path, size_t offset, size_t bytes)
{
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || syscall(SYS_ftruncate, file, offset + bytes))
        machine_fail(strerror(errno), path);
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, (off_t)offset);
    if (start == MAP_FAILED)
        machine_fail(strerror(errno), path);
    syscall(SYS_close, file);
    return start;
}

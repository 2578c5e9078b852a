/* The simulated machine as the SIMCUDA_* variables describe it. The driver and NVML share it. */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

enum { MAX_DEVICES = 8, MACHINE_UUID_BYTES = 48, COMPUTE_MAJOR = 8, COMPUTE_MINOR = 0 };

enum device_clock {
    DEVICE_CLOCK_REAL,
    DEVICE_CLOCK_EXACT,   /* time between events leaves out the stream's idle gaps */
    DEVICE_CLOCK_INSTANT, /* as exact, and work is complete as soon as it is queued */
};

struct machine {
    const char *log_folder;
    bool logs_ptx;
    const char *shared_file;
    const char *device_name;
    int devices;
    int slices; /* in MIG mode, how many of the devices make up one GPU; else 0 */
    bool has_mps;
    int pid_offset; /* from our pids to NVML's, as in a container */
    bool hides_process_bytes;
    uint64_t vram_bytes;
    uint64_t other_bytes;
    enum device_clock clock;
    uint64_t launch_ns;   /* of the host's time, in a launch of a kernel or a graph */
    uint64_t record_ns;   /* the same, in an event's record */
    uint64_t latency_ns;  /* from a submission until the device can start on it */
    uint64_t queue_depth; /* unfinished submissions that a stream holds; 0 for any number */
    bool yields;
    uint64_t tenant_ns;
    int64_t drift_ppm;
    uint64_t load_ns;
    const char *hang_glob;
    const char *slow_glob;
    double slow_factor;
    uint64_t slow_one_in;
    const char *fail_name;
    int fail_result;
    const char *hidden_names;
    int version; /* 0 for the library's own */
};

const struct machine *machine(void);
void machine_uuid(int device, unsigned char uuid[16]);

/* In MIG mode, a device's whole GPU has the UUID of this number. Else the number is its own. */
int machine_gpu_of(int device);
const char *machine_uuid_text(int device, char text[MACHINE_UUID_BYTES]);
uint64_t machine_now_ns(void);

/* These two bypass libc: a preloaded profiler must not take them for the program's own calls. */
void machine_sleep_until(uint64_t ns);
void *machine_map_file(const char *path, size_t offset, size_t bytes);

__attribute__((noreturn)) void machine_fail(const char *what, const char *subject);

#endif

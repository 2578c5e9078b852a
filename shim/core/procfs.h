/* Reads the files of /proc that several parts of the library need. */
#ifndef SHIM_CORE_PROCFS_H
#define SHIM_CORE_PROCFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { PROC_PATH_BYTES = 64 };

/* /proc/PID/`file`, followed by `fd` unless that is negative. Pid 0 means this thread. */
const char *proc_path(char *buffer, pid_t pid, const char *file, int fd);

/* Whether /proc/PID/`file` has these bytes in it. */
bool proc_file_contains(pid_t pid, const char *file, const char *bytes, size_t length);

/* Empty if unknown. */
void proc_boot_id(char *text, size_t size);

/* 0 if unknown. */
uint64_t proc_pid_namespace(void);

#endif

#include "process/ancestors.h"

#include "base/stat_line.h"
#include "core/procfs.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sys.h"
#include "record/ancestors.h"

void ancestors_record(char *scratch, size_t size)
{
    /* Only in a folder does a record meet those of its ancestors. */
    struct record_ancestors *ancestors =
        setting(OPTION_DIR)->text ? recorder_alloc(sizeof *ancestors) : NULL;
    if (!ancestors)
        return;
    struct stat_line stat = {.parent = (pid_t)sys_call(SYS_getppid, 0, 0, 0, 0)};
    for (size_t i = 0; i < RECORD_MOST_ANCESTORS && stat.parent > 1; i++) {
        char path[PROC_PATH_BYTES];
        if (sys_read_file(proc_path(path, stat.parent, "stat", -1), scratch, size) <= 0 ||
            !stat_line_parse(scratch, &stat))
            break;
        ancestors->pids[i] = stat.parent;
    }
    recorder_publish(ancestors, RECORD_ANCESTORS, 0);
}

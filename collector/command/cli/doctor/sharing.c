/* What `gpuprof doctor` says of a record folder that users share: docs/shared-machine.md. */
#include <sys/stat.h>

#include "command/cli/doctor/doctor.h"
#include "command/os/printf.h"
#include "command/records/record_file.h"
#include "command/store/database.h"
#include "report/labels/units.h"

void doctor_check_sharing(struct doctor *doctor, const char *dir)
{
    struct pool *pool = doctor->pool;
    struct stat folder, database;
    if (stat(dir, &folder) != 0)
        return;
    if (folder.st_mode & S_IWOTH && !(folder.st_mode & S_ISVTX))
        doctor_find(doctor, FINDING_WARNING, "sharing",
                    "any user can remove or replace the records in %s; give it mode 1777", dir);
    struct list paths = {0};
    if (!folder_is_shared(dir) || !list_record_paths(pool, dir, &paths))
        return;
    const char *count = format_count(pool, (int64_t)paths.count);
    if (lstat(pool_printf(pool, "%s/" STORE_FILE, dir), &database) != 0)
        doctor_find(doctor, FINDING_NOTE, "sharing",
                    "no 'gpuprof watch' has run on %s, so its records (%s) stay, and 'gpuprof "
                    "usage' shows each user only their own",
                    dir, count);
    else if (database.st_uid != folder.st_uid && database.st_uid != 0)
        doctor_find(doctor, FINDING_WARNING, "sharing",
                    "%s/" STORE_FILE " is not the folder's owner's, so others will not trust it; "
                    "run 'gpuprof watch' as that user",
                    dir);
    else
        doctor_find(doctor, FINDING_OK, "sharing",
                    "%s keeps each user's records private (%s in all); 'gpuprof usage %s' shows "
                    "everybody's use",
                    dir, count, dir);
}

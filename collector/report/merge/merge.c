#include "report/merge/merge.h"

#include "report/merge/parts.h"

static void merge_missed(struct profile *profile, const struct record *record)
{
    struct list entries = record_entries(record, RECORD_MISSED, sizeof(struct record_missed));
    for (size_t i = 0; i < entries.count; i++) {
        const struct record_missed *missed = entries.items[i];
        const char *what = record_name(record, missed->what);
        profile_miss(profile, what ? what : "events of an unknown kind",
                     profile_number(missed->count), missed->kind != RECORD_MISSED_DETAIL);
    }
    profile_miss(profile, "record entries dropped for want of memory",
                 profile_number(record->header->dropped_entries), true);
    profile_miss(profile, "record files that could not grow", record->is_partial, true);
}

int64_t merge_record(struct profile *profile, const struct record *record)
{
    if (record->header->flags & RECORD_REMARK) {
        merge_missed(profile, record);
        return PROFILE_NULL;
    }
    int64_t process = merge_process(profile, record);
    merge_cuda(profile, record, process);
    merge_activity(profile, record, process);
    merge_trace(profile, record, process);
    merge_history(profile, record, process, merge_sharing(profile, record, process));
    merge_regions(profile, record, process);
    merge_missed(profile, record);
    return process;
}

void merge_finish(struct profile *profile, bool may_allocate)
{
    profile_derive(profile);
    finish_cuda(profile, may_allocate);
    finish_sharing(profile);
    finish_history(profile);
    finish_regions(profile, may_allocate);
    finish_activity(profile);
    finish_processes(profile);
    profile_derive(profile);
}

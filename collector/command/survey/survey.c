#include "command/survey/survey.h"

#include <errno.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#include "command/machine/procfs.h"
#include "command/os/clock.h"
#include "command/os/printf.h"
#include "command/os/say.h"
#include "report/labels/labels.h"
#include "report/merge/merge.h"

static const char *add_member(struct survey *survey, struct record_file *file, struct pool *pool,
                              struct record_buffer *buffer, survey_visitor *visit, void *context)
{
    pid_t pid;
    struct stat info;
    struct record record = {0};
    if (!file->is_identified || lstat(file->path, &info) != 0)
        return "names no process";
    enum record_liveness liveness = proc_locate(&file->identity, file->header.pid, &pid);
    const char *fault = record_file_read(file->path, buffer, pool, &record);
    if (fault)
        return fault;
    record.liveness = liveness;
    record.seen_ns = liveness == PROCESS_RUNNING ? monotonic_ns() : 0;
    record.may_allocate = true;
    const struct passwd *account = getpwuid(info.st_uid);
    struct survey_member member = {
        .file = file,
        .uid = info.st_uid,
        .user = account ? pool_text(pool, account->pw_name) : pool_printf(pool, "%u", info.st_uid),
        .has_ended = record.header->end != RECORD_END_NONE || liveness == PROCESS_GONE,
        .profile = profile_new(pool),
        .joint_id = merge_record(survey->joint, &record),
    };
    const struct profile_process *process =
        profile_process(member.profile, merge_record(member.profile, &record));
    merge_finish(member.profile, true);
    member.histories = member.profile->timeline.history;
    member.key = process_hash(process) ^ record.header->clock.origin_ns;
    member.program = process_program(process) ? process_program(process) : "unknown";
    visit(&member, context);
    return NULL;
}

bool survey_take(struct survey *survey, struct pool *pool, char *const *folders, size_t count,
                 survey_visitor *visit, void *context)
{
    struct list paths = {0};
    for (size_t i = 0; i < count; i++) {
        if (!list_record_paths(pool, folders[i], &paths)) {
            say("cannot read the folder %s: %s", folders[i], strerror(errno));
            return false;
        }
    }
    *survey = (struct survey){.joint = profile_new(pool)};
    struct record_buffer buffer = {0};
    for (size_t i = 0; i < paths.count; i++) {
        struct pool scratch = {0};
        struct record_file *file = record_file_peek(pool, paths.items[i]);
        if (!file->fault && !is_remark(file))
            file->fault =
                pool_text(pool, add_member(survey, file, &scratch, &buffer, visit, context));
        if (file->fault)
            list_append(pool, &survey->skipped, file);
        pool_free(&scratch);
    }
    record_buffer_free(&buffer);
    merge_finish(survey->joint, true);
    return true;
}

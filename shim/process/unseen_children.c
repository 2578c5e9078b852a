#include "process/unseen_children.h"

#include <errno.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/launchers.h"
#include "base/unfollowed.h"
#include "core/clock.h"
#include "core/export.h"
#include "core/folders.h"
#include "core/line.h"
#include "core/looks.h"
#include "core/missed.h"
#include "core/private.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/symbols.h"
#include "core/sys.h"
#include "process/inheritance.h"
#include "process/report.h"
#include "record/folder.h"
#include "record/process.h"

/* A run names at most SLOTS programs. Two more slots stand for all the others. */
enum { SLOTS = 32, SLOTS_TRIED = 8, NAMES_TRIED = 256, NO_SLOT = -1, KNOWN_ALREADY = -2 };
/* With no remark to remember it by, a program's file is searched each time that it starts. */
enum { SEARCHED_ALWAYS_BYTES = 4 * 1024 * 1024 };

#define ENTRY _Alignas(RECORD_ENTRY_ALIGN)

/* The id of its one name is the program's key, by which a later start finds it. */
struct remark {
    ENTRY struct record_segment segment;
    ENTRY struct record_header header;
    ENTRY struct record_process process;
    ENTRY struct record_missed missed;
    ENTRY char name[sizeof(struct record_name) + UNFOLLOWED_TEXT_BYTES];
};

/* Too large for the stack of a hook. */
struct work {
    union {
        char scratch[UNFOLLOWED_SCRATCH_BYTES];
        char segment[RECORD_SEGMENT_ALIGN];
        struct remark remark;
    };
    char text[UNFOLLOWED_TEXT_BYTES];
    char job[RECORD_LABEL_BYTES];
    char path[PATH_MAX];
    char draft[PATH_MAX];
    uint32_t key;
    bool may_use_gpu;
};

struct subject {
    const char *name;
    const char *reason;
    const struct executable *program; /* or NULL */
    bool hides_children;
    bool has_own_memory; /* a copy of its parent's, so the record in it is nobody's */
};

/* Relaxed, both: no other data goes with them. */
static bool has_changed_root;
static uint32_t keys_in_record[SLOTS];

static void judge(struct work *work, const struct subject *subject, bool has_slot)
{
    work->may_use_gpu =
        !subject->program ||
        unfollowed_may_use_gpu(subject->program, subject->hides_children, work->scratch);
    unfollowed_describe(work->text, has_slot ? subject->name : "others",
                        has_slot ? subject->reason : "too many to name", work->may_use_gpu);
}

static void start_entry(void *entry, unsigned type, size_t bytes)
{
    *(struct record_entry *)entry =
        (struct record_entry){(uint32_t)(bytes + -bytes % RECORD_ENTRY_ALIGN), (uint16_t)type, 0};
}

static void make_remark(struct work *work)
{
    struct remark *remark = memset(work->segment, 0, sizeof work->segment);
    struct record_name *name = (void *)remark->name;
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t now_ns = clock_now_ns();
    remark->segment = (struct record_segment){.version = RECORD_VERSION, RECORD_SEGMENT_ALIGN};
    memcpy(remark->segment.magic, RECORD_MAGIC, RECORD_MAGIC_BYTES);
    remark->header = (struct record_header){
        .clock = {.origin_ns = now_ns, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec},
        .size_bytes = RECORD_SEGMENT_ALIGN,
        .end_ns = now_ns,
        .end = RECORD_END_EXEC,
        .exit_code = -1,
        .flags = RECORD_REMARK | (work->may_use_gpu ? RECORD_REMARK_OF_WORK : 0),
        .pid = sys_getpid(),
    };
    remark->process.start_ns = now_ns;
    remark->process.rank = remark->process.world_size = -1;
    struct line run_id = line_start(remark->process.run_id, sizeof remark->process.run_id);
    line_add(&run_id, setting(OPTION_RUN_ID)->text ? setting(OPTION_RUN_ID)->text : "");
    memcpy(remark->process.launcher_job, work->job, sizeof work->job);
    remark->missed.what = name->id = work->key;
    remark->missed.kind = work->may_use_gpu ? RECORD_MISSED_COUNTS : RECORD_MISSED_DETAIL;
    remark->missed.count = 1;
    name->length = (uint32_t)strlen(work->text);
    memcpy(remark->name + offsetof(struct record_name, text), work->text, name->length);

    start_entry(&remark->header, RECORD_HEADER, sizeof remark->header);
    start_entry(&remark->process, RECORD_PROCESS, sizeof remark->process);
    start_entry(&remark->missed, RECORD_MISSED, sizeof remark->missed);
    start_entry(name, RECORD_NAME, sizeof remark->name);
}

/*
 * Sets the path, or empties it. Returns whether the slot is in use. Anyone can foresee its name, so
 * in a sticky folder one that another user has taken is passed over.
 */
static bool name_slot(struct work *work, int slot)
{
    const char *run_id = setting(OPTION_RUN_ID)->text;
    uid_t user = (uid_t)sys_call(SYS_geteuid, 0, 0, 0, 0);
    uint64_t run = hash_text(user, run_id ? run_id : work->job);
    for (unsigned tries = 0; tries < NAMES_TRIED; tries++) {
        struct line path = line_start(work->path, sizeof work->path);
        line_add(&path, setting(OPTION_DIR)->text);
        line_add(&path, "/unfollowed.");
        line_add_number(&path, run + tries);
        line_add(&path, ".");
        line_add_number(&path, (uint64_t)slot);
        line_add(&path, RECORD_SUFFIX);
        if (path.cut)
            break;
        struct stat info;
        if (sys_stat_link(AT_FDCWD, work->path, &info) != 0)
            return false;
        if ((S_ISREG(info.st_mode) && info.st_uid == user) ||
            !folders_is_sticky(setting(OPTION_DIR)->text))
            return true;
    }
    *work->path = '\0';
    return false;
}

static int find_slot_in_folder(struct work *work)
{
    for (uint32_t i = 0; i < SLOTS_TRIED; i++) {
        int slot = (int)((work->key / 2 + i) % SLOTS);
        if (!name_slot(work, slot))
            return slot;
        int fd = sys_open(work->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
        uint32_t key = 0;
        sys_call(SYS_pread64, fd, (long)&key, sizeof key, offsetof(struct remark, missed.what));
        if (fd >= 0)
            sys_close(fd);
        if (key == work->key)
            return KNOWN_ALREADY;
    }
    return NO_SLOT;
}

/* Fails with EEXIST if another process has taken the slot meanwhile. */
static int write_remark(struct work *work, int slot)
{
    name_slot(work, slot);
    struct line draft = line_start(work->draft, sizeof work->draft);
    line_add(&draft, work->path);
    line_add_number(&draft, clock_now_ns() ^ (uint64_t)sys_gettid() << 40);
    line_add(&draft, RECORD_DRAFT_SUFFIX);
    if (!*work->path || draft.cut)
        return -ENAMETOOLONG;
    if (!has_changed_root)
        folders_make_for(work->draft);
    int fd = sys_open(work->draft, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW, 0600);
    if (fd < 0)
        return fd == -EEXIST ? -EIO : fd;
    make_remark(work);
    int error = sys_write_all(fd, work->segment, sizeof work->segment);
    sys_close(fd);
    /* On a full disk an empty file still makes the profile incomplete. */
    if (!error || work->may_use_gpu) {
        error = (int)sys_call6(SYS_linkat, AT_FDCWD, (long)work->draft, AT_FDCWD, (long)work->path,
                               0, 0);
        if (error && error != -EEXIST)
            error = sys_rename(work->draft, work->path);
    }
    sys_unlink(work->draft);
    return error;
}

static bool note_in_folder(struct work *work, const struct subject *subject)
{
    launcher_place(work->job, LAUNCHER_JOB_BYTES);
    for (int tries = 0; tries <= SLOTS_TRIED; tries++) {
        int slot = find_slot_in_folder(work);
        if (slot == KNOWN_ALREADY)
            return true;
        judge(work, subject, slot != NO_SLOT);
        if (!work->may_use_gpu && looks_leave_no_file())
            return true;
        int error = write_remark(work, slot != NO_SLOT ? slot : SLOTS + work->may_use_gpu);
        if (error != -EEXIST || slot == NO_SLOT)
            return !error || error == -EEXIST;
    }
    return false;
}

/* A vfork child adds to its parent's record as a signal handler would. */
static void note_in_record(struct work *work, const struct subject *subject)
{
    bool has_slot = false;
    for (size_t i = 0; i < SLOTS && !has_slot; i++) {
        uint32_t key = 0;
        has_slot = __atomic_compare_exchange_n(&keys_in_record[i], &key, work->key, false,
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED);
        if (key == work->key)
            return;
    }
    judge(work, subject, has_slot);
    missed_add(work->may_use_gpu ? RECORD_MISSED_COUNTS : RECORD_MISSED_DETAIL, work->text, 1);
}

/* The child would have made a report of its own, so this one takes its place. */
static void note_in_report(struct work *work, const struct subject *subject)
{
    judge(work, subject, true);
    if (!work->may_use_gpu)
        return;
    make_remark(work);
    report_remark(&work->remark.segment);
}

/* Whether it is of a kind that every login runs, and that is no sign of a job. */
static bool is_commonplace(const struct subject *subject)
{
    struct stat info;
    const struct executable *program = subject->program;
    return program && (program->gains_privileges || unseen_folder_is_out_of_reach() ||
                       (!subject->hides_children && sys_fstat(program->fd, &info) == 0 &&
                        info.st_size > SEARCHED_ALWAYS_BYTES));
}

static void note(const struct subject *subject)
{
    struct work *work = private_map(sizeof *work);
    if (!work)
        return;
    uint64_t version = subject->program ? subject->program->version : 0;
    uint64_t hash = hash_text(hash_number(version, subject->hides_children), subject->name);
    work->key = (uint32_t)hash_text(hash, subject->reason) | 1;
    if (looks_leave_no_file() && is_commonplace(subject)) {
        if (looks_are_over() && recorder_header())
            note_in_record(work, subject);
    } else if (!setting(OPTION_DIR)->text || !note_in_folder(work, subject)) {
        if (recorder_header() && !subject->has_own_memory)
            note_in_record(work, subject);
        else
            note_in_report(work, subject);
    }
    private_unmap(work, sizeof *work);
}

void unseen_program(const struct executable *program, const char *reason, bool hides_children)
{
    note(&(struct subject){program->name, reason, program, .hides_children = hides_children});
}

void unseen_unknown(const char *name, const char *reason)
{
    note(&(struct subject){.name = name, .reason = reason});
}

bool unseen_is_raw_child(void)
{
    static pid_t noted_pid;
    if (recorder_is_ours())
        return false;
    /* Relaxed: the exchange only picks the thread that notes. */
    if (__atomic_exchange_n(&noted_pid, sys_getpid(), __ATOMIC_RELAXED) != sys_getpid())
        note(&(struct subject){program_invocation_short_name, "made by a raw clone or fork",
                               .has_own_memory = true});
    return true;
}

bool unseen_folder_is_out_of_reach(void)
{
    struct stat info;
    return __atomic_load_n(&has_changed_root, __ATOMIC_RELAXED) && setting(OPTION_DIR)->text &&
           sys_stat(setting(OPTION_DIR)->text, &info) != 0;
}

/* Afterwards only a record that is mapped already can tell the run of a program started there. */
SHIM_EXPORT int chroot(const char *path)
{
    struct stat root, next;
    bool changes = inheritance_library() && recorder_is_ours() && sys_stat("/", &root) == 0 &&
                   sys_stat(path, &next) == 0 &&
                   (root.st_dev != next.st_dev || root.st_ino != next.st_ino);
    if (changes && setting(OPTION_DIR)->text) {
        /* One that has looked at the GPU may go on to use it, where no file can be made. */
        if (recorder_header())
            looks_keep_record();
        look_begin();
        recorder_open();
        look_end();
    }
    int result = NEXT(chroot)(path);
    if (changes && result == 0)
        __atomic_store_n(&has_changed_root, true, __ATOMIC_RELAXED);
    return result;
}

void unseen_children_after_fork(void)
{
    for (size_t i = 0; i < SLOTS && keys_in_record[i]; i++)
        keys_in_record[i] = 0;
}

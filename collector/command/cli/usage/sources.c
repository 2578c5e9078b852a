/* Finds the pieces of some folders: in their records, and in the databases of `gpuprof watch`. */
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "command/cli/usage/usage.h"
#include "command/os/printf.h"
#include "command/store/database.h"
#include "command/store/read.h"
#include "command/usage/calendar.h"
#include "command/usage/gather.h"
#include "report/labels/units.h"

enum { STALE_ROUNDS = 3 };

struct reading {
    struct pool *pool;
    struct usage_sources *sources;
    int64_t since_epoch_ns;
    struct index folders; /* by device and inode */
    struct list stores;
    size_t distrusted;
    size_t forgotten;
    size_t cut_short;
    int64_t stale_epoch_ns; /* the oldest last round of a service that has fallen silent */
};

static bool open_store(struct reading *reading, const char *folder)
{
    struct store *store;
    if (!store_open_to_read(&store, folder))
        return false;
    if (store)
        list_append(reading->pool, &reading->stores, store);
    return true;
}

static bool is_new_folder(struct reading *reading, const struct stat *folder)
{
    uint64_t key = hash_number(hash_number(0, folder->st_dev), folder->st_ino);
    if (!S_ISDIR(folder->st_mode) || index_find(&reading->folders, key, NULL, NULL))
        return false;
    index_add(reading->pool, &reading->folders, key, reading);
    return true;
}

/* A database names users freely, so one in a subfolder of just anybody's is not believed. */
static bool open_below(struct reading *reading, const char *path, uid_t owner, unsigned depth)
{
    DIR *folder = depth ? opendir(path) : NULL;
    bool is_fine = true;
    for (const struct dirent *entry; is_fine && folder && (entry = readdir(folder));) {
        if (*entry->d_name == '.' || (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN))
            continue;
        struct stat info;
        const char *inner = pool_printf(reading->pool, "%s/%s", path, entry->d_name);
        if (lstat(inner, &info) != 0 || !is_new_folder(reading, &info))
            continue;
        if (info.st_uid == 0 || info.st_uid == owner || info.st_uid == geteuid())
            is_fine = open_store(reading, inner) && open_below(reading, inner, owner, depth - 1);
        else
            reading->distrusted +=
                access(pool_printf(reading->pool, "%s/" STORE_FILE, inner), F_OK) == 0;
    }
    if (folder)
        closedir(folder);
    return is_fine;
}

static bool open_stores(struct reading *reading, char *const *folders, size_t count)
{
    struct stat *infos = pool_array(reading->pool, count, sizeof *infos);
    for (size_t i = 0; i < count; i++)
        if (stat(folders[i], &infos[i]) == 0 && is_new_folder(reading, &infos[i]) &&
            !open_store(reading, folders[i]))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!open_below(reading, folders[i], infos[i].st_uid, SURVEY_DEPTH))
            return false;
    return true;
}

static bool recall(struct usage_record *record, void *context)
{
    struct reading *reading = context;
    enum store_memory memory = STORE_NEW;
    for (size_t i = 0; i < reading->stores.count && memory == STORE_NEW; i++)
        memory = store_recall(reading->stores.items[i], record);
    reading->forgotten += memory == STORE_FORGOTTEN;
    reading->cut_short += memory == STORE_NEW && record->is_cut_short &&
                          record->last_epoch_ns >= reading->since_epoch_ns;
    return memory >= STORE_FOLDED;
}

static void append_all(struct pool *pool, struct list *all, const struct list *more)
{
    for (size_t i = 0; i < more->count; i++)
        list_append(pool, all, more->items[i]);
}

static bool read_pieces(struct reading *reading, const struct list *records,
                        const struct usage_query *query)
{
    struct usage_stored stored = {0};
    int64_t until_ns = query->until_epoch_ns == PROFILE_NULL ? INT64_MAX : query->until_epoch_ns;
    for (size_t i = 0; i < reading->stores.count; i++) {
        stored.round_epoch_ns = stored.every_ns = PROFILE_NULL;
        if (!store_read(reading->stores.items[i], reading->pool, records,
                        higher(query->since_epoch_ns, 0), until_ns, &stored))
            return false;
        int64_t allowed_ns =
            higher(60 * SECOND_NS, STALE_ROUNDS * lower(higher(stored.every_ns, 0), DAY_NS));
        if (stored.round_epoch_ns > 0 &&
            stored.round_epoch_ns < lower(until_ns, query->now_epoch_ns - allowed_ns))
            reading->stale_epoch_ns = lower(reading->stale_epoch_ns, stored.round_epoch_ns);
    }
    reading->sources->pieces = stored.pieces;
    if (stored.dropped_epoch_ns > higher(query->since_epoch_ns, 0))
        reading->sources->dropped_epoch_ns = stored.dropped_epoch_ns;
    for (size_t i = 0; i < records->count; i++) {
        const struct usage_record *record = records->items[i];
        append_all(reading->pool, &reading->sources->pieces, &record->pieces);
        append_all(reading->pool, &reading->sources->pieces, &record->settled);
    }
    return true;
}

static void add_note(struct reading *reading, const char *text)
{
    list_append(reading->pool, &reading->sources->notes, (void *)text);
}

static const char *counted(struct reading *reading, size_t count, const char *one, const char *many)
{
    return format_counted(reading->pool, (int64_t)count, one, many);
}

static void add_notes(struct reading *reading, const struct survey *survey, int64_t now_epoch_ns)
{
    struct pool *pool = reading->pool;
    if (survey->private_count && !reading->stores.count)
        add_note(reading,
                 format_strings(pool,
                                "%s left out, which you may not read. 'gpuprof watch' makes "
                                "everyone's usage visible.",
                                counted(reading, survey->private_count, "file of another user is",
                                        "files of other users are")));
    else if (survey->private_count && reading->stale_epoch_ns != INT64_MAX)
        add_note(
            reading,
            format_strings(
                pool,
                "Other users' jobs are known only up to the last round of 'gpuprof watch', %s ago.",
                format_ns(pool, now_epoch_ns - reading->stale_epoch_ns)));
    if (survey->skipped.count) {
        const struct survey_skip *first = survey->skipped.items[0];
        add_note(reading,
                 survey->skipped_count == 1
                     ? format_strings(pool, "%s is left out: it %s.", first->path, first->fault)
                     : format_strings(pool, "%s are left out. The first, %s, %s.",
                                      counted(reading, survey->skipped_count, "file", "files"),
                                      first->path, first->fault));
    }
    int64_t dropped_ns = reading->sources->dropped_epoch_ns;
    if (dropped_ns)
        add_note(reading, format_strings(pool, "What happened before %s is no longer kept.",
                                         calendar_format(pool, "%F %T", dropped_ns)));
    if (reading->forgotten)
        add_note(reading,
                 format_strings(pool, "%s left out, as too old to be told from a copy.",
                                counted(reading, reading->forgotten, "record is", "records are")));
    if (reading->cut_short)
        add_note(reading,
                 format_strings(
                     pool, "%s killed unseen, so the time held after the last call is missing.",
                     counted(reading, reading->cut_short, "process was", "processes were")));
    if (reading->distrusted)
        add_note(reading, format_strings(pool, "%s left out. Name such a folder to read it.",
                                         counted(reading, reading->distrusted,
                                                 "database in another user's subfolder is",
                                                 "databases in other users' subfolders are")));
    if (survey->joint_is_partial)
        add_note(reading, "Some records have too many holds and waits to be matched with the "
                          "others, so who blocked whom is known only in part.");
}

bool usage_sources_read(struct usage_sources *sources, struct pool *pool, char *const *folders,
                        size_t count, const struct usage_query *query)
{
    struct reading reading = {pool, sources, query->since_epoch_ns, .stale_epoch_ns = INT64_MAX};
    struct usage_gathering *gathering = usage_gathering_new(pool);
    struct survey survey;
    if (!survey_take(&survey, pool,
                     &(struct survey_request){folders, count, SURVEY_HISTORIES | SURVEY_JOINT,
                                              usage_gather, .context = gathering}))
        return false;
    bool is_read = open_stores(&reading, folders, count);
    if (is_read) {
        struct list records = usage_gathering_finish(gathering, &survey, recall, &reading);
        is_read = read_pieces(&reading, &records, query);
        add_notes(&reading, &survey, query->now_epoch_ns);
    }
    for (size_t i = 0; i < reading.stores.count; i++)
        store_close(reading.stores.items[i]);
    survey_end(&survey);
    return is_read;
}

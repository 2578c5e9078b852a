/* Removes the records that a survey has read, unless they are still wanted. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "command/os/printf.h"
#include "command/records/claim.h"
#include "command/records/run_ids.h"
#include "command/survey/state.h"

struct held_claim {
    uid_t uid;
    const char *run_id;
};

/* The runs that a record may belong to all start with the same name. */
static uint64_t claim_hash(uid_t uid, const char *run_id)
{
    return hash_bytes(uid, run_id, strcspn(run_id, RECORD_RUN_PART));
}

/* A run makes its claim before its records, so a look after the survey's own misses none. */
static bool read_claims(struct survey_state *state, struct folder *folder)
{
    DIR *entries = folder->has_claims_read ? NULL : folder_entries(&state->places, folder);
    if (!entries)
        return folder->has_claims_read;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct survey_place place = {folder, .name = entry->d_name};
        int fd = is_claim_name(place.name) ? place_open(&state->places, &place) : -1;
        if (fd < 0)
            continue;
        bool is_held;
        pool_rewind(&state->scratch);
        const char *run_id = claim_read(&state->scratch, fd, &is_held);
        close(fd);
        if (!run_id || !is_held)
            continue;
        struct held_claim *claim = pool_alloc(&state->pool, sizeof *claim);
        *claim = (struct held_claim){place.uid, pool_text(&state->pool, run_id)};
        index_add(&state->pool, &folder->claims, claim_hash(place.uid, run_id), claim);
    }
    closedir(entries);
    return folder->has_claims_read = true;
}

static bool covers(const void *item, const void *key)
{
    const struct held_claim *claim = item, *wanted = key;
    return claim->uid == wanted->uid && run_id_belongs_to(wanted->run_id, claim->run_id);
}

static bool is_claimed_by(const struct folder *folder, uid_t uid, const char *run_id)
{
    return *run_id && index_find(&folder->claims, claim_hash(uid, run_id), covers,
                                 &(struct held_claim){uid, run_id});
}

/* It never takes another file's place. One that cannot be hidden stays as it is. */
static bool hide(struct survey_state *state, struct survey_place *place)
{
    if (is_kept_name(place->name))
        return true;
    int fd = place->folder->fd, length = (int)(strlen(place->name) - strlen(RECORD_SUFFIX));
    const char *name = pool_printf(&state->pool, KEPT_PREFIX "%.*s", length, place->name);
    if (renameat2(fd, place->name, fd, name, RENAME_NOREPLACE) != 0)
        return false;
    place->name = name;
    return true;
}

static enum survey_removal take_file(struct survey_state *state, struct survey_place *place,
                                     bool is_kept)
{
    struct survey_place now = *place;
    if (!place_look(&state->places, &now))
        return errno == ENOENT ? SURVEY_REMOVED : SURVEY_NOT_REMOVED;
    if (now.kind != PLACE_FILE || now.device != place->device || now.inode != place->inode ||
        now.uid != place->uid || now.size_bytes != place->size_bytes ||
        now.written_epoch_ns != place->written_epoch_ns)
        return SURVEY_IN_USE;
    bool is_done = is_kept ? hide(state, place) : unlinkat(place->folder->fd, place->name, 0) == 0;
    return is_done || errno == ENOENT ? SURVEY_REMOVED : SURVEY_NOT_REMOVED;
}

static enum survey_removal take(struct survey_state *state, struct survey_record *record,
                                bool is_kept)
{
    if (!record->can_go)
        return SURVEY_IN_USE;
    struct survey_file *first = record->files.items[0];
    for (size_t i = 0; i < record->files.count; i++) {
        const struct survey_place *place =
            &((const struct survey_file *)record->files.items[i])->place;
        if (!read_claims(state, place->folder) && errno != ENOENT)
            return SURVEY_NOT_REMOVED;
        /* A job that root starts may go on as any user. */
        if (is_claimed_by(place->folder, first->place.uid, record->run_id) ||
            is_claimed_by(place->folder, 0, record->run_id))
            return SURVEY_IN_USE;
    }
    /* The one that counted goes last, so that no older copy takes its place after a kill. */
    for (size_t i = record->files.count; i-- > 1;)
        take_file(state, &((struct survey_file *)record->files.items[i])->place, false);
    return take_file(state, &first->place, is_kept);
}

enum survey_removal survey_remove(struct survey *survey, struct survey_record *record)
{
    return take(survey->state, record, false);
}

enum survey_removal survey_hide(struct survey *survey, struct survey_record *record)
{
    return take(survey->state, record, true);
}

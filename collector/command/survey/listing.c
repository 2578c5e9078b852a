#include "command/survey/listing.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "command/os/say.h"
#include "command/records/claim.h"
#include "record/folder.h"

#define SCRAP_AGE_NS INT64_C(86400000000000)

enum { MAX_NAMES_OF_A_USER = 250000 };

struct listing {
    struct survey_state *state;
    struct index folders; /* of struct survey_place, by inode */
    struct list files;    /* of struct survey_file */
};

uint64_t process_key(const struct record_file *file)
{
    const struct record_process *identity = &file->identity;
    const uint64_t numbers[] = {(uint32_t)file->header.pid, identity->pid_namespace,
                                identity->start_ns, file->header.clock.origin_ns};
    return survey_key(numbers, sizeof numbers / sizeof *numbers,
                      *identity->boot_id ? identity->boot_id : identity->host);
}

uint64_t survey_key_of(const struct record_file *file, uid_t uid)
{
    return survey_key((const uint64_t[]){process_key(file), uid}, 2, "");
}

/* Whether its owner has room for one more. If so, the place can be kept. */
static bool admit(struct survey_state *state, struct survey_place *place)
{
    if (survey_owner(state, place->uid)->names++ >= MAX_NAMES_OF_A_USER) {
        survey_skip(state, place, "is past the limit of 250,000 records for one user");
        return false;
    }
    place->name = pool_text(&state->pool, place->name);
    return true;
}

static struct survey_file *keep(struct survey_state *state, struct survey_place *place)
{
    if (!admit(state, place))
        return NULL;
    struct survey_file *file = pool_alloc(&state->pool, sizeof *file);
    *file = (struct survey_file){*place, .owner = survey_owner(state, place->uid)};
    return file;
}

/* Returns NULL or the fault. */
static const char *peek(struct survey_state *state, int fd, const char *name,
                        struct record_file *file)
{
    uint64_t start[RECORD_IDENTITY_WITHIN_BYTES / sizeof(uint64_t)];
    ssize_t length = pread(fd, start, sizeof start, 0);
    if (length < 0)
        return "cannot be read";
    if (record_file_identify(file, start, (size_t)length))
        return NULL;
    if (strcmp(name, FOLDED_FILE) == 0)
        return "holds a running job's finished workers, which only its report has";
    if ((size_t)length == sizeof start && memcmp(start, RECORD_MAGIC, RECORD_MAGIC_BYTES) == 0 &&
        ((const struct record_segment *)start)->version <= RECORD_VERSION)
        return "names no process";
    /* No segment is this short, so this finds a fault, and takes no memory. */
    return record_from_bytes(&(struct record){0}, &state->scratch, start, (size_t)length);
}

static void add_leftover(struct survey_state *state, struct survey_place *place)
{
    struct survey_file *file = keep(state, place);
    if (!file)
        return;
    struct survey_record *record = pool_alloc(&state->pool, sizeof *record);
    *record = (struct survey_record){.run_id = "", .can_go = true};
    list_append(&state->pool, &record->files, file);
    list_append(&state->pool, &state->survey->leftovers, record);
}

static void add_claim(struct survey_state *state, struct survey_place *place)
{
    int fd = place_open(&state->places, place);
    if (fd < 0)
        return;
    bool is_held;
    pool_rewind(&state->scratch);
    if (claim_read(&state->scratch, fd, &is_held) && !is_held)
        add_leftover(state, place);
    close(fd);
}

/* Whether the library gives such names: to a record, or its draft. */
static bool is_the_librarys(const char *name)
{
    return fnmatch("*-[0-9]*-[0-9]*" RECORD_SUFFIX, name, FNM_PERIOD) == 0 ||
           fnmatch("*-[0-9]*-[0-9]*" RECORD_SUFFIX "*" RECORD_DRAFT_SUFFIX, name, FNM_PERIOD) == 0;
}

/* A process that is killed, or finds the disk full, may leave a file that is no whole record. */
static void add_scrap(struct survey_state *state, struct survey_place *place)
{
    if (is_the_librarys(place->name) && place_look(&state->places, place) &&
        place->kind == PLACE_FILE && place_age_ns(place) > SCRAP_AGE_NS)
        add_leftover(state, place);
}

static void add_file(struct listing *listing, struct survey_place *place)
{
    struct survey_state *state = listing->state;
    int fd = place_open(&state->places, place);
    if (fd < 0) {
        survey_skip_unopened(state, place);
        return;
    }
    struct record_file start = {0};
    const char *fault = peek(state, fd, place->name, &start);
    close(fd);
    if (fault)
        survey_skip(state, place, fault);
    if (place->size_bytes == 0)
        add_scrap(state, place);
    struct survey_file *file = fault ? NULL : keep(state, place);
    if (!file)
        return;
    file->process_key = process_key(&start);
    file->origin_ns = start.header.clock.origin_ns;
    file->start_epoch_ns = start.header.clock.origin_epoch_ns;
    file->latest_ns = start.header.end_ns ? start.header.end_ns : start.identity.seen_ns;
    file->is_closed =
        start.header.end != RECORD_END_NONE || start.identity.flags & RECORD_PROCESS_GONE;
    file->pid = start.header.pid;
    file->claimed_uid = start.identity.uid;
    file->flags = start.header.flags;
    list_append(&state->pool, &listing->files, file);
}

static bool is_new(struct listing *listing, struct folder *folder)
{
    uint64_t key = hash_number(hash_number(0, folder->place.device), folder->place.inode);
    if (index_find(&listing->folders, key, NULL, NULL))
        return false;
    index_add(&listing->state->pool, &listing->folders, key, folder);
    return true;
}

static bool list_folder(struct listing *listing, struct folder *folder, int depth);

static void add_subfolder(struct listing *listing, struct survey_place *place, int depth)
{
    struct survey_state *state = listing->state;
    if (!admit(state, place))
        return;
    struct folder *folder = pool_alloc(&state->pool, sizeof *folder);
    *folder = (struct folder){*place, .fd = -1};
    if (!list_folder(listing, folder, depth))
        survey_skip_unopened(state, place);
}

/* False sets errno. */
static bool list_folder(struct listing *listing, struct folder *folder, int depth)
{
    struct survey_state *state = listing->state;
    if (!is_new(listing, folder))
        return true;
    DIR *entries = folder_entries(&state->places, folder);
    if (!entries)
        return false;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct survey_place place = {folder, .name = entry->d_name, .uid = folder->place.uid};
        bool is_record = is_record_name(place.name) || is_kept_name(place.name);
        bool may_be_folder = *place.name != '.' && depth < SURVEY_DEPTH &&
                             (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN);
        if (is_claim_name(place.name))
            add_claim(state, &place);
        else if (!is_record && !may_be_folder)
            add_scrap(state, &place);
        else if (!place_look(&state->places, &place))
            survey_skip_unopened(state, &place);
        else if (place.kind == PLACE_MOUNT)
            survey_skip(state, &place, "is a mount point, which is read only if it is named");
        else if (place.kind == PLACE_FOLDER && may_be_folder)
            add_subfolder(listing, &place, depth + 1);
        else if (place.kind == PLACE_FILE && is_record)
            add_file(listing, &place);
        else if (is_record)
            survey_skip(state, &place, "is not a regular file");
    }
    closedir(entries);
    return true;
}

static int compare_bits(uint64_t a, uint64_t b)
{
    return compare_numbers((int64_t)a, (int64_t)b);
}

static int by_process(const struct survey_file *a, const struct survey_file *b)
{
    int order = compare_bits(a->process_key, b->process_key);
    order = order ? order : compare_bits(a->origin_ns, b->origin_ns);
    return order ? order : compare_bits(a->claimed_uid, b->claimed_uid);
}

static bool is_with_its_maker(const struct survey_file *file)
{
    return file->place.uid == file->claimed_uid;
}

/* Of one owner's copies, the one that was made last comes first. */
static int by_process_and_owner(const void *left, const void *right)
{
    const struct survey_file *a = left, *b = right;
    int order = by_process(a, b);
    order = order ? order : larger_first(is_with_its_maker(a), is_with_its_maker(b));
    order = order ? order : compare_numbers(a->place.uid, b->place.uid);
    order = order ? order : compare_numbers(a->flags & RECORD_STUB, b->flags & RECORD_STUB);
    order = order ? order : compare_bits(b->latest_ns, a->latest_ns);
    return order ? order : compare_bits(b->place.size_bytes, a->place.size_bytes);
}

/*
 * A file of another owner is a copy only beside one that is owned by the user whom both name. No
 * user can make such a file in another's name, so none can push another's record aside.
 */
static bool is_copy_of(const struct survey_file *file, const struct survey_file *first)
{
    return by_process(file, first) == 0 &&
           (file->place.uid == first->place.uid || is_with_its_maker(first));
}

static int by_start(const void *left, const void *right)
{
    const struct survey_record *a = left, *b = right;
    const struct survey_file *first = a->files.items[0], *second = b->files.items[0];
    return compare_bits(first->start_epoch_ns, second->start_epoch_ns);
}

bool list_records(struct survey_state *state, struct list *records)
{
    struct pool *pool = &state->pool;
    struct listing listing = {.state = state};
    for (size_t i = 0; i < state->request->folder_count; i++) {
        const char *path = state->request->folders[i];
        struct folder *folder = places_add_root(&state->places, pool, path);
        if (!folder || !list_folder(&listing, folder, 0)) {
            say("cannot read the folder %s: %s", path, strerror(errno));
            return false;
        }
    }
    list_sort(pool, &listing.files, by_process_and_owner);
    struct survey_record *record = NULL;
    for (size_t i = 0; i < listing.files.count; i++) {
        if (!record || !is_copy_of(listing.files.items[i], record->files.items[0])) {
            record = pool_alloc(pool, sizeof *record);
            record->files.items = listing.files.items + i;
            list_append(pool, records, record);
        }
        record->files.count++;
    }
    list_sort(pool, records, by_start);
    return true;
}

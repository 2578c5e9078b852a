#include "command/metrics/subjects.h"

#include "base/hash.h"
#include "report/labels/labels.h"

/* Many processes have the same kernels, whose names are long: each is copied once. */
static const struct metric_subject *subject_of(struct counting *counting, uint64_t hash,
                                               const char *name, const char *part, bool is_symbol)
{
    hash = hash_number(hash, (uint64_t)(part != NULL) << 1 | is_symbol);
    struct metric_subject *subject = index_find(&counting->subjects, hash, NULL, NULL);
    if (!subject) {
        subject = pool_alloc(counting->pool, sizeof *subject);
        *subject =
            (struct metric_subject){hash, {pool_text(counting->pool, name), part}, is_symbol};
        index_add(counting->pool, &counting->subjects, hash, subject);
    }
    return subject;
}

/* With no name, it stands for the kernels for which the record has no marks to spare. */
static void count_kernel(struct counting *counting, struct metric_party *party,
                         const struct profile_kernel *kernel, uint64_t hash)
{
    const char *name = kernel->name,
               *part = kernel->replayed_launches > 0 ? "outside_graphs" : NULL;
    int64_t launches =
        marks_rise(party->marks, figure_key(GROUP_KERNEL_LAUNCHES, 0, hash), kernel->launches);
    if (launches > 0)
        *party_enter(party, GROUP_KERNEL_LAUNCHES, NULL,
                     name ? subject_of(counting, hash, name, NULL, true) : NULL) = launches;
    int64_t ns =
        marks_rise_of_estimate(party->marks, figure_key(GROUP_KERNEL_TIME, 0, hash),
                               kernel->device.total_ns, kernel->device.error_ns, party->is_final);
    if (ns != 0 && ns != PROFILE_NULL)
        *party_enter(party, GROUP_KERNEL_TIME, NULL,
                     name ? subject_of(counting, hash, name, part, true) : NULL) = ns;
}

void count_kernels(struct counting *counting, struct metric_party *party,
                   const struct profile *profile)
{
    struct profile_kernel rest = {0};
    for (size_t i = 0; i < profile->cuda.kernels.count; i++) {
        const struct profile_kernel *kernel = profile->cuda.kernels.items[i];
        uint64_t hash = hash_text(1, kernel->name ? kernel->name : "");
        if (marks_have_room(party->marks, figure_key(GROUP_KERNEL_LAUNCHES, 0, hash))) {
            count_kernel(counting, party, kernel, hash);
        } else {
            rest.launches = profile_sum(rest.launches, kernel->launches);
            rest.device.total_ns = profile_sum(rest.device.total_ns, kernel->device.total_ns);
            rest.device.error_ns = profile_sum(rest.device.error_ns, kernel->device.error_ns);
        }
    }
    count_kernel(counting, party, &rest, 0);
}

struct region_shares {
    const char *path; /* NULL for those that have no marks */
    struct mark_share of[REGION_VALUES];
};

static struct region_shares *add_shares(struct pool *scratch, struct list *all, const char *path,
                                        uint64_t hash)
{
    struct region_shares *shares = pool_alloc(scratch, sizeof *shares);
    shares->path = path;
    for (size_t value = 0; value < REGION_VALUES; value++)
        shares->of[value].key = figure_key(GROUP_REGION, value, hash);
    list_append(scratch, all, shares);
    return shares;
}

/* Of struct region_shares. Regions of different kinds or domains may have one path. */
static struct list find_shares(const struct metric_party *party, const struct profile *profile)
{
    struct pool *scratch = profile->pool;
    struct list all = {0};
    struct index by_path = {0};
    struct region_shares *rest = add_shares(scratch, &all, NULL, 1);
    size_t planned = 0;
    for (size_t i = 0; i < profile->annotations.regions.count; i++) {
        const struct profile_region *region = profile->annotations.regions.items[i];
        const char *path = path_label(scratch, &region->path);
        uint64_t hash = hash_text(1, path);
        struct region_shares *shares = index_find(&by_path, hash, NULL, NULL);
        bool is_marked = marks_counted(party->marks, figure_key(GROUP_REGION, REGION_CALLS, hash));
        if (!shares && (!party->marks || is_marked ||
                        party->marks->count + (planned += REGION_VALUES) < MARKS_FOR_SUBJECTS)) {
            shares = add_shares(scratch, &all, path, hash);
            index_add(scratch, &by_path, hash, shares);
        }
        struct mark_share *of = (shares ? shares : rest)->of;
        of[REGION_CALLS].value = profile_sum(of[REGION_CALLS].value, region->calls);
        of[REGION_SELF_TIME].value = profile_sum(of[REGION_SELF_TIME].value, region->self_ns);
    }
    return all;
}

/* A region that is named late, or joins a crowd, takes its past to another row. */
void count_regions(struct counting *counting, struct metric_party *party,
                   const struct profile *profile)
{
    struct list all = find_shares(party, profile);
    for (size_t value = 0; value < REGION_VALUES; value++) {
        struct list shares = {0};
        int64_t total = 0;
        for (size_t i = 0; i < all.count; i++) {
            struct mark_share *share = &((struct region_shares *)all.items[i])->of[value];
            total = profile_sum(total, share->value);
            list_append(profile->pool, &shares, share);
        }
        marks_share_out(profile->pool, party->marks, figure_key(GROUP_REGION, value, 0), total,
                        &shares);
    }
    for (size_t i = 0; i < all.count; i++) {
        const struct region_shares *shares = all.items[i];
        if (shares->of[REGION_CALLS].rise == 0 && shares->of[REGION_SELF_TIME].rise == 0)
            continue;
        const char *path = shares->path;
        int64_t *values =
            party_enter(party, GROUP_REGION, NULL,
                        path ? subject_of(counting, hash_text(1, path), path, NULL, false) : NULL);
        for (size_t value = 0; value < REGION_VALUES; value++)
            values[value] = shares->of[value].rise;
    }
}

void count_advice(struct counting *counting, struct metric_party *party,
                  const struct profile *profile)
{
    for (size_t i = 0; i < profile->advice.count; i++) {
        const struct profile_advice *advice = profile->advice.items[i];
        const char *texts[SUBJECT_LABELS] = {advice->rule ? advice->rule : METRICS_UNKNOWN};
        struct metric_name name = {GROUP_ADVICE, &party->owner, NULL,
                                   metric_subject(counting->pool, texts)};
        int64_t *values = metric_groups_enter(party->groups, name, true);
        values[ADVICE_TIME] = advice->at_stake_ns;
        values[ADVICE_BYTES] = advice->at_stake_bytes;
    }
}

#include "report/merge/cuda/claims.h"

#include <stdbool.h>

#include "base/numbers.h"

static double positive(double number)
{
    return number > 0 ? number : 0;
}

/* The one claim that could own all of `ns`, if no other could own half. */
static struct claim *only_owner(struct claim *claims, size_t count, double ns)
{
    struct claim *owner = NULL;
    for (struct claim *claim = claims; claim < claims + count; claim++) {
        if (claim->most_ns < ns / 2)
            continue;
        if (owner)
            return NULL;
        owner = claim;
    }
    return owner && owner->most_ns >= ns && owner->size_ns > 0 ? owner : NULL;
}

/* The claims are `ns` too high. Suspects give it up first. */
static void take_back(struct claim *claims, size_t count, double ns, bool is_surprise)
{
    double suspects_ns = 0, all_ns = 0;
    for (const struct claim *claim = claims; claim < claims + count; claim++) {
        suspects_ns += lesser_of(claim->suspect_ns, claim->size_ns);
        all_ns += claim->size_ns;
    }
    is_surprise = is_surprise && suspects_ns >= ns;
    for (struct claim *claim = claims; claim < claims + count && all_ns > 0; claim++)
        claim->given_ns -= is_surprise
                               ? ns * lesser_of(claim->suspect_ns, claim->size_ns) / suspects_ns
                               : ns * claim->size_ns / all_ns;
}

static double room_of(const struct claim *claim)
{
    return lesser_of(claim->given_ns - claim->least_ns, claim->size_ns + positive(claim->given_ns));
}

/* What a claim cannot give up comes from the others, or their sum would exceed what was measured.
 */
static double cover_debts(struct claim *claims, size_t count, double left_ns)
{
    double debt_ns = 0, room_ns = 0;
    for (struct claim *claim = claims; claim < claims + count; claim++) {
        debt_ns += positive(claim->least_ns - claim->given_ns);
        claim->given_ns += positive(claim->least_ns - claim->given_ns);
        room_ns += room_of(claim);
    }
    double owed_ns = lesser_of(debt_ns - left_ns, room_ns);
    for (struct claim *claim = claims; claim < claims + count && owed_ns > 0; claim++) {
        double ns = owed_ns / room_ns * room_of(claim);
        claim->given_ns -= ns;
        claim->error_ns += ns;
    }
    return positive(left_ns - debt_ns);
}

double claims_settle(struct claim *claims, size_t count, const struct claimed *measured)
{
    double mismatch_ns = measured->ns, squares = 0;
    for (const struct claim *claim = claims; claim < claims + count; claim++) {
        mismatch_ns -= claim->ns;
        squares += claim->spread_ns * claim->spread_ns;
    }
    /* Three standard errors, so that chance alone seldom leaves any time unattributed. */
    double explained_ns =
        lesser_of(mismatch_ns < 0 ? -mismatch_ns : mismatch_ns, 1.5 * square_root(squares));
    explained_ns = mismatch_ns < 0 ? -explained_ns : explained_ns;
    double left_ns = mismatch_ns - explained_ns, open_ns = left_ns < 0 ? -left_ns : left_ns;
    struct claim *owner = open_ns > 0 ? only_owner(claims, count, open_ns) : NULL;
    double diffuse_ns =
        positive(open_ns - measured->surprise_ns - (left_ns < 0 ? measured->allowed_ns : 0));

    for (struct claim *claim = claims; claim < claims + count; claim++) {
        double own = claim->spread_ns * claim->spread_ns, part = own > 0 ? own / squares : 0;
        double others_ns = square_root(squares - own) + measured->error_ns;
        /* Whoever owns the unattributed time may also own what went to the others' spread. */
        double ceded_ns = left_ns > 0 ? (1 - part) * explained_ns : 0;
        others_ns += positive(ceded_ns - others_ns);
        claim->given_ns = claim->ns + part * explained_ns;
        claim->error_ns = claim->spread_ns * square_root(1 - part) + part * measured->error_ns;
        double may_own_ns = lesser_of(claim->suspect_ns, others_ns + (owner ? 0 : open_ns));
        if (!owner && diffuse_ns > 0)
            may_own_ns +=
                left_ns > 0 ? diffuse_ns + ceded_ns : lesser_of(diffuse_ns, claim->size_ns);
        claim->error_ns += lesser_of(may_own_ns, claim->most_ns);
    }
    if (owner)
        owner->given_ns += left_ns;
    else if (left_ns < 0)
        take_back(claims, count, open_ns, diffuse_ns == 0);
    return cover_debts(claims, count, owner ? 0 : positive(left_ns));
}

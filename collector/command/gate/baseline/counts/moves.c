#include "command/gate/baseline/counts/moves.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/path.h"
#include "command/os/printf.h"

/* Those with sites come first, since they show which tests took over more than can be traced. */
static const struct moving_count {
    const char *name;
    const char *site_kind;
} moving_counts[] = {
    {"syncs", "sync"},
    {"pageable_copies", "pageable_copy"},
    {"launches", NULL},
    {"graph_launches", NULL},
    {"replayed_launches", NULL},
    {"implicit_syncs", NULL},
    {"copies", NULL},
    {"copy_bytes", NULL},
};

/* What became of one count of one member. */
struct balance {
    struct member *member;
    struct change *change;
    struct sample untraced[SIDES]; /* what no site accounts for */
    double rise;                   /* that no move explains */
    double handed_on;
    bool has_moved;
    bool has_own_site; /* it rose at a site where no other fell */
};

/* One member's part of an account. */
struct stake {
    struct balance *balance;
    struct sample runs[SIDES];
};

/* The work of one site, or all that has none. */
struct account {
    const char *site;
    struct list stakes;
    struct index by_member;
    /* Sums over the stakes. */
    double lost;
    double gained;
    double excess; /* what the tests that stayed gained, beyond all that they may have taken over */
    double largest;    /* old stake */
    bool is_exclusive; /* no member has it in every run, and there is no more of it than before */
};

struct ledger {
    const struct suite *suite;
    struct list balances;
    struct index by_member;
    struct list accounts;
    struct index by_site;
};

static uint64_t hash_of_member(const struct member *member)
{
    return hash_number(0, (uintptr_t)member);
}

/* With no line number, so that it outlasts an edit. NULL for a site that cannot be followed. */
static const char *site_key(struct pool *pool, const struct profile_call_site *site)
{
    const struct profile_python_line *line = site->python;
    if (line && line->file && line->function)
        return pool_printf(pool, "%s:%s", path_base_name(line->file), line->function);
    return site->function && !strstr(site->function, "+0x") ? site->function : NULL;
}

static bool account_has_site(const void *account, const void *site)
{
    return strcmp(((const struct account *)account)->site, site) == 0;
}

static struct account *account_for(struct ledger *ledger, const char *site)
{
    struct pool *pool = ledger->suite->pool;
    uint64_t hash = hash_text(0, site);
    struct account *account = index_find(&ledger->by_site, hash, account_has_site, site);
    if (!account) {
        account = pool_alloc(pool, sizeof *account);
        account->site = site;
        index_add(pool, &ledger->by_site, hash, account);
        list_append(pool, &ledger->accounts, account);
    }
    return account;
}

static struct stake *stake_for(const struct suite *suite, struct account *account,
                               struct balance *balance)
{
    uint64_t hash = hash_of_member(balance->member);
    struct stake *stake = index_find(&account->by_member, hash, NULL, NULL);
    if (!stake) {
        stake = pool_alloc(suite->pool, sizeof *stake);
        stake->balance = balance;
        suite_new_runs(suite, stake->runs);
        index_add(suite->pool, &account->by_member, hash, stake);
        list_append(suite->pool, &account->stakes, stake);
    }
    return stake;
}

static const struct list *sites_in(const struct suite *suite, int side, size_t run)
{
    return &((const struct profile_run *)suite->sides[side].runs.items[run])
                ->annotations.call_sites;
}

/* Whether both sides count that kind of call by site and test, and none of it from samples. */
static bool can_trace(const struct suite *suite, const char *kind)
{
    for (int side = OLD; side < SIDES; side++) {
        for (size_t run = 0; run < suite->sides[side].runs.count; run++) {
            const struct list *sites = sites_in(suite, side, run);
            bool has_calls = false, has_tests = false;
            for (size_t i = 0; i < sites->count; i++) {
                const struct profile_call_site *site = sites->items[i];
                if (compare_texts(site->kind, kind) == 0 && site->estimated)
                    return false;
                has_calls |= compare_texts(site->kind, kind) == 0;
                has_tests |= site->tests.count > 0;
            }
            if (has_calls && !has_tests)
                return false;
        }
    }
    return true;
}

static void trace_run(struct ledger *ledger, const char *kind, int side, size_t run)
{
    const struct suite *suite = ledger->suite;
    const struct list *sites = sites_in(suite, side, run);
    for (size_t i = 0; i < sites->count; i++) {
        const struct profile_call_site *site = sites->items[i];
        const char *key = compare_texts(site->kind, kind) == 0 ? site_key(suite->pool, site) : NULL;
        struct account *account = key ? account_for(ledger, key) : NULL;
        for (size_t t = 0; account && t < site->tests.count; t++) {
            const struct profile_test_calls *calls = site->tests.items[t];
            struct balance *balance = index_find(
                &ledger->by_member, hash_of_member(suite_member(suite, calls->test)), NULL, NULL);
            if (!balance)
                continue;
            double *untraced = &balance->untraced[side].values[run];
            double count = fmin(profile_or_zero(calls->count), *untraced);
            stake_for(suite, account, balance)->runs[side].values[run] += count;
            *untraced -= count;
        }
    }
}

static double most_lost(struct spread spread)
{
    return fmax(0, spread.most[OLD] - spread.least[NEW]);
}

static double most_gained(struct spread spread)
{
    return fmax(0, spread.most[NEW] - spread.least[OLD]);
}

static void add_runs(struct sample sums[SIDES], const struct sample runs[SIDES])
{
    for (int side = OLD; side < SIDES; side++)
        for (size_t run = 0; run < sums[side].count; run++)
            sums[side].values[run] += runs[side].values[run];
}

/* A test that went took its own work along. It left at most `left_behind`, if there is no site. */
static void add_up(const struct suite *suite, struct account *account, double left_behind)
{
    struct sample all[SIDES], stayed[SIDES];
    suite_new_runs(suite, all);
    suite_new_runs(suite, stayed);
    double of_gone = 0, of_fixtures = 0;
    bool has_steady_user = false;
    for (size_t i = 0; i < account->stakes.count; i++) {
        const struct stake *stake = account->stakes.items[i];
        enum member_kind kind = stake->balance->member->kind;
        struct spread spread = spread_of_runs(stake->runs);
        add_runs(all, stake->runs);
        if (kind == TEST_STAYED)
            add_runs(stayed, stake->runs);
        *(kind == TEST_WENT ? &of_gone : &account->lost) += most_lost(spread);
        of_fixtures += kind == FIXTURES ? fmax(0, -spread_rise(spread)) : 0;
        account->gained += most_gained(spread);
        account->largest = fmax(account->largest, spread.most[OLD]);
        has_steady_user |= spread.least[OLD] > 0 && spread.least[NEW] > 0;
    }
    struct spread total = spread_of_runs(all), kept = spread_of_runs(stayed);
    of_gone = !account->site ? fmin(of_gone, left_behind) : spread_rise(total) >= 0 ? of_gone : 0;
    account->lost += of_gone;
    account->excess = kept.least[NEW] - kept.most[OLD] - of_gone - of_fixtures;
    account->is_exclusive = account->site && !has_steady_user && spread_is_flat(total);
}

/* The most of a test's gain that it may have taken over from the others. */
static double allowance(const struct suite *suite, const struct account *account,
                        const struct member *test, struct spread spread)
{
    double lost = account->lost - most_lost(spread);
    bool is_new_here = !account->site || spread.least[OLD] == 0;
    bool repeats = suite->is_spread && test->is_displaced && is_new_here;
    /* Nobody need have lost it: another process does it again, or other work hides the loss. */
    if (repeats || (test->took_a_site && !account->site))
        return fmax(lost, account->largest);
    if (!test->is_displaced && !account->is_exclusive)
        return 0;
    return spread_rise(spread) <= account->excess && account->excess > 0 ? 0 : lost;
}

static void settle(const struct suite *suite, const struct account *account)
{
    for (size_t i = 0; i < account->stakes.count; i++) {
        const struct stake *stake = account->stakes.items[i];
        struct balance *balance = stake->balance;
        struct member *test = balance->member;
        struct spread spread = spread_of_runs(stake->runs);
        double rise = spread_rise(spread);
        double may_take = fmin(most_gained(spread), allowance(suite, account, test, spread));
        bool may_trade = test->is_displaced || account->is_exclusive;
        /* Nobody need gain it, if its process had done it already. */
        bool is_spared = suite->is_spread && account->site && spread.least[NEW] == 0 &&
                         account->stakes.count > 1;
        double taken = is_spared ? INFINITY : account->gained - most_gained(spread);
        double may_give = may_trade ? fmin(most_lost(spread), taken) : 0;
        balance->rise += rise > 0 ? fmax(0, rise - may_take) : fmin(0, rise + may_give);
        balance->handed_on += fmax(0, fmin(-rise, may_give));
        balance->has_moved |= may_take > 0 || may_give > 0;
        balance->has_own_site |= account->site && rise > 0 && account->lost <= most_lost(spread);
        test->took_work |= may_take > 0;
        test->took_a_site |= may_take > 0 && account->is_exclusive;
    }
}

/* The launches of kernels that run as often as before. Others' went with their test. */
static double launches_left_behind(const struct list *subjects)
{
    double launches = 0;
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *kernel = subjects->items[i];
        if (kernel->scope != SCOPE_KERNEL)
            continue;
        struct spread spread = spread_of_runs(subject_change(kernel, "launches")->runs);
        launches += spread_rise(spread) >= 0 ? spread.least[OLD] : 0;
    }
    return launches;
}

static struct ledger open_ledger(const struct suite *suite, const char *name)
{
    struct ledger ledger = {.suite = suite};
    for (size_t i = 0; i < suite->members.count; i++) {
        struct member *member = suite->members.items[i];
        struct balance *balance = pool_alloc(suite->pool, sizeof *balance);
        *balance = (struct balance){member, .change = subject_change(member->subject, name)};
        if (aside_excuse(suite->aside, balance->change))
            continue;
        suite_new_runs(suite, balance->untraced);
        add_runs(balance->untraced, balance->change->runs);
        list_append(suite->pool, &ledger.balances, balance);
        index_add(suite->pool, &ledger.by_member, hash_of_member(member), balance);
    }
    return ledger;
}

static bool close_ledger(const struct ledger *ledger)
{
    bool any_replaced = false;
    for (size_t i = 0; i < ledger->balances.count; i++) {
        const struct balance *balance = ledger->balances.items[i];
        struct change *change = balance->change;
        if (balance->member->kind != TEST_STAYED)
            continue;
        balance->member->traded_work |= balance->has_moved;
        double old = spread_of_runs(change->runs).least[OLD] - balance->handed_on;
        if (balance->has_moved && balance->rise > 0) {
            change_settle(change, old, old + balance->rise);
            any_replaced = true;
        } else if (balance->has_moved) {
            aside_put(ledger->suite->aside, change, EXCUSE_MOVED);
        } else if (balance->has_own_site) {
            /* Whichever thread made those calls, the scheduler did not move them here. */
            change->own[OLD].count = change->own[NEW].count = 0;
        }
    }
    return any_replaced;
}

static bool discount(const struct suite *suite, const struct moving_count *count,
                     double left_behind)
{
    struct ledger ledger = open_ledger(suite, count->name);
    bool is_traced = count->site_kind && can_trace(suite, count->site_kind);
    for (int side = OLD; side < SIDES && is_traced; side++)
        for (size_t run = 0; run < suite->sides[side].runs.count; run++)
            trace_run(&ledger, count->site_kind, side, run);
    struct account rest = {0};
    for (size_t i = 0; i < ledger.balances.count; i++) {
        struct balance *balance = ledger.balances.items[i];
        add_runs(stake_for(suite, &rest, balance)->runs, balance->untraced);
    }
    list_append(suite->pool, &ledger.accounts, &rest);
    for (size_t i = 0; i < ledger.accounts.count; i++) {
        add_up(suite, ledger.accounts.items[i], left_behind);
        settle(suite, ledger.accounts.items[i]);
    }
    return close_ledger(&ledger);
}

bool moves_discount(struct suite *suite, const struct list *subjects)
{
    bool any_replaced = false;
    for (size_t i = 0; i < sizeof moving_counts / sizeof *moving_counts; i++) {
        const struct moving_count *count = &moving_counts[i];
        bool is_launches = strcmp(count->name, "launches") == 0;
        any_replaced |=
            discount(suite, count, is_launches ? launches_left_behind(subjects) : INFINITY);
    }
    return any_replaced;
}

/* Whether repeated VRAM queries were a wait, by what their own process shows: docs/waits.md. */
#ifndef BASE_WAITS_EVIDENCE_H
#define BASE_WAITS_EVIDENCE_H

#include "base/waits/event.h"

enum poll_verdict { POLL_WATCHED, POLL_UNKNOWN, POLL_LIKELY, POLL_WAITED };

/* For `missed`. */
#define POLL_UNKNOWN_TEXT "runs of VRAM queries that may have been waits or only watching"

struct poll_finding {
    enum poll_verdict verdict;
    bool has_failed; /* if it was a wait, then one that has not succeeded */
};

/* Takes in a query's answer. */
void evidence_add(struct record_waiter *waiter, const struct record_answer *answer,
                  bool starts_round);

/* Whether others had next to none of the memory. False if that is not known. */
bool evidence_is_empty(const struct record_answer *answer);

bool evidence_of_own_work(const struct record_waiter *waiter, const struct gpu_use *use);
bool evidence_of_any_work(const struct record_waiter *waiter, const struct gpu_use *use);

/* Whether polling that goes on could still prove to be a wait, with no work by its process. */
bool evidence_may_be_waiting(const struct record_waiter *waiter, bool is_asleep);

/* `next` is the event that ends the polling. It `is_prompt` unless the thread had fallen silent. */
struct poll_finding evidence_judge(const struct record_waiter *waiter,
                                   const struct wait_event *next, bool is_prompt);

#endif

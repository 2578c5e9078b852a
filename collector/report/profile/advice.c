#include "report/profile/advice.h"

#define MEMBER(name) #name, offsetof(struct profile_advice, name)

static const struct field advice_fields[] = {
    {MEMBER(rule), FIELD_TEXT, .merge = MERGE_KEY, .doc = "The rule's lasting name."},
    {MEMBER(text), FIELD_TEXT, .doc = "The fault, the evidence, what is at stake and the fix."},
    {MEMBER(title), FIELD_TEXT, .nullable = true, .doc = "The fault, in a few words."},
    {MEMBER(evidence), FIELD_TEXT, .nullable = true, .doc = "What in the profile shows it."},
    {MEMBER(fix), FIELD_TEXT, .nullable = true, .doc = "What to do about it."},
    {MEMBER(at_stake_ns), FIELD_NS, .nullable = true,
     .doc = "An estimate of the time that the fault costs, summed over processes."},
    {MEMBER(at_stake_bytes), FIELD_BYTES, .nullable = true,
     .doc = "The device memory that the fault involves."},
    {0},
};

const struct shape advice_shape = {"advice", sizeof(struct profile_advice), advice_fields, NULL};

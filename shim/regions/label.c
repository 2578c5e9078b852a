#include "regions/label.h"

#include <string.h>

#include "core/lockfree_maps.h"
#include "core/missed.h"
#include "core/private.h"
#include "core/settings.h"
#include "record/regions.h"
#include "record/regions_names.h"
#include "regions/fold.h"

/* "layer1" and "layer2" stay apart, until this many names differ only in their digits. */
enum { FAMILY_MAX_MEMBERS = 64 };

static struct intern_table labels;
static uint32_t label_count;
static struct label unnamed = {.text = "(unnamed)"};
static struct label others = {.text = "(other names)"};

static const char *window_name(void)
{
    const struct option_value *window = setting(OPTION_WINDOW);
    return window->number == WINDOW_RANGE ? window->text : NULL;
}

static enum label_match match_for(const char *text, size_t length)
{
    if (fold_would_change(text))
        return LABEL_MATCH_NEVER;
    /* fold_gives must not match a name long enough to be cut, or the one that the window names. */
    const char *wanted = window_name();
    bool stands_for_numbers = memchr(text, REGION_COUNTER_SIGN, length) &&
                              length <= LABEL_MAX_BYTES / 8 &&
                              !(wanted && fold_gives(wanted, text));
    return stands_for_numbers ? LABEL_MATCH_FOLDED : LABEL_MATCH_SAME_TEXT;
}

static struct label *label_add(const char *text, size_t length, struct label *family)
{
    struct label *label = NULL;
    if (id_take(&label_count, REGION_MAX_COUNT))
        label = private_alloc(sizeof *label + length + 1);
    if (label) {
        const char *wanted = window_name();
        label->text = memcpy(label + 1, text, length);
        label->family = family;
        label->match = match_for(label->text, length);
        label->opens_window = (wanted && region_name_answers_to(label->text, wanted)) ||
                              (family && family->opens_window);
        label = intern_add(&labels, text, length, label);
    }
    if (label)
        return label;
    missed_add(RECORD_MISSED_DETAIL, "region names beyond the limit, shown as (other names)", 1);
    return &others;
}

static struct label *label_of(const char *text, size_t length)
{
    struct label *label = intern_find(&labels, text, length);
    return label ? label : label_add(text, length, NULL);
}

/* How much of `name` is kept. A cut falls between characters. */
static size_t kept_length(const char *name)
{
    size_t length = strnlen(name, LABEL_MAX_BYTES + 1);
    if (length <= LABEL_MAX_BYTES)
        return length;
    missed_add(RECORD_MISSED_DETAIL, "region names that were cut to 1,024 bytes", 1);
    length = LABEL_MAX_BYTES;
    while (length > LABEL_MAX_BYTES - 3 && (name[length] & 0xc0) == 0x80)
        length--;
    return length;
}

const struct label *label_exact(const char *name)
{
    if (name)
        return label_of(name, kept_length(name));
    missed_add(RECORD_MISSED_DETAIL, "null names, shown as (unnamed)", 1);
    return &unnamed;
}

static size_t copy_folded(char *text, const char *name, size_t length, enum fold_reach reach)
{
    memcpy(text, name, length);
    text[length] = '\0';
    return fold_counters(text, reach);
}

const struct label *label_folded(const char *name)
{
    /* "range:step 5" picks one step out, so that name stays whole. */
    const char *wanted = window_name();
    if (!name || (wanted && strcmp(name, wanted) == 0))
        return label_exact(name);

    char text[LABEL_MAX_BYTES + 1];
    size_t name_length = kept_length(name);
    size_t length = copy_folded(text, name, name_length, FOLD_WORDS);
    struct label *label = intern_find(&labels, text, length);
    if (label)
        return label;
    if (!strpbrk(text, "0123456789"))
        return label_add(text, length, NULL);

    struct label *family = label_of(text, fold_counters(text, FOLD_ALL_DIGITS));
    if (family == &others || !id_take(&family->members, FAMILY_MAX_MEMBERS + 1))
        return family;
    return label_add(text, copy_folded(text, name, name_length, FOLD_WORDS), family);
}

const char *label_narrow(const wchar_t *name, char buffer[static LABEL_MAX_BYTES + 8])
{
    static const unsigned char lead[] = {0, 0xc0, 0xe0, 0xf0};
    if (!name)
        return NULL;
    size_t length = 0;
    for (; *name && length <= LABEL_MAX_BYTES; name++) {
        uint32_t code = (uint32_t)*name;
        if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            code = 0xfffd;
        unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        buffer[length++] = (char)(lead[more] | code >> 6 * more);
        while (more-- > 0)
            buffer[length++] = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    buffer[length] = '\0';
    return buffer;
}

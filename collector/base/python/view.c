#include "base/python/view.h"

enum { HEAD_BYTES = 128, MOST_ITEMS = 1 << 28 };

struct python_data python_text_data(const struct python_view *view, uint64_t object)
{
    enum { KIND = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    const struct python_layout *layout = view->layout;
    char buffer[HEAD_BYTES];
    const char *head = python_fetch(view, object, buffer, layout->text_ascii);
    if (!head || python_word_in(head, layout->type) != layout->text_type)
        return (struct python_data){0};
    uint64_t count = python_word_in(head, layout->type + 8U);
    unsigned state = (unsigned)python_int_in(head, layout->text_state) >> layout->text_kind_bit;
    unsigned width = state & KIND;
    if (!(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4) || count > MOST_ITEMS)
        return (struct python_data){0};
    uint64_t offset = state & IS_ASCII ? layout->text_ascii : layout->text_wide;
    return (struct python_data){object + offset, count, width};
}

struct python_data python_bytes_data(const struct python_view *view, uint64_t object)
{
    const struct python_layout *layout = view->layout;
    char buffer[HEAD_BYTES];
    const char *head = python_fetch(view, object, buffer, layout->type + 16U);
    if (!head || python_word_in(head, layout->type) != layout->bytes_type)
        return (struct python_data){0};
    uint64_t count = python_word_in(head, layout->type + 8U);
    return (struct python_data){count > MOST_ITEMS ? 0 : object + layout->type + 24, count, 1};
}

/* Writes a character so that it ends at `end`. Returns its start. */
static char *encode_before(char *end, uint32_t point)
{
    /* A path's bytes that are not UTF-8 are kept as these surrogates. */
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
        *--end = (char)(point ? point & 0xff : '?');
        return end;
    }
    unsigned lead = 0x80;
    do {
        *--end = (char)(0x80 | (point & 0x3f));
        point >>= 6;
        lead = lead >> 1 | 0x80;
    } while (point > (~lead & 0xff) >> 1);
    *--end = (char)(lead | point);
    return end;
}

bool python_text(const struct python_view *view, uint64_t object, char *text, size_t size)
{
    enum { MOST_CHARACTER_BYTES = 7 };
    struct python_data data = python_text_data(view, object);
    if (!data.address)
        return false;
    char *end = text + size - 1, *start = end;
    char buffer[256];
    for (uint64_t left = data.count; left > 0 && start - text >= MOST_CHARACTER_BYTES;) {
        size_t count = left < sizeof buffer / data.width ? left : sizeof buffer / data.width;
        left -= count;
        const char *items =
            python_fetch(view, data.address + left * data.width, buffer, count * data.width);
        if (!items)
            return false;
        while (count-- > 0 && start - text >= MOST_CHARACTER_BYTES) {
            uint32_t point = 0;
            memcpy(&point, items + count * data.width, data.width);
            start = encode_before(start, point > 0x10ffff ? '?' : point);
        }
    }
    *end = '\0';
    memmove(text, start, (size_t)(end - start) + 1);
    return true;
}

static uint64_t fold(uint64_t a, uint64_t b)
{
    unsigned __int128 product =
        (unsigned __int128)(a ^ UINT64_C(0x9e3779b97f4a7c15)) * (b ^ UINT64_C(0xd1b54a32d192ed03));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Every frame of every walk comes here, so it takes 16 bytes at a time, unlike hash_bytes. */
uint64_t python_data_hash(struct python_data data)
{
    const char *bytes = (const char *)(uintptr_t)data.address;
    size_t length = data.count * data.width;
    uint64_t hash = length + data.width;
    if (length < 16) {
        uint64_t words[2] = {0};
        for (size_t i = 0; i < length; i++)
            words[i / 8] = words[i / 8] << 8 | (unsigned char)bytes[i];
        return fold(fold(words[0], words[1]), hash);
    }
    for (size_t at = 0; at + 16 < length; at += 16)
        hash = (hash << 23 | hash >> 41) +
               fold(python_word_in(bytes, at) + at, python_word_in(bytes, at + 8));
    return fold(fold(python_word_in(bytes, length - 16), python_word_in(bytes, length - 8)), hash);
}

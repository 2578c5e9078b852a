#include "base/text.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_DECIMALS = 9, REPLACEMENT_CHARACTER = 0xfffd };

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (text->length + length >= text->capacity) {
        size_t capacity = (text->length + length) * 2 + 32;
        char *larger = pool_alloc(text->pool, capacity);
        if (text->length)
            memcpy(larger, text->bytes, text->length);
        text->bytes = larger;
        text->capacity = capacity;
    }
    if (length)
        memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char c)
{
    text_add_bytes(text, &c, 1);
}

void text_add_repeated(struct text *text, const char *string, size_t times)
{
    for (size_t length = strlen(string); times > 0; times--)
        text_add_bytes(text, string, length);
}

static void add_digits(struct text *text, uint64_t number, unsigned least_digits)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number || sizeof digits - first < least_digits);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_int(struct text *text, int64_t number)
{
    if (number < 0)
        text_add_char(text, '-');
    add_digits(text, number < 0 ? -(uint64_t)number : (uint64_t)number, 1);
}

/* `magnitude` times `scale`, worked out exactly and rounded half to even, as printf does. */
static unsigned __int128 scale_exactly(double magnitude, uint64_t scale)
{
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    int shift = 1075 - (int)(bits >> 52);
    uint64_t mantissa = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    unsigned __int128 scaled = (unsigned __int128)mantissa * scale;
    if (shift <= 0)
        return scaled << -shift;
    if (shift >= 128)
        return 0;
    unsigned __int128 half = (unsigned __int128)1 << (shift - 1);
    return (scaled + half - 1 + (scaled >> shift & 1)) >> shift;
}

void text_add_fixed(struct text *text, double number, unsigned decimals)
{
    if (isnan(number)) {
        text_add(text, "nan");
        return;
    }
    if (decimals > MAX_DECIMALS)
        decimals = MAX_DECIMALS;
    uint64_t scale = 1;
    for (unsigned i = 0; i < decimals; i++)
        scale *= 10;
    unsigned __int128 scaled = scale_exactly(fabs(number) < 0x1p63 ? fabs(number) : 0x1p63, scale);
    if (signbit(number))
        text_add_char(text, '-');
    add_digits(text, (uint64_t)(scaled / scale), 1);
    if (decimals) {
        text_add_char(text, '.');
        add_digits(text, (uint64_t)(scaled % scale), decimals);
    }
}

const char *text_string(const struct text *text)
{
    if (!text->bytes)
        return "";
    /* The caller may have cut the text short by lowering its length. */
    text->bytes[text->length] = '\0';
    return text->bytes;
}

size_t utf8_decode(const char *bytes, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t value = (unsigned char)bytes[0];
    *character = value < 0x80 ? value : REPLACEMENT_CHARACTER;
    if (value < 0xc0 || value >= 0xf8)
        return 1;
    size_t length = 2 + (value >= 0xe0) + (value >= 0xf0);
    value &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (((unsigned char)bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | ((unsigned char)bytes[i] & 0x3f);
    }
    bool is_surrogate = value >= 0xd800 && value < 0xe000;
    if (value < least[length] || value > 0x10ffff || is_surrogate)
        return 1;
    *character = value;
    return length;
}

static bool is_control(uint32_t character)
{
    bool turns_direction = (character >= 0x202a && character <= 0x202e) ||
                           (character >= 0x2066 && character <= 0x2069);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || turns_direction;
}

bool text_reads_as(const char *text, const char *start)
{
    for (; *start; text++)
        if ((unsigned char)*text < 0x80 && *text != *start++)
            return false;
    return true;
}

bool opens_log_command(const char *text)
{
    return *text == '#' && (text_reads_as(text, "##[") || text_reads_as(text, "##vso["));
}

void mask_controls(char *text)
{
    char *out = text;
    while (*text) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        if (is_control(character) || (character == REPLACEMENT_CHARACTER && length == 1) ||
            opens_log_command(text)) {
            *out++ = '?';
        } else {
            memmove(out, text, length);
            out += length;
        }
        text += length;
    }
    *out = '\0';
}

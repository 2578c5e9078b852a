#include "command/load/text_file.h"

#include <stdbool.h>
#include <string.h>

#include "command/os/printf.h"

#define BOM "\xef\xbb\xbf"

const char *text_of_file(struct text *out, const void *bytes, size_t length)
{
    /* A tool that adds a BOM may not look whether there is one already. */
    size_t skipped = 0;
    while (length - skipped >= strlen(BOM) &&
           memcmp((const char *)bytes + skipped, BOM, strlen(BOM)) == 0)
        skipped += strlen(BOM);
    text_add_bytes(out, (const char *)bytes + skipped, length - skipped);
    size_t line = 1;
    for (size_t at = 0, size; at < out->length; at += size) {
        uint32_t character;
        size = utf8_decode(out->bytes + at, &character);
        if (character == 0 || (character == 0xfffd && size == 1))
            return pool_printf(out->pool,
                               "is not UTF-8 text: line %zu has the byte 0x%02x; save it with the "
                               "encoding UTF-8, not UTF-16 or a Windows code page",
                               line, (unsigned char)out->bytes[at]);
        line += character == '\n';
    }
    return NULL;
}

static bool is_blank(uint32_t character)
{
    return character == ' ' || (character >= '\t' && character <= '\r') || character == 0xa0 ||
           (character >= 0x2000 && character <= 0x200b) || character == 0x202f ||
           character == 0x3000 || character == 0xfeff;
}

char *text_tidied(struct pool *pool, const char *line)
{
    struct text out = {.pool = pool};
    bool after_blank = false;
    while (*line) {
        uint32_t character;
        size_t length = utf8_decode(line, &character);
        if (!is_blank(character) && after_blank && out.length > 0)
            text_add_char(&out, ' ');
        after_blank = is_blank(character);
        if (character == 0x2264 || character == 0x2265)
            text_add(&out, character == 0x2264 ? "<=" : ">=");
        else if (character == 0x201c || character == 0x201d)
            text_add_char(&out, '"');
        else if (!after_blank)
            text_add_bytes(&out, line, length);
        line += length;
    }
    return pool_text(pool, text_string(&out));
}

#include "command/load/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/printf.h"

enum { MIB = 1024 * 1024, READ_BYTES = 64 * 1024 };

static const char *too_large(struct pool *pool, size_t max_bytes)
{
    return pool_printf(pool, "is larger than the limit of %zu MiB", max_bytes / MIB);
}

static const char *read_all(struct text *out, int fd, size_t max_bytes)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
        return "is a folder, where a file is needed";
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size > max_bytes)
        return too_large(out->pool, max_bytes);

    char buffer[READ_BYTES];
    for (;;) {
        ssize_t got = read(fd, buffer, sizeof buffer);
        if (got == 0)
            return NULL;
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return pool_printf(out->pool, "cannot be read: %s", strerror(errno));
        if (out->length + (size_t)got > max_bytes)
            return too_large(out->pool, max_bytes);
        text_add_bytes(out, buffer, (size_t)got);
    }
}

const char *file_read(struct text *out, const char *path, size_t max_bytes)
{
    if (strcmp(path, "-") == 0)
        return read_all(out, STDIN_FILENO, max_bytes);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pool_printf(out->pool, "cannot be opened: %s", strerror(errno));
    const char *error = read_all(out, fd, max_bytes);
    close(fd);
    return error;
}

static void add_utf8(struct text *out, uint32_t character)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    text_add_char(out, (char)(leads[more] | character >> (6 * more)));
    while (more-- > 0)
        text_add_char(out, (char)(0x80 | (character >> (6 * more) & 0x3f)));
}

static uint32_t utf16_unit(const unsigned char *bytes, bool big_endian)
{
    return big_endian ? (uint32_t)bytes[0] << 8 | bytes[1] : (uint32_t)bytes[1] << 8 | bytes[0];
}

/* By hand, since iconv's tables are missing from many containers. */
static const char *decode_utf16(struct text *out, const unsigned char *bytes, size_t length,
                                bool big_endian)
{
    if (length % 2)
        return "is UTF-16 that ends in the middle of a character";
    for (size_t at = 0; at < length; at += 2) {
        uint32_t character = utf16_unit(bytes + at, big_endian);
        uint32_t next = at + 2 < length ? utf16_unit(bytes + at + 2, big_endian) : 0;
        if ((character & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            character = 0x10000 + ((character & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        } else if ((character & 0xf800) == 0xd800) {
            character = 0xfffd;
        }
        if (character == 0)
            return "is not text";
        if (character != 0xfeff || at > 0)
            add_utf8(out, character);
    }
    return NULL;
}

const char *file_decode(struct text *out, const void *bytes, size_t length)
{
    const unsigned char *at = bytes;
    if (length >= 2) {
        /* With no BOM, UTF-16 shows in the zero half of a first character that is ASCII. */
        if ((at[0] == 0xff && at[1] == 0xfe) || (at[0] && !at[1]))
            return decode_utf16(out, at, length, false);
        if ((at[0] == 0xfe && at[1] == 0xff) || (!at[0] && at[1]))
            return decode_utf16(out, at, length, true);
    }
    for (; length >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0; length -= 3)
        at += 3;
    if (length == 0)
        return NULL;
    if (memchr(at, 0, length))
        return "is not text";
    text_add_bytes(out, (const char *)at, length);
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

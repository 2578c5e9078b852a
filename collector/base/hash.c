#include "base/hash.h"

#include <string.h>

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    const unsigned char *next = bytes;
    uint64_t word;
    hash = hash_number(hash, length);
    for (; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_number(hash, word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | *next++;
    return hash_number(hash, word);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}

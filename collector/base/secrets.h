/* Masks arguments that look like secrets, before a command line is stored or shown. */
#ifndef BASE_SECRETS_H
#define BASE_SECRETS_H

#include <stddef.h>

/* An output size that is always enough for secrets_hide on `length` bytes. */
size_t secrets_room(size_t length);

/* Input and output are runs of NUL-terminated arguments. Returns the length, at most `size`. */
size_t secrets_hide(const char *arguments, size_t length, char *out, size_t size);

#endif

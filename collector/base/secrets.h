/* Hides the values of arguments that look like secrets, before a command line is stored or shown.
 */
#ifndef BASE_SECRETS_H
#define BASE_SECRETS_H

#include <stddef.h>

/* The room that is always enough for what secrets_hide makes of `length` bytes. */
size_t secrets_room(size_t length);

/* Both texts are arguments that end with NULs. Returns the length, which is at most `size`. */
size_t secrets_hide(const char *arguments, size_t length, char *out, size_t size);

#endif

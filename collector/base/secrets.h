/*
 * Hides the values of arguments that look like secrets, before a command line is stored or shown.
 * Shared by the shim and the collector, and safe in a signal handler.
 */
#ifndef BASE_SECRETS_H
#define BASE_SECRETS_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define SECRET_MASK "***"

struct secrets_scan {
    const char *at;
    const char *end; /* of the argument */
    char *out;
    size_t length;
    size_t size;
};

static inline bool secrets_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool secrets_is_name_char(char c)
{
    return secrets_is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.';
}

static inline bool secrets_is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

/* Whether the lower-case `word` stands in `name`, and ends there: "token" is not in "tokenizer". */
static inline bool secrets_has_word(const char *name, size_t length, const char *word)
{
    size_t size = strlen(word);
    for (size_t at = 0; at + size <= length; at++) {
        size_t same = 0;
        while (same < size && (name[at + same] | 0x20) == word[same])
            same++;
        if (same < size)
            continue;
        if (at + size == length || !secrets_is_letter(name[at + size]))
            return true;
        bool next_hump = name[at + size - 1] >= 'a' && name[at + size] <= 'Z';
        if (next_hump)
            return true;
    }
    return false;
}

static inline bool secrets_is_secret_name(const char *name, size_t length)
{
    static const char *const words[] = {
        "token", "key",  "secret",     "secrets",     "password", "passwd", "passphrase",   "pass",
        "pwd",   "auth", "credential", "credentials", "cookie",   "sig",    "authorization"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (secrets_has_word(name, length, words[i]))
            return true;
    return false;
}

/* Some services give their tokens a prefix, so that they are known without a name. */
static inline bool secrets_is_token(const char *word, size_t length)
{
    static const char *const prefixes[] = {"hf_",   "sk-",         "ghp_",   "gho_",
                                           "ghs_",  "github_pat_", "glpat-", "xoxb-",
                                           "xoxp-", "AKIA",        "nvapi-", "eyJ"};
    enum { SHORTEST_TOKEN = 20 };
    if (length < SHORTEST_TOKEN)
        return false;
    size_t random_looking = 0;
    for (size_t i = 0; i < length; i++)
        random_looking += word[i] >= '0' && word[i] <= 'Z';
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(word, prefixes[i], strlen(prefixes[i])) == 0)
            return random_looking > 0;
    return false;
}

static inline void secrets_put(struct secrets_scan *scan, const char *text, size_t length)
{
    for (size_t i = 0; i < length && scan->length < scan->size; i++)
        scan->out[scan->length++] = text[i];
}

static inline void secrets_keep(struct secrets_scan *scan, const char *until)
{
    secrets_put(scan, scan->at, (size_t)(until - scan->at));
    scan->at = until;
}

static inline void secrets_mask(struct secrets_scan *scan, const char *until)
{
    if (until > scan->at)
        secrets_put(scan, SECRET_MASK, strlen(SECRET_MASK));
    scan->at = until;
}

/* The first of `stops` from `at` on, or the argument's end. */
static inline const char *secrets_until(const struct secrets_scan *scan, const char *at,
                                        const char *stops)
{
    while (at < scan->end && !secrets_is_one_of(*at, stops))
        at++;
    return at;
}

static inline const char *secrets_past(const struct secrets_scan *scan, const char *at,
                                       const char *set)
{
    while (at < scan->end && secrets_is_one_of(*at, set))
        at++;
    return at;
}

/* A value inside a longer argument, such as a shell command, a URL or JSON. */
static inline void secrets_mask_value(struct secrets_scan *scan, const char *stops)
{
    secrets_keep(scan, secrets_past(scan, scan->at, " \t"));
    if (scan->at < scan->end && secrets_is_one_of(*scan->at, "'\"")) {
        stops = *scan->at == '"' ? "\"" : "'";
        secrets_keep(scan, scan->at + 1);
    }
    secrets_mask(scan, secrets_until(scan, scan->at, stops));
}

/* After a URL's scheme: hides the password of "://user:password@host", or a lone token. */
static inline void secrets_mask_login(struct secrets_scan *scan)
{
    const char *login = scan->at + strlen("://");
    const char *at_sign = secrets_until(scan, login, "/ \t\n");
    while (at_sign > login && at_sign[-1] != '@')
        at_sign--;
    if (at_sign == login)
        return;
    const char *colon = secrets_until(scan, login, ":@");
    secrets_keep(scan, *colon == ':' ? colon + 1 : login);
    secrets_mask(scan, at_sign - 1);
}

/* After a secret's name. Returns whether its value is the next argument. */
static inline bool secrets_mask_named(struct secrets_scan *scan, bool is_flag, bool opens_argument)
{
    static const char value_ends[] = " \t\n&;'\"";
    if (scan->at == scan->end)
        return is_flag;
    const char *sign = secrets_past(scan, scan->at, " '\"");
    if (sign < scan->end && secrets_is_one_of(*sign, "=:")) {
        secrets_keep(scan, sign + 1);
        /* "--key=two words" and "Authorization: Bearer x" run on to the end. */
        if (opens_argument && (is_flag || *sign == ':'))
            secrets_mask(scan, scan->end);
        else
            secrets_mask_value(scan, *sign == ':' ? "\n,}'\"" : value_ends);
    } else if (is_flag && secrets_is_one_of(*scan->at, " \t")) {
        secrets_mask_value(scan, value_ends);
    }
    return false;
}

/* Copies one argument. Returns whether the next one is a secret. */
static inline bool secrets_scan_argument(struct secrets_scan *scan)
{
    const char *start = scan->at;
    bool value_follows = false;
    while (scan->at < scan->end) {
        const char *word = scan->at;
        size_t length = 0;
        while (word + length < scan->end && secrets_is_name_char(word[length]))
            length++;
        if (secrets_is_token(word, length)) {
            secrets_mask(scan, word + length);
            continue;
        }
        secrets_keep(scan, word + (length ? length : 1));
        if (scan->end - scan->at > 3 && memcmp(scan->at, "://", 3) == 0)
            secrets_mask_login(scan);
        else if (secrets_is_secret_name(word, length))
            value_follows = secrets_mask_named(scan, *word == '-', word == start);
    }
    return value_follows;
}

/* The room that is always enough for what secrets_hide makes of `length` bytes. */
static inline size_t secrets_room(size_t length)
{
    return 2 * length + sizeof SECRET_MASK;
}

/* Both texts are arguments that end with NULs. Returns the length, which is at most `size`. */
static inline size_t secrets_hide(const char *arguments, size_t length, char *out, size_t size)
{
    struct secrets_scan scan = {.out = out, .size = size};
    bool is_secret = false;
    for (size_t at = 0; at < length; at = (size_t)(scan.end - arguments) + 1) {
        scan.at = arguments + at;
        scan.end = scan.at + strnlen(scan.at, length - at);
        bool is_next_flag = scan.end - scan.at > 2 && memcmp(scan.at, "--", 2) == 0;
        if (is_secret && !is_next_flag)
            secrets_mask(&scan, scan.end);
        is_secret = secrets_scan_argument(&scan);
        secrets_put(&scan, "", 1);
    }
    return scan.length;
}

#endif

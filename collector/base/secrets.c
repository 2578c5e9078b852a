#include "base/secrets.h"

#include <stdbool.h>
#include <string.h>

#define SECRET_MASK "***"

struct scan {
    const char *at;
    const char *end; /* of the argument */
    char *out;
    size_t length;
    size_t size;
};

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool is_name_char(char c)
{
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.';
}

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

/* Whether `name` contains the lower-case `word` and a word ends there: not so in "tokenizer". */
static bool has_word(const char *name, size_t length, const char *word)
{
    size_t size = strlen(word);
    for (size_t at = 0; at + size <= length; at++) {
        size_t same = 0;
        while (same < size && (name[at + same] | 0x20) == word[same])
            same++;
        if (same < size)
            continue;
        if (at + size == length || !is_letter(name[at + size]))
            return true;
        bool next_hump = name[at + size - 1] >= 'a' && name[at + size] <= 'Z';
        if (next_hump)
            return true;
    }
    return false;
}

static bool is_secret_name(const char *name, size_t length)
{
    static const char *const words[] = {
        "token", "key",  "secret",     "secrets",     "password", "passwd", "passphrase",   "pass",
        "pwd",   "auth", "credential", "credentials", "cookie",   "sig",    "authorization"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (has_word(name, length, words[i]))
            return true;
    return false;
}

/* Some services give their tokens a prefix, so that they are known without a name. */
static bool is_token(const char *word, size_t length)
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

static void put(struct scan *scan, const char *text, size_t length)
{
    for (size_t i = 0; i < length && scan->length < scan->size; i++)
        scan->out[scan->length++] = text[i];
}

static void keep(struct scan *scan, const char *until)
{
    put(scan, scan->at, (size_t)(until - scan->at));
    scan->at = until;
}

static void mask(struct scan *scan, const char *until)
{
    if (until > scan->at)
        put(scan, SECRET_MASK, strlen(SECRET_MASK));
    scan->at = until;
}

/* The first of `stops` from `at` on, or the argument's end. */
static const char *first_of(const struct scan *scan, const char *at, const char *stops)
{
    while (at < scan->end && !is_one_of(*at, stops))
        at++;
    return at;
}

static const char *past_all(const struct scan *scan, const char *at, const char *set)
{
    while (at < scan->end && is_one_of(*at, set))
        at++;
    return at;
}

/* Masks a value inside a longer argument, such as a shell command, a URL or JSON. */
static void mask_value(struct scan *scan, const char *stops)
{
    keep(scan, past_all(scan, scan->at, " \t"));
    if (scan->at < scan->end && is_one_of(*scan->at, "'\"")) {
        stops = *scan->at == '"' ? "\"" : "'";
        keep(scan, scan->at + 1);
    }
    mask(scan, first_of(scan, scan->at, stops));
}

/* After a URL's scheme: hides the password of "://user:password@host", or a lone token. */
static void mask_login(struct scan *scan)
{
    const char *login = scan->at + strlen("://");
    const char *at_sign = first_of(scan, login, "/ \t\n");
    while (at_sign > login && at_sign[-1] != '@')
        at_sign--;
    if (at_sign == login)
        return;
    const char *colon = first_of(scan, login, ":@");
    keep(scan, *colon == ':' ? colon + 1 : login);
    mask(scan, at_sign - 1);
}

/* Masks the value that follows a secret's name. Returns whether it is the next argument. */
static bool mask_named(struct scan *scan, bool is_flag, bool opens_argument)
{
    static const char value_ends[] = " \t\n&;'\"";
    if (scan->at == scan->end)
        return is_flag;
    const char *sign = past_all(scan, scan->at, " '\"");
    if (sign < scan->end && is_one_of(*sign, "=:")) {
        keep(scan, sign + 1);
        /* "--key=two words" and "Authorization: Bearer x" run on to the end. */
        if (opens_argument && (is_flag || *sign == ':'))
            mask(scan, scan->end);
        else
            mask_value(scan, *sign == ':' ? "\n,}'\"" : value_ends);
    } else if (is_flag && is_one_of(*scan->at, " \t")) {
        mask_value(scan, value_ends);
    }
    return false;
}

/* Copies one argument. Returns whether the next one is a secret. */
static bool scan_argument(struct scan *scan)
{
    const char *start = scan->at;
    bool value_follows = false;
    while (scan->at < scan->end) {
        const char *word = scan->at;
        size_t length = 0;
        while (word + length < scan->end && is_name_char(word[length]))
            length++;
        if (is_token(word, length)) {
            mask(scan, word + length);
            continue;
        }
        keep(scan, word + (length ? length : 1));
        if (scan->end - scan->at > 3 && memcmp(scan->at, "://", 3) == 0)
            mask_login(scan);
        else if (is_secret_name(word, length))
            value_follows = mask_named(scan, *word == '-', word == start);
    }
    return value_follows;
}

size_t secrets_room(size_t length)
{
    return 2 * length + sizeof SECRET_MASK;
}

size_t secrets_hide(const char *arguments, size_t length, char *out, size_t size)
{
    struct scan scan = {.out = out, .size = size};
    bool is_secret = false;
    for (size_t at = 0; at < length; at = (size_t)(scan.end - arguments) + 1) {
        scan.at = arguments + at;
        scan.end = scan.at + strnlen(scan.at, length - at);
        bool is_next_flag = scan.end - scan.at > 2 && memcmp(scan.at, "--", 2) == 0;
        if (is_secret && !is_next_flag)
            mask(&scan, scan.end);
        is_secret = scan_argument(&scan);
        put(&scan, "", 1);
    }
    return scan.length;
}

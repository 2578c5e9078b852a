#include "command/gate/identity/counters.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#include "base/region_roles.h"

enum { LEAST_HASH_DIGITS = 8 };

/* A run of letters and digits. */
struct token {
    const char *text;
    size_t length;
    size_t letters; /* before its first digit */
    size_t digits;  /* that follow those */
};

static struct token token_at(const char *text)
{
    struct token token = {.text = text};
    while (isalpha((unsigned char)text[token.letters]))
        token.letters++;
    token.digits = strspn(text + token.letters, "0123456789");
    while (isalnum((unsigned char)text[token.length]))
        token.length++;
    return token;
}

/* Whether its letters are one of `words`, which have a blank after each. */
static bool is_one_of(struct token token, const char *words)
{
    for (size_t length; *words; words += length + 1) {
        length = strcspn(words, " ");
        if (length == token.letters && strncasecmp(words, token.text, length) == 0)
            return true;
    }
    return false;
}

static bool announces_a_size(struct token token)
{
    return is_one_of(token, "align arch bits block blocksize bk bm bn compute cutlass dim hdim "
                            "head headdim radix size sm split splitk stage stages threads tile "
                            "tilesize top topk unroll vec warp warps width ");
}

static bool is_a_type(struct token token)
{
    unsigned long bits = strtoul(token.text + token.letters, NULL, 10);
    if (is_one_of(token, "bf bfloat cf char complex double float fp half int mxfp nf nvfp tf "
                         "uchar uint "))
        return true;
    return is_one_of(token, "f i q s u ") && bits >= 8 && bits <= 64 && !(bits & (bits - 1));
}

static bool is_a_hash(struct token token)
{
    size_t prefix = strncasecmp(token.text, "0x", 2) == 0 ? 2 : 0;
    return token.length >= prefix + LEAST_HASH_DIGITS &&
           strspn(token.text + prefix, "0123456789abcdefABCDEF") == token.length - prefix;
}

/* NVHPC's "F1L23": a file's number and a line's. */
static bool is_a_place(struct token token)
{
    struct token line = token_at(token.text + token.letters + token.digits);
    return is_one_of(token, "F ") && is_one_of(line, "L ") && line.length == 1 + line.digits;
}

/* How much of the token is no counter. */
static size_t lasting_length(struct token token, struct token previous)
{
    if (is_a_hash(token) || is_a_place(token))
        return 0;
    if (token.digits == 0 || token.letters + token.digits < token.length)
        return token.length;
    bool has_meaning = token.letters > 0 ? announces_a_size(token) || is_a_type(token)
                                         : previous.digits == 0 && announces_a_size(previous);
    return has_meaning ? token.length : token.letters;
}

static void add_counter(struct text *out)
{
    while (out->length > 0 && strchr("_.$-", out->bytes[out->length - 1]))
        out->length--;
    if (out->length == 0 || out->bytes[out->length - 1] != COUNTER_SIGN)
        text_add_char(out, COUNTER_SIGN);
}

/* "{lambda(int)#2}" and "{unnamed type#1}" from nvcc and GCC; "$_3" and "'lambda0'" from Clang. */
static size_t before_lambda_number(const char *name, const char *at, struct token token)
{
    bool is_number = token.digits == token.length && at > name;
    if (is_number && ((at[-1] == '#' && at[token.length] == '}') ||
                      (at > name + 1 && at[-1] == '_' && at[-2] == '$')))
        return 0;
    return is_one_of(token, "lambda ") && at[token.length] == '\'' ? token.letters : token.length;
}

/* Of a name that could not be demangled, only the lambdas are plain to see: "UliE_", "UliE0_". */
static const char *mangled_template(struct pool *pool, const char *name)
{
    struct text out = {.pool = pool};
    bool is_in_lambda = false;
    for (const char *at = name; *at; at++) {
        text_add_char(&out, *at);
        is_in_lambda |= at[0] == 'U' && at[1] == 'l';
        size_t digits = is_in_lambda && *at == 'E' ? strspn(at + 1, "0123456789") : 0;
        if (is_in_lambda && *at == 'E' && at[1 + digits] == '_') {
            text_add_char(&out, COUNTER_SIGN);
            at += digits;
            is_in_lambda = false;
        }
    }
    return text_string(&out);
}

const char *kernel_template(struct pool *pool, const char *name)
{
    if (strncmp(name, "_Z", 2) == 0)
        return mangled_template(pool, name);
    struct text out = {.pool = pool};
    struct token previous = {.text = ""};
    long depth = 0;
    bool has_word = false;
    for (const char *at = name; *at;) {
        struct token token = token_at(at);
        if (token.length == 0) {
            depth += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
            text_add_char(&out, *at++);
            continue;
        }
        size_t kept = before_lambda_number(name, at, token);
        bool is_scope = strncmp(at + token.length, "::", 2) == 0;
        if (kept == token.length && depth == 0 && !is_scope)
            kept = lasting_length(token, previous);
        text_add_bytes(&out, at, kept);
        if (kept < token.length)
            add_counter(&out);
        has_word |= kept > 0;
        previous = token;
        at += token.length;
    }
    return has_word ? pool_text_bytes(pool, out.bytes, out.length) : name;
}

const char *template_filled(struct pool *pool, const char *template, const char *filling)
{
    struct text out = {.pool = pool};
    for (const char *sign; (sign = strchr(template, COUNTER_SIGN)); template = sign + 1) {
        text_add_bytes(&out, template, (size_t)(sign - template));
        text_add(&out, filling);
    }
    text_add(&out, template);
    return text_string(&out);
}

const char *templates_united(struct pool *pool, const char *one, const char *other)
{
    if (strcmp(one, other) == 0)
        return one;
    struct text out = {.pool = pool};
    while (*one || *other == COUNTER_SIGN) {
        bool in_one = *one == COUNTER_SIGN, in_other = *other == COUNTER_SIGN;
        text_add_char(&out, *(in_other ? other : one));
        one += in_one || !in_other;
        other += in_other || (!in_one && *other);
    }
    return text_string(&out);
}

const char *region_template(struct pool *pool, const char *name)
{
    if (!strpbrk(name, "0123456789") || region_names_a_test(name))
        return name;
    struct text out = {.pool = pool};
    while (*name) {
        size_t digits = strspn(name, "0123456789#");
        text_add_bytes(&out, digits ? "#" : name, 1);
        name += digits ? digits : 1;
    }
    return text_string(&out);
}

static bool counts_a_batch(struct token token)
{
    return is_one_of(token, "batch batchsize bs bsz generation reqs seqs tokens toks ");
}

bool region_names_its_batch(const char *name)
{
    bool follows_batch = false;
    for (const char *at = name; *at;) {
        struct token token = token_at(at);
        at += token.length ? token.length : 1;
        if (token.length == 0)
            continue;
        follows_batch = counts_a_batch(token) ||
                        (follows_batch && (token.letters == 0 || is_one_of(token, "size ")));
        if (follows_batch && token.digits > 0)
            return !region_names_a_test(name);
    }
    return false;
}

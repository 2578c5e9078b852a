#include "report/labels/kernels/terms.h"

#include "report/labels/kernels/words.h"
#include "report/labels/units.h"

/* Far beyond real names. They bound the work on a hostile one. */
enum { MOST_TERMS = 1 << 14, MOST_IDENTIFIER_BYTES = 512, TRACKED_DEPTH = 32 };

static const char types[] =
    " float=float double=double bool=bool int=int long=int64 short=int16 unsigned_char=uint8"
    " signed_char=int8 unsigned_short=uint16 unsigned_int=uint32 unsigned_long=uint64"
    " long_long=int64 unsigned_long_long=uint64 float2=float2 double2=double2 float4=float4"
    " Half=fp16 half=fp16 __half=fp16 half_t=fp16 __half2=fp16x2 BFloat16=bf16 bfloat16=bf16"
    " bfloat16_t=bf16 __nv_bfloat16=bf16 __nv_bfloat162=bf16x2 tfloat32_t=tf32 tf32_t=tf32"
    " Float8_e4m3fn=e4m3 float_e4m3_t=e4m3 __nv_fp8_e4m3=e4m3 Float8_e4m3fnuz=e4m3fnuz"
    " Float8_e5m2=e5m2 float_e5m2_t=e5m2 __nv_fp8_e5m2=e5m2 Float8_e5m2fnuz=e5m2fnuz"
    " Float8_e8m0fnu=e8m0 float_e2m1_t=e2m1 Float4_e2m1fn_x2=e2m1 qint8=qint8 quint8=quint8"
    " qint32=qint32 ";

struct reader {
    struct pool *pool;
    struct list *terms;
    const char *at;
    size_t depth;
    size_t lambda_depth; /* that of the open lambda's parameters, or 0 */
    const char *lambda_of;
    struct term *latest[TRACKED_DEPTH]; /* the latest name at each depth */
};

static bool is_in_identifier(char c)
{
    return is_lower(c) || is_upper(c) || is_digit(c) || c == '_' || c == '$' || (c & 0x80);
}

static char *read_identifier(struct reader *reader)
{
    const char *start = reader->at;
    while (is_in_identifier(*reader->at))
        reader->at++;
    size_t length = (size_t)(reader->at - start);
    if (length > MOST_IDENTIFIER_BYTES)
        for (length = MOST_IDENTIFIER_BYTES; (start[length] & 0xc0) == 0x80;)
            length--;
    return pool_text_bytes(reader->pool, start, length);
}

static bool skip(struct reader *reader, const char *text)
{
    bool is_next = starts_with(reader->at, text);
    reader->at += is_next ? strlen(text) : 0;
    return is_next;
}

static struct term *add_term(struct reader *reader, enum term_kind kind, const char *text)
{
    struct term *term = pool_alloc(reader->pool, sizeof *term);
    *term = (struct term){text, "",
                          "",   reader->depth,
                          kind, .lambda_of = reader->lambda_depth ? reader->lambda_of : NULL};
    list_append(reader->pool, reader->terms, term);
    return term;
}

static struct term *latest_name(const struct reader *reader)
{
    return reader->depth < TRACKED_DEPTH ? reader->latest[reader->depth] : NULL;
}

/* complex<float> and PyTorch's OpaqueType<4>, which is any type of 4 bytes, are one term each. */
static bool completes_type(struct reader *reader, const char *outer, const char *pattern,
                           const char *text)
{
    struct list *terms = reader->terms;
    struct term *last = terms->count ? term_at(terms, terms->count - 1) : NULL;
    if (!last || last->depth + 1 != reader->depth || strcmp(last->text, outer) != 0)
        return false;
    last->kind = TERM_TYPE;
    last->text = format_strings(reader->pool, pattern, text);
    return true;
}

static void read_number(struct reader *reader)
{
    size_t length = 1 + strspn(reader->at + 1, "0123456789");
    const char *digits = pool_text_bytes(reader->pool, reader->at, length);
    reader->at += length;
    reader->at += strspn(reader->at, "ul");
    if (!completes_type(reader, "OpaqueType", "%sB", digits))
        add_term(reader, TERM_VALUE, digits);
}

/* "unsigned long long" gives "unsigned_long_long". */
static const char *whole_type(struct reader *reader, const char *word)
{
    const char *last = word;
    for (int more = 0; more < 2 && vocabulary_has(" unsigned signed long ", last); more++) {
        if (starts_with(reader->at, " const") || !skip(reader, " "))
            break;
        last = read_identifier(reader);
        word = *last ? format_strings(reader->pool, "%s_%s", word, last) : word;
    }
    return word;
}

static void read_name(struct reader *reader, bool is_member)
{
    const struct term *owner = is_member ? latest_name(reader) : NULL;
    const char *scope = owner ? owner->text : "", *root = owner ? owner->root : "";
    const char *name = read_identifier(reader);
    while (starts_with(reader->at, "::") && reader->at[2] != '{') {
        skip(reader, "::");
        skip(reader, "(anonymous namespace)::");
        if (!starts_with(name, "_INTERNAL_")) {
            scope = name;
            root = *root ? root : name;
        }
        name = read_identifier(reader);
    }
    name = whole_type(reader, name);
    if (!*name || vocabulary_has(" const volatile operator ", name))
        return;
    const char *type = vocabulary_meaning(reader->pool, types, name);
    if (type && completes_type(reader, "complex", "c%s", type))
        return;
    bool is_value = vocabulary_has(" true false void char ", name);
    struct term *term = add_term(reader,
                                 type       ? TERM_TYPE
                                 : is_value ? TERM_VALUE
                                            : TERM_NAME,
                                 type ? type : name);
    term->scope = scope;
    term->root = root;
    term->is_member = is_member;
    if (reader->depth < TRACKED_DEPTH)
        reader->latest[reader->depth] = term;
}

static void skip_parentheses(struct reader *reader)
{
    size_t open = 0;
    do {
        open += (size_t)((*reader->at == '(') - (*reader->at == ')'));
        reader->at++;
    } while (open > 0 && *reader->at);
}

static void read_next(struct reader *reader)
{
    if (!reader->lambda_depth && skip(reader, "::{lambda(")) {
        struct term *function = latest_name(reader);
        if (function)
            function->has_lambda = true;
        reader->lambda_of = function ? function->text : "";
        reader->lambda_depth = ++reader->depth;
    } else if (reader->lambda_depth && skip(reader, ")#")) {
        reader->depth = reader->lambda_depth - 1;
        reader->lambda_depth = 0;
        add_term(reader, TERM_LAMBDA,
                 format_strings(reader->pool, "lambda %s", read_identifier(reader)));
    } else if (skip(reader, "(anonymous namespace)::")) {
        return;
    } else if (*reader->at == '(') {
        skip_parentheses(reader);
    } else if (is_digit(reader->at[*reader->at == '-'])) {
        read_number(reader);
    } else if (is_in_identifier(*reader->at)) {
        read_name(reader, false);
    } else if (skip(reader, "::")) {
        read_name(reader, true);
    } else {
        reader->depth += *reader->at == '<';
        reader->depth -= *reader->at == '>' && reader->depth > 0;
        reader->at++;
    }
}

void terms_read(struct pool *pool, struct list *terms, const char *text)
{
    struct reader reader = {.pool = pool, .terms = terms, .at = text};
    while (*reader.at && terms->count < MOST_TERMS)
        read_next(&reader);
}

size_t terms_end_of(const struct list *terms, size_t place)
{
    size_t end = place + 1;
    while (end < terms->count && term_at(terms, end)->depth > term_at(terms, place)->depth)
        end++;
    return end;
}

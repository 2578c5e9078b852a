/* A demangled name as a flat list of the names, types and values in it. */
#ifndef REPORT_LABELS_KERNELS_TERMS_H
#define REPORT_LABELS_KERNELS_TERMS_H

#include "base/list.h"

enum term_kind {
    TERM_NAME,
    TERM_TYPE,   /* of numbers, in its short spelling: "bf16" */
    TERM_VALUE,  /* "128", "true"; also void and char, which are no kernel's elements */
    TERM_LAMBDA, /* "lambda 2"; its parameters come before it, one level deeper */
};

struct term {
    const char *text;  /* without its scopes */
    const char *scope; /* the innermost of them, or "" */
    const char *root;  /* the outermost that has a name in the source, or "" */
    size_t depth;      /* among template arguments */
    enum term_kind kind;
    bool is_member;        /* it follows a template's arguments or a function, and "::" */
    bool has_lambda;       /* a function that a lambda was written in */
    const char *lambda_of; /* for a lambda's parameter, that function or ""; else NULL */
};

/* Appends a struct term for each, in order. What stands in parentheses is left out. */
void terms_read(struct pool *pool, struct list *terms, const char *text);

/* Where the terms inside the template arguments of the one at `place` end. */
size_t terms_end_of(const struct list *terms, size_t place);

static inline struct term *term_at(const struct list *terms, size_t place)
{
    return terms->items[place];
}

#endif

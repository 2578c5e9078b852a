/*
 * Titles for C++ names. Libraries have a few kernels that carry any operation as a template
 * argument, so the operation is the first name that is neither such a carrier nor plumbing.
 */
#include "report/labels/kernels/operation.h"
#include "report/labels/kernels/skim.h"
#include "report/labels/kernels/terms.h"
#include "report/labels/kernels/title.h"
#include "report/labels/kernels/words.h"
#include "report/labels/units.h"

enum library { NO_LIBRARY, OTHER_LIBRARY, PYTORCH, CUTLASS, THRUST, KOKKOS };

static enum library library_of(const struct term *term)
{
    const char *root = term->root;
    if (vocabulary_has(" thrust cub at_cuda_detail ", root))
        return THRUST;
    if (vocabulary_has(" at c10 c10d ", root))
        return PYTORCH;
    if (starts_with(root, "cutlass"))
        return CUTLASS;
    if (starts_with(root, "Kokkos"))
        return KOKKOS;
    bool is_known = vocabulary_has(" pytorch_flash flash stream_executor xla std cuda ", root) ||
                    strstr(root, "cudnn") || strstr(root, "cublas") || starts_with(root, "xmma");
    return is_known ? OTHER_LIBRARY : NO_LIBRARY;
}

bool is_of_library(const struct list *terms)
{
    return library_of(term_at(terms, 0)) != NO_LIBRARY;
}

/* Many of PyTorch's and cuBLAS's kernels have no namespace, but their arguments show whose. */
static enum library library_behind(const struct list *terms)
{
    enum library library = library_of(term_at(terms, 0));
    if (library == NO_LIBRARY && starts_with(term_at(terms, 0)->text, "softmax_warp_"))
        return PYTORCH;
    for (size_t i = 1; i < terms->count && library == NO_LIBRARY; i++) {
        if (strcmp(term_at(terms, i)->root, "at") == 0)
            library = PYTORCH;
        else if (starts_with(term_at(terms, i)->text, "cublas"))
            library = OTHER_LIBRARY;
    }
    return library;
}

static bool is_users(const struct term *term)
{
    return library_of(term) == NO_LIBRARY && strcmp(term->root, SKIM_UNKNOWN) != 0 &&
           strcmp(term->text, SKIM_UNKNOWN) != 0;
}

/* In "gemvx::kernel" and "__fill::functor" it is the scope that says what is done. */
static const char *telling_name(const struct term *term)
{
    bool is_anonymous = vocabulary_has(" kernel functor ", term->text) && *term->scope &&
                        strcmp(term->scope, term->root) != 0;
    return is_anonymous ? term->scope : term->text;
}

/* The place of the first operation from `from` up to `to`, or 0. */
static size_t find_operation(struct pool *pool, const struct list *terms, size_t from, size_t to,
                             bool (*is_wanted)(const struct term *))
{
    /* These two have all their own names in a namespace, so any other is the user's operation. */
    enum library library = library_of(term_at(terms, 0));
    bool takes_functors = library == THRUST || library == KOKKOS;
    for (size_t i = from; i < to; i++) {
        const struct term *term = term_at(terms, i);
        if (term->kind != TERM_NAME || term->lambda_of || (term->is_member && !term->has_lambda))
            continue;
        if (takes_functors && is_users(term) && (!is_wanted || is_wanted(term)))
            return i;
        if (!term->has_lambda && is_plumbing(pool, term->text))
            i = terms_end_of(terms, i) - 1;
        else if ((!is_wanted || is_wanted(term)) && !is_carrier(pool, telling_name(term)))
            return i;
    }
    return 0;
}

static bool has_lambda(const struct term *term)
{
    return term->has_lambda;
}

/*
 * A lambda is known by the function that it was written in: for a method that comes after its
 * class, and it is inside the arguments of any helper that passes the lambda on.
 */
static size_t carried_operation(struct pool *pool, const struct list *terms)
{
    size_t place = find_operation(pool, terms, 1, terms->count, NULL);
    for (size_t inner = place; inner;) {
        place = inner;
        size_t end = terms_end_of(terms, place);
        end += end < terms->count && term_at(terms, end)->is_member;
        inner = find_operation(pool, terms, place + 1, end, has_lambda);
    }
    return place;
}

/* A kernel goes by its narrowest real type, since a wider one beside it is that of its sums. */
enum rank { RANK_NONE, RANK_BOOL, RANK_WHOLE, RANK_REAL, RANK_NARROW };

static enum rank type_rank(const struct term *term, enum library library)
{
    if (term->kind != TERM_TYPE)
        return RANK_NONE;
    bool is_whole = strstr(term->text, "int") || strcmp(term->text, "bool") == 0;
    /* These two have the elements' type first. */
    if (library == THRUST)
        return RANK_REAL;
    if (library == CUTLASS)
        return !is_whole || strstr(term->text, "int8") ? RANK_REAL : RANK_NONE;
    if (!is_whole)
        return strstr(term->text, "float") || strstr(term->text, "double") ? RANK_REAL
                                                                           : RANK_NARROW;
    if (library == KOKKOS || vocabulary_has(" uint32 uint64 ", term->text))
        return RANK_NONE;
    return strcmp(term->text, "bool") == 0 ? RANK_BOOL : RANK_WHOLE;
}

/* Whether the whole number at `place` may be the type of the elements, and not of an index. */
static bool may_be_element(struct pool *pool, const struct list *terms, size_t place)
{
    const struct term *term = term_at(terms, place);
    const char *kernel = term_at(terms, 0)->text;
    if (term->lambda_of)
        return strstr(kernel, "elementwise_kernel") && !strstr(kernel, "index") &&
               !is_carrier(pool, term->lambda_of);
    return term->depth > 1 || (place == 1 && !strstr(kernel, "with_index"));
}

static const char *main_type(struct pool *pool, const struct list *terms, size_t from,
                             enum library library)
{
    const char *type = NULL;
    enum rank best = RANK_NONE;
    for (size_t i = from; i < terms->count; i++) {
        enum rank rank = type_rank(term_at(terms, i), library);
        if (rank > best && (rank >= RANK_REAL || may_be_element(pool, terms, i))) {
            type = term_at(terms, i)->text;
            best = rank;
        }
    }
    return type;
}

/* The first two sizes in a row that are large enough for a tile's. */
static const char *tile_of(struct pool *pool, const struct list *terms)
{
    const char *before = NULL;
    for (size_t i = 1; i < terms->count; i++) {
        const struct term *term = term_at(terms, i);
        bool is_size = term->kind == TERM_VALUE && is_digit(term->text[0]) && term->text[1];
        if (is_size && before)
            return format_strings(pool, "%sx%s", before, term->text);
        /* A back reference may stand for the second size. */
        if (before && strcmp(term->text, SKIM_UNKNOWN) == 0 && terms_end_of(terms, i) == i + 1)
            return NULL;
        if (is_size || !vocabulary_has(" C " SKIM_UNKNOWN " ", term->text))
            before = is_size ? term->text : NULL;
    }
    return NULL;
}

static void refine_cutlass(struct pool *pool, const struct list *terms, struct kernel_title *title)
{
    const char *epilogue = strstr(title->operation, "_with_");
    if (epilogue)
        title->operation =
            pool_text_bytes(pool, title->operation, (size_t)(epilogue - title->operation));
    title_note(pool, title, tile_of(pool, terms));
}

/* An algorithm keeps its name and notes its functor; one that only applies a functor yields. */
static struct kernel_title title_of_thrust(struct pool *pool, const struct list *terms)
{
    size_t own = terms->count > 1 && strstr(term_at(terms, 1)->text, "Agent") ? 1 : 0;
    const struct term *algorithm = term_at(terms, own);
    const char *name = operation_in(pool, algorithm->text);
    size_t place = find_operation(pool, terms, own + 1, terms->count, is_users);
    const char *functor = place ? term_at(terms, place)->text : NULL;
    if (!place && (place = find_operation(pool, terms, own + 1, terms->count, NULL)))
        functor = operation_in(pool, telling_name(term_at(terms, place)));

    struct kernel_title title = {.operation = name, .type = main_type(pool, terms, 1, THRUST)};
    if (vocabulary_has(" static transform parallel_for ", name)) {
        name = strcmp(name, "transform") == 0 ? name : "for_each";
        title.operation = functor ? functor : name;
        title.type = place ? main_type(pool, terms, place, THRUST) : NULL;
        title_note(pool, &title, functor ? name : NULL);
        return title;
    }
    if (starts_with(algorithm->scope, "__") && !strstr(algorithm->scope, name))
        title.operation = format_strings(pool, "%s_%s", algorithm->scope + 2, name);
    title_note(pool, &title, functor);
    return title;
}

static const char *kokkos_pattern(const struct list *terms)
{
    const char *pattern = terms->count > 1 ? term_at(terms, 1)->text : "";
    return starts_with(pattern, "ParallelFor")      ? "parallel_for"
           : starts_with(pattern, "ParallelReduce") ? "parallel_reduce"
           : starts_with(pattern, "ParallelScan")   ? "parallel_scan"
                                                    : NULL;
}

struct kernel_title title_of_template(struct pool *pool, const struct list *terms)
{
    enum library library = library_behind(terms);
    if (library == THRUST)
        return title_of_thrust(pool, terms);
    bool carries = is_carrier(pool, telling_name(term_at(terms, 0)));
    size_t place = carries ? carried_operation(pool, terms) : 0;
    const struct term *term = term_at(terms, place);
    struct kernel_title title = {0};
    if (title_of_generated(pool, term->text, &title))
        return title;

    bool is_tidied = library != NO_LIBRARY && (library != KOKKOS || !is_users(term));
    title.operation = is_tidied && (place || !carries || library == PYTORCH)
                          ? operation_in(pool, telling_name(term))
                          : telling_name(term);
    title.type = main_type(pool, terms, 1, library);
    if (library == PYTORCH)
        refine_pytorch(pool, terms, place, &title);
    else if (library == CUTLASS)
        refine_cutlass(pool, terms, &title);
    else if (library == KOKKOS)
        title_note(pool, &title, kokkos_pattern(terms));
    return title;
}

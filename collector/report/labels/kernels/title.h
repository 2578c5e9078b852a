/* What one kernel's name says, taken alone: "copy<float> (strided)". */
#ifndef REPORT_LABELS_KERNELS_TITLE_H
#define REPORT_LABELS_KERNELS_TITLE_H

#include "report/profile/profile.h"

struct kernel_title {
    const char *operation;
    const char *type;   /* or NULL */
    struct list notes;  /* of const char * */
    size_t added_notes; /* how many of the last notes are only there to tell it from others */
};

struct kernel_title kernel_title(struct pool *pool, const struct profile_kernel *kernel);

/* The struct term of the kernel's name, and then of its parameters. */
struct list kernel_terms(struct pool *pool, const struct profile_kernel *kernel);

/* Adds a note, unless it is NULL, empty or there already. */
void title_note(struct pool *pool, struct kernel_title *title, const char *note);

/*
 * The title with `suffix`, in KERNEL_LABEL_CHARACTERS. A long operation is cut first. Then notes
 * are left out: the added ones but the last, which tells it from the most alike, and then the
 * others.
 */
const char *title_text(struct pool *pool, const struct kernel_title *title, const char *suffix);

/* The rules for names that a generator made up: cuBLAS, cuDNN, NCCL, Inductor and XLA. */
bool title_of_generated(struct pool *pool, const char *identifier, struct kernel_title *title);

/* The rules for C++ names. There is at least one term. */
bool is_of_library(const struct list *terms);
struct kernel_title title_of_template(struct pool *pool, const struct list *terms);

/* `place` is that of the term that gave the operation. */
void refine_pytorch(struct pool *pool, const struct list *terms, size_t place,
                    struct kernel_title *title);

#endif

/* What kernels are called: a short label that says the operation, and that no other kernel has. */
#ifndef REPORT_LABELS_KERNELS_KERNELS_H
#define REPORT_LABELS_KERNELS_KERNELS_H

#include "report/profile/profile.h"

enum { KERNEL_LABEL_CHARACTERS = 48 };

/*
 * Sets both labels in each struct profile_kernel of the list. The labels depend only on which names
 * there are. They are safe to show, as by display_safe.
 */
void label_kernels(struct pool *pool, const struct list *kernels);

/*
 * Demangles what is still mangled, if `may_allocate`, and labels the kernels wherever the profile
 * names them.
 */
void name_kernels(struct profile *profile, bool may_allocate);

#endif

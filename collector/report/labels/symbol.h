/* Shortens demangled C++ names, keeping what tells one kernel from another for as long as it can.
 */
#ifndef REPORT_LABELS_SYMBOL_H
#define REPORT_LABELS_SYMBOL_H

#include "base/list.h"
#include "base/text.h"

/* `name` without its return type and parameters. Anything else comes back as it is. */
const char *symbol_bare(struct pool *pool, const char *name);

/* Drops, until the name fits: return type and parameters, namespaces, inner template arguments. */
const char *symbol_cut(struct pool *pool, const char *name, size_t columns);

/* As symbol_cut, and keeps the template argument that tells it from the names shown beside it. */
const char *symbol_cut_among(struct pool *pool, const char *name, size_t columns,
                             const struct list *peers);
void symbol_peers_add(struct pool *pool, struct list *peers, const char *name);

#endif

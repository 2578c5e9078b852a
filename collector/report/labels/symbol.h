/* Shortens demangled C++ names, dropping last what tells one kernel from another. */
#ifndef REPORT_LABELS_SYMBOL_H
#define REPORT_LABELS_SYMBOL_H

#include "base/list.h"
#include "base/text.h"

/* `name` without its return type and parameters. Anything else comes back as it is. */
const char *symbol_bare(struct pool *pool, const char *name);

/* Its parameters with their parentheses, or "". */
const char *symbol_parameters(const char *name);

/* `name` without any namespace. */
const char *symbol_unscoped(struct pool *pool, const char *name);

/* Drops, until the name fits: return type and parameters, namespaces, inner template arguments. */
const char *symbol_cut(struct pool *pool, const char *name, size_t columns);

/*
 * As symbol_cut, but keeps the template argument that distinguishes `name` from its peers: the
 * names shown beside it, as collected by symbol_peers_add.
 */
const char *symbol_cut_among(struct pool *pool, const char *name, size_t columns,
                             const struct list *peers);
void symbol_peers_add(struct pool *pool, struct list *peers, const char *name);

#endif

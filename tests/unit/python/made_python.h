/* An interpreter's objects, put together by a test in the layout of 3.12. */
#ifndef TESTS_UNIT_PYTHON_MADE_PYTHON_H
#define TESTS_UNIT_PYTHON_MADE_PYTHON_H

#include "base/python/view.h"

extern const struct python_layout made_layout;

/* A view that reads in place, or one that peeks. */
struct python_view made_view(const struct python_layout *layout, bool peeks);

/* All objects lie in one block, which this gives. Unreadable pages are on both sides of it. */
char *made_heap(size_t *used_bytes);
void made_heap_clear(void);

uint64_t made_text(const uint32_t *points, size_t count);

/* A thread in these files, outermost first, up to a NULL. The first is at line 1, and so on. */
struct python_state made_thread(const char *const *files);

#endif

/* Works out an interpreter's layout, from what it says of itself wherever that is possible. */
#ifndef BASE_PYTHON_LAYOUT_H
#define BASE_PYTHON_LAYOUT_H

#include "record/python.h"

/* What an interpreter exports. None of it needs the interpreter to be running. */
struct python_exports {
    uint32_t version; /* as PY_VERSION_HEX */
    const void *code_type;
    const void *text_type;
    const void *bytes_type;
    const void *runtime; /* _PyRuntime */
};

/* False for any interpreter but a release of CPython 3.9 to 3.14 whose types look as expected. */
bool python_layout_find(const struct python_exports *exports, struct python_layout *layout);

#endif

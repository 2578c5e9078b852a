/* Parts of a path. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

/* What follows the last slash. A path that ends in a slash, or is NULL, is returned as it is. */
const char *path_base_name(const char *path);

#endif

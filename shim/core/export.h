/* Marks the functions that the library exports: its hooks and its API. All else is hidden. */
#ifndef SHIM_CORE_EXPORT_H
#define SHIM_CORE_EXPORT_H

#define SHIM_EXPORT __attribute__((visibility("default")))

#endif

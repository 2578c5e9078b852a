/* Changes to an executable graph, in which every other node is a child graph of 4 kernels. */
#pragma once

#include <stddef.h>

/* A process has one graph, of the size that is asked for first. */
void prepare_graph(size_t node_count);

/* A step gives one node the other of two kernels, or of two children. */
void update_kernels(size_t count, size_t node_count);
void update_children(size_t count, size_t node_count);

/* Judges a test's own tensors, by the counters of the pytest plugin. */
#ifndef COMMAND_GATE_BASELINE_COUNTS_TENSORS_H
#define COMMAND_GATE_BASELINE_COUNTS_TENSORS_H

#include "command/gate/baseline/counts/suite.h"

#define TENSOR_PEAK_COUNTER "torch_tensor_peak_bytes"

/* Whether any test used the allocator differently, and so left its cache in another state. */
bool tensors_changed(const struct suite *suite);

/*
 * Sets aside the tensor peaks that only other tests' tensors raised. Returns whether it may have
 * replaced one by the part that is surely the test's own.
 */
bool tensors_align(const struct suite *suite);

#endif

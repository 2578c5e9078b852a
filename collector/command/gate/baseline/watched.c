#include "command/gate/baseline/watched.h"

/* The pytest plugin's peaks are the only counters judged: for the others, more may be better. */
#define TENSOR_PEAK "counters.torch_tensor_peak_bytes"

static const struct watched of_job[] = {
    {"launches", ROLE_COUNT},
    {"captured_launches", ROLE_COUNT},
    {"replayed_launches", ROLE_COUNT},
    {"graph_launches", ROLE_COUNT},
    {"syncs", ROLE_COUNT},
    {"implicit_syncs", ROLE_COUNT},
    {"copies", ROLE_COUNT},
    {"copy_bytes", ROLE_COUNT},
    {"pageable_copies", ROLE_COUNT},
    {"copies.h2d.count", ROLE_COUNT},
    {"copies.h2d.bytes", ROLE_COUNT},
    {"copies.d2h.count", ROLE_COUNT},
    {"copies.d2h.bytes", ROLE_COUNT},
    {"copies.d2d.count", ROLE_COUNT},
    {"copies.d2d.bytes", ROLE_COUNT},
    {"copies.h2h.count", ROLE_COUNT},
    {"copies.h2h.bytes", ROLE_COUNT},
    {"copies.peer.count", ROLE_COUNT},
    {"copies.peer.bytes", ROLE_COUNT},
    {"memsets", ROLE_COUNT},
    {"memsets.bytes", ROLE_COUNT},
    {"allocs", ROLE_COUNT},
    {"alloc_bytes", ROLE_COUNT},
    {"peak_bytes", ROLE_COUNT},
    {"live_bytes", ROLE_COUNT},
    {"pinned.allocs", ROLE_COUNT},
    {"pinned.alloc_bytes", ROLE_COUNT},
    {"pinned.peak_bytes", ROLE_COUNT},
    {"pinned.live_bytes", ROLE_COUNT},
    {"upkeep.loads.count", ROLE_COUNT},
    {"ledger_wr.count", ROLE_COUNT},
    {TENSOR_PEAK, ROLE_COUNT},

    {"device", ROLE_DEVICE},
    {"wall", ROLE_WALL},
    {"window.open", ROLE_WINDOW},
    {"activity.idle", ROLE_IDLE},
    {"launch", ROLE_HOST},
    {"copies.h2d.host.total", ROLE_HOST},
    {"copies.d2h.host.total", ROLE_HOST},
    {"upkeep.allocs.total", ROLE_HOST},
    {"upkeep.loads.total", ROLE_HOST},

    {"frees", ROLE_SHOWN},
    {"errors", ROLE_SHOWN},
    {"syncs.host.total", ROLE_SHOWN},
    {"syncs.spins.total", ROLE_SHOWN},
    {"max_rss_bytes", ROLE_SHOWN},
    {"ops", ROLE_SHOWN},
    {"lock_acq.count", ROLE_SHOWN},
    {"lock_acq.total", ROLE_SHOWN},
    {"ledger_rd.count", ROLE_SHOWN},
    {"ledger_rd.total", ROLE_SHOWN},
    {"vram_qry.count", ROLE_SHOWN},
    {"vram_qry.total", ROLE_SHOWN},
    {"ledger_wr.total", ROLE_SHOWN},
    {"wait_poll.count", ROLE_SHOWN},
    {"wait_poll.total", ROLE_SHOWN},

    {"device_error", ROLE_AID},
    {"activity.busy", ROLE_AID},
    {"activity.error", ROLE_AID},
    {0},
};

static const struct watched of_kernel[] = {
    {"launches", ROLE_COUNT},
    {"replayed_launches", ROLE_COUNT},
    {"device.total", ROLE_DEVICE},
    {"device.error", ROLE_AID},
    {"device.covered_launches", ROLE_AID},
    {"host.total", ROLE_SHOWN},
    {0},
};

static const struct watched of_graph[] = {
    {"launches", ROLE_SHOWN},
    {"instantiations", ROLE_COUNT},
    {"device.total", ROLE_DEVICE},
    {"device.error", ROLE_AID},
    {"device.covered_launches", ROLE_AID},
    {0},
};

static const struct watched of_region[] = {
    {"launches", ROLE_COUNT},
    {"graph_launches", ROLE_COUNT},
    {"replayed_launches", ROLE_COUNT},
    {"syncs", ROLE_COUNT},
    {"implicit_syncs", ROLE_COUNT},
    {"copies", ROLE_COUNT},
    {"copy_bytes", ROLE_COUNT},
    {"pageable_copies", ROLE_COUNT},
    {"allocs", ROLE_COUNT},
    {"alloc_bytes", ROLE_COUNT},
    {"peak_bytes", ROLE_COUNT},
    {"host_peak_bytes", ROLE_COUNT},
    {"stack_peak_bytes", ROLE_COUNT},
    {TENSOR_PEAK, ROLE_COUNT},
    {"counters.torch_tensor_rise_bytes", ROLE_COUNT},
    {"total", ROLE_HOST},
    {"calls", ROLE_SHOWN},
    {0},
};

/* The one value of a counter has no name of its own. */
static const struct watched of_counter[] = {{"", ROLE_SHOWN}, {0}};

const struct scope_spec scope_specs[SCOPE_COUNT] = {
    [SCOPE_JOB] = {"job", &run_shape, of_job},
    [SCOPE_KERNEL] = {"kernel", &kernel_shape, of_kernel},
    [SCOPE_GRAPH] = {"graph", &graph_shape, of_graph},
    [SCOPE_REGION] = {"region", &region_shape, of_region},
    [SCOPE_COUNTER] = {"counter", &counter_shape, of_counter},
};

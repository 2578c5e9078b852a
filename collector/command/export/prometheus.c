/* A profile's metrics. Those of a record folder come from its tally instead: command/metrics. */
#include "command/export/formats.h"
#include "command/metrics/saved.h"

void prometheus_write(struct text *out, const struct profile *profile,
                      const struct text_style *style)
{
    (void)style;
    saved_write(out, profile);
}

/* Follows the children that keep a GPU lock after its taker has let go: see record/keepers.h. */
#ifndef COMMAND_LIVE_KEEPERS_H
#define COMMAND_LIVE_KEEPERS_H

#include "command/live/live_record.h"

/*
 * Notes in the taker's record who has each such lock now, or that nobody has. That gives the end
 * of a keeper that is killed or not profiled. Returns whether any is still kept.
 */
bool keepers_watch(const struct live_record *taker);

#endif

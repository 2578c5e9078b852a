/* Times the ends of holds that no hook sees, such as those that children keep (record/keepers.h).
 */
#ifndef COMMAND_LIVE_KEEPERS_H
#define COMMAND_LIVE_KEEPERS_H

#include "command/live/live_record.h"

/*
 * Notes in the taker's record who has each such lock now, or that nobody has. That gives the end
 * of a keeper that is killed or not profiled. Returns whether any is still kept.
 */
bool keepers_watch(const struct live_record *taker);

/* Once, when the taker has gone. If it was killed, it could not look for keepers itself. */
void keepers_find_heirs(const struct live_record *taker);

/* Notes whether the process still has each lock that it thinks it has: see struct record_hold. */
void keepers_check_holds(const struct live_record *taker);

#endif

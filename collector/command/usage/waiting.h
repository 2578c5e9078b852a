/* Turns the joint profile's waits into pieces, of the waiter's account and of the holder's. */
#ifndef COMMAND_USAGE_WAITING_H
#define COMMAND_USAGE_WAITING_H

#include "command/usage/party.h"

/* Adds to each waiter's record, and settles it as far as it rests on records that have ended. */
void waiting_add(struct usage_gathering *gathering, const struct profile *joint);

#endif

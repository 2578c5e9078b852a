/* Cuts a rule's line into its parts. Brackets and double quotes keep a part whole. */
#ifndef COMMAND_GATE_RULES_WORDS_H
#define COMMAND_GATE_RULES_WORDS_H

#include <stdbool.h>

/* These two work in place. */
char *rule_trimmed(char *text);
char *rule_unquoted(char *text);

/* Whether `at` starts with `words`, in any letter case, and a blank or the end follows. */
bool rule_starts_with(const char *at, const char *words);

/* The first place outside brackets and double quotes that `accepts`, or NULL. */
char *rule_find(const char *text, bool (*accepts)(const char *at));

#endif

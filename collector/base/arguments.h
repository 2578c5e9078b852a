/* What an argument of a command looks like, judged by its text alone. */
#ifndef BASE_ARGUMENTS_H
#define BASE_ARGUMENTS_H

#include <stdbool.h>
#include <stddef.h>

/* Such as 8, -1, 3e-4 or 0,1,2, with too few digits for a key or an account's number. */
bool argument_is_number(const char *text);

/* Such as nproc-per-node, HF_HOME, model.lr or useCudaGraph, and unlike random characters. */
bool argument_is_name(const char *text, size_t length);

/* Such as api-keys, HF_TOKEN or dbPassword, but not tokenizer or max-tokens. */
bool argument_names_secret(const char *text, size_t length);

/* Whether a flag of this name takes no value, as no-auth or password-stdin. */
bool argument_names_switch(const char *text, size_t length);

/* Any short word in lower case, or with `is_any_word` false only a well-known verb. */
bool argument_is_subcommand(const char *text, bool is_any_word);

/* Whether this could be a program's name or path, or a title such as VLLM::EngineCore. */
bool argument_is_program(const char *text, size_t length);

/* Whether an interpreter would take this for a script's path. */
bool argument_is_script(const char *text);

/* `name` has no folder: python3.12, sh. */
bool program_is_interpreter(const char *name);

/* Its arguments end in the command that it runs: timeout, nice. */
bool program_is_wrapper(const char *name);

/* A wrapper's number, duration or list of CPUs: 60, 1.5h, 0-3. */
bool argument_is_quantity(const char *text);

#endif

#include "base/secrets.h"

#include <string.h>

#include "base/arguments.h"
#include "base/path.h"

/* -rf, -np and -j16 are flags. More after one dash may be a letter with its value: -pSECRET. */
enum { SHORT_FLAG_MAX_BYTES = 4 };

/* What the next operand may be, besides a value. */
enum expecting {
    EXPECT_PROGRAM,
    EXPECT_LOCK_FILE, /* of flock(1), whose program follows */
    EXPECT_WRAPPED,   /* the program after the options of a wrapper, such as `timeout 60` */
    EXPECT_SCRIPT,
    EXPECT_MODULE,
    EXPECT_SUBCOMMAND,
    EXPECT_VERB, /* a subcommand, if it is a well-known one */
    EXPECT_VALUE,
};

enum secrecy {
    SECRECY_NONE,
    SECRECY_VALUES, /* all is secret up to the next flag */
    SECRECY_NEXT,   /* the same, but the next argument is secret even if it looks like a flag */
};

struct scan {
    struct path_probe *probe;
    enum expecting expecting;
    enum secrecy secrecy;
    char *out;
    size_t length;
    size_t size;
};

static void put_bytes(struct scan *scan, const char *text, size_t length)
{
    for (size_t i = 0; i < length && scan->length < scan->size; i++)
        scan->out[scan->length++] = text[i];
}

static void put(struct scan *scan, const char *text)
{
    put_bytes(scan, text, strlen(text));
}

static bool exists(const struct scan *scan, const char *path)
{
    return scan->probe && !strstr(path, "://") && path_probe_finds(scan->probe, path);
}

static bool is_harmless(const struct scan *scan, const char *value)
{
    return !*value || argument_is_number(value) || exists(scan, value);
}

/* What is masked may itself name what follows, as in `config set db.password 1234`. */
static void mask(struct scan *scan, const char *argument)
{
    put(scan, SECRET_MASK);
    scan->expecting = EXPECT_VALUE;
    size_t length = strlen(argument);
    if (argument_is_name(argument, length) && argument_names_secret(argument, length))
        scan->secrecy = SECRECY_VALUES;
}

static void keep_program(struct scan *scan, const char *program)
{
    const char *name = path_base_name(program);
    /* A word after train.py is more often a value than one after git is. */
    bool is_script_file = argument_is_script(name);
    put(scan, program);
    if (program_is_interpreter(name))
        scan->expecting = EXPECT_SCRIPT;
    else if (strcmp(name, "flock") == 0)
        scan->expecting = EXPECT_LOCK_FILE;
    else if (program_is_wrapper(name))
        scan->expecting = EXPECT_WRAPPED;
    else if (argument_names_secret(name, strlen(name)))
        scan->expecting = EXPECT_VALUE;
    else
        scan->expecting = is_script_file ? EXPECT_VERB : EXPECT_SUBCOMMAND;
    /* As in `echo 1234 | login`. */
    if (strcmp(name, "echo") == 0 || strcmp(name, "printf") == 0)
        scan->secrecy = SECRECY_NEXT;
}

/* The length of "--name", or 0. */
static size_t long_flag_length(const char *argument)
{
    size_t length = strcspn(argument, "=");
    return strncmp(argument, "--", 2) == 0 && argument_is_name(argument + 2, length - 2) ? length
                                                                                         : 0;
}

/* The length of "NAME" or Hydra's "+a.b" before an equals sign, or 0. Base64 ends in such signs. */
static size_t setting_length(const char *argument)
{
    size_t prefix = strspn(argument, "+~"), length = strcspn(argument, "=");
    bool has_value = argument[length] && argument[length + 1] && argument[length + 1] != '=';
    return has_value && argument_is_name(argument + prefix, length - prefix) ? length : 0;
}

static bool is_short_flag(const char *argument)
{
    return argument[0] == '-' && argument_is_name(argument + 1, 1);
}

/* `length` is that of the name, which may be followed by "=value". */
static void scan_named(struct scan *scan, const char *argument, size_t length)
{
    bool is_secret = argument_names_secret(argument, length);
    put_bytes(scan, argument, length);
    scan->secrecy = SECRECY_NONE;
    if (!argument[length]) {
        if (is_secret)
            scan->secrecy = argument_names_switch(argument, length) ? SECRECY_VALUES : SECRECY_NEXT;
        return;
    }
    const char *value = argument + length + 1;
    put(scan, "=");
    put(scan, !is_secret && is_harmless(scan, value) ? value : SECRET_MASK);
    /* As in `--api-keys=A B`. */
    if (is_secret && *argument == '-' && argument[length - 1] == 's')
        scan->secrecy = SECRECY_VALUES;
}

static void scan_short_flag(struct scan *scan, const char *argument)
{
    size_t length = strlen(argument);
    bool is_password = (argument[1] | 0x20) == 'p';
    bool is_whole = length == 2 || (length <= SHORT_FLAG_MAX_BYTES && !is_password &&
                                    argument_is_name(argument + 1, length - 1));
    put_bytes(scan, argument, is_whole ? length : 2);
    put(scan, is_whole ? "" : SECRET_MASK);
    bool is_secret = length == 2 ? is_password
                                 : argument_is_name(argument + 1, length - 1) &&
                                       argument_names_secret(argument, length);
    scan->secrecy = is_secret ? SECRECY_NEXT : SECRECY_NONE;
}

/* An interpreter's own flags come before its script, unless one of them brings the code. */
static enum expecting after_flag(enum expecting expecting, const char *flag)
{
    char last = flag[strlen(flag) - 1];
    if (expecting == EXPECT_WRAPPED)
        return EXPECT_WRAPPED;
    if (expecting == EXPECT_LOCK_FILE)
        return last == 'c' ? EXPECT_VALUE : EXPECT_LOCK_FILE;
    if (expecting != EXPECT_SCRIPT || flag[1 + strspn(flag + 1, "BEIOSbelmqsux")])
        return EXPECT_VALUE;
    return last == 'm' ? EXPECT_MODULE : EXPECT_SCRIPT;
}

static bool is_what_runs(const struct scan *scan, const char *operand)
{
    /* These words are no secret anywhere: `srun --gpus 1 python`, `uv run python`. */
    if (strcmp(operand, "python") == 0 || strcmp(operand, "python3") == 0)
        return true;
    if (scan->expecting == EXPECT_PROGRAM || scan->expecting == EXPECT_WRAPPED)
        return argument_is_program(operand, strlen(operand)) || exists(scan, operand);
    if (scan->expecting == EXPECT_SCRIPT)
        return argument_is_script(operand) || exists(scan, operand);
    return scan->expecting == EXPECT_MODULE && argument_is_name(operand, strlen(operand));
}

static void scan_operand(struct scan *scan, const char *operand)
{
    enum expecting expecting = scan->expecting;
    if (expecting == EXPECT_WRAPPED && argument_is_quantity(operand)) {
        put(scan, operand);
    } else if (*operand && is_what_runs(scan, operand)) {
        keep_program(scan, operand);
    } else if ((expecting == EXPECT_SUBCOMMAND || expecting == EXPECT_VERB) &&
               argument_is_subcommand(operand, expecting == EXPECT_SUBCOMMAND)) {
        put(scan, operand);
        scan->expecting = EXPECT_VERB;
        if (argument_names_secret(operand, strlen(operand)))
            scan->secrecy = SECRECY_VALUES;
    } else if (is_harmless(scan, operand) || strcmp(operand, "-") == 0) {
        put(scan, operand);
        if (expecting != EXPECT_LOCK_FILE)
            scan->expecting = EXPECT_VALUE;
        else if (!argument_is_number(operand))
            scan->expecting = EXPECT_PROGRAM;
    } else {
        mask(scan, operand);
    }
}

static void scan_argument(struct scan *scan, const char *argument)
{
    size_t flag_length = long_flag_length(argument), name_length = setting_length(argument);
    bool is_plainly_flag = flag_length > 0 || (is_short_flag(argument) && !argument[2]);
    if (scan->secrecy == SECRECY_NEXT || (scan->secrecy == SECRECY_VALUES && !is_plainly_flag)) {
        /* A secret's flag may have taken no value, and this may be another such flag. */
        bool is_flag = *argument == '-' && argument_names_secret(argument, strlen(argument));
        put(scan, SECRET_MASK);
        scan->expecting = EXPECT_VALUE;
        scan->secrecy = is_flag ? SECRECY_NEXT : SECRECY_VALUES;
    } else if (flag_length > 0) {
        scan_named(scan, argument, flag_length);
        if (scan->expecting != EXPECT_LOCK_FILE && scan->expecting != EXPECT_WRAPPED)
            scan->expecting = EXPECT_VALUE;
    } else if (is_short_flag(argument)) {
        scan_short_flag(scan, argument);
        scan->expecting = after_flag(scan->expecting, argument);
    } else if (strcmp(argument, "--") == 0) {
        put(scan, argument);
        scan->expecting = scan->expecting == EXPECT_WRAPPED ? EXPECT_WRAPPED : EXPECT_VALUE;
    } else if (name_length > 0) {
        scan_named(scan, argument, name_length);
        if (scan->expecting != EXPECT_PROGRAM && scan->expecting != EXPECT_WRAPPED)
            scan->expecting = EXPECT_VALUE;
    } else {
        scan_operand(scan, argument);
        /* As in `--pass@word 1234`, which is no flag that we know. */
        if (*argument == '-' && argument_names_secret(argument, strlen(argument)))
            scan->secrecy = SECRECY_NEXT;
    }
}

/*
 * A program may write a title over its arguments, and nothing then shows where each one began.
 * Only the title's first word stays.
 */
static void scan_title(struct scan *scan, const char *title)
{
    size_t length = strcspn(title, " ");
    if (title[length] && argument_is_program(title, length)) {
        put_bytes(scan, title, length);
        put_bytes(scan, "", 1);
    }
    put(scan, SECRET_MASK);
    put_bytes(scan, "", 1);
}

size_t secrets_room(size_t length)
{
    return 4 * length + 2 * sizeof SECRET_MASK;
}

size_t secrets_hide(const char *arguments, size_t length, struct path_probe *probe, char *out,
                    size_t size)
{
    struct scan scan = {.probe = probe, .out = out, .size = size};
    if (length == 0)
        return 0;
    if (!is_what_runs(&scan, arguments)) {
        scan_title(&scan, arguments);
        return scan.length;
    }
    keep_program(&scan, arguments);
    put_bytes(&scan, "", 1);
    for (size_t at = strlen(arguments) + 1; at < length; at += strlen(arguments + at) + 1) {
        if (at + strlen(arguments + at) < length)
            scan_argument(&scan, arguments + at);
        else
            put(&scan, SECRET_MASK);
        put_bytes(&scan, "", 1);
    }
    return scan.length;
}

const char *secrets_hide_in_script(struct pool *pool, const char *script, struct path_probe *probe)
{
    static const char between_words[] = " \t\n;&|";
    size_t size = secrets_room(strlen(script));
    struct scan scan = {.probe = probe, .out = pool_alloc(pool, size + 1), .size = size};
    while (*script) {
        size_t gap = strspn(script, between_words);
        put_bytes(&scan, script, gap);
        if (strspn(script, " \t") < gap) {
            /* `PASSWORD=ab&cd` is two commands to the shell, but may not be meant so. */
            bool is_spaced = script[gap - 1] == ' ' || script[gap - 1] == '\n';
            scan.expecting = is_spaced ? EXPECT_PROGRAM : EXPECT_VALUE;
            scan.secrecy = is_spaced ? SECRECY_NONE : SECRECY_NEXT;
        }
        script += gap;
        char *word = pool_text_bytes(pool, script, strcspn(script, between_words));
        if (strpbrk(word, "'\"\\`$(){}<>#")) {
            put(&scan, SECRET_MASK);
            break;
        }
        if (*word)
            scan_argument(&scan, word);
        script += strlen(word);
    }
    return scan.out;
}

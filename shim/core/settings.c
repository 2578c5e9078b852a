#include "core/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/line.h"
#include "core/private.h"
#include "core/procfs.h"
#include "core/sys.h"
#include "core/warn.h"

enum { SHOWN_MAX_BYTES = 80 };

struct settings {
    struct option_value values[OPTION_COUNT];
};

int settings_state;

/* What each `fallback` parses to, so that a process with no variable set has nothing to parse. */
static struct settings defaults = {{
    [OPTION_ENABLE] = {.number = 1},
    [OPTION_OUTPUT] = {.number = OUTPUT_STDERR},
    [OPTION_DEVICE_TIME] = {.number = DEVICE_TIME_SAMPLE},
    [OPTION_PYTHON] = {.number = 1},
}};

static const struct settings *settings;

static bool is_path(enum option_id id)
{
    return id == OPTION_OUTPUT || id == OPTION_DIR || id == OPTION_SPOOL;
}

static void add_working_folder(struct line *line, enum option_id id)
{
    char *folder = private_map(PATH_MAX);
    if (!folder)
        return;
    if (sys_call(SYS_getcwd, (long)folder, PATH_MAX, 0, 0) > 0 && folder[0] == '/') {
        for (const char *c = folder; *c; c++)
            line_add_bytes(line, *c == '%' && id == OPTION_OUTPUT ? "%%" : c,
                           *c == '%' && id == OPTION_OUTPUT ? 2 : 1);
        if (folder[1])
            line_add(line, "/");
    }
    private_unmap(folder, PATH_MAX);
}

/* A copy, since programs overwrite their environment, and absolute, since they change folder. */
static const char *keep_text(enum option_id id, const char *text)
{
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == '\r' || text[length - 1] == '\n'))
        length--;
    bool is_relative = is_path(id) && text[0] != '/';
    size_t size = length + 1 + (is_relative ? 2 * PATH_MAX : 0);
    char *copy = private_alloc(size);
    if (!copy)
        return text;
    struct line line = line_start(copy, size);
    if (is_relative)
        add_working_folder(&line, id);
    line_add_bytes(&line, text, length);
    return copy;
}

/* NULL if the variable is unset or blank. */
static const char *given_text(enum option_id id)
{
    const char *text = secure_getenv(option_specs[id].variable);
    return text && !option_is_word(text, "") ? text : NULL;
}

static const struct settings *parse_settings(void)
{
    struct settings *read = private_alloc(sizeof *read);
    for (enum option_id id = 0; read && id < OPTION_COUNT; id++) {
        struct option_value *value = &read->values[id];
        const char *text = given_text(id);
        if (text && option_parse(&option_specs[id], text, value)) {
            value->given = true;
            value->text = value->text ? keep_text(id, value->text) : NULL;
        } else {
            *value = defaults.values[id];
        }
    }
    return read;
}

static bool is_ours(const char *assignment)
{
    return assignment[0] == OPTION_PREFIX[0] &&
           strncmp(assignment, OPTION_PREFIX, strlen(OPTION_PREFIX)) == 0;
}

/* A warning from every child would flood a script's stderr, and end up in what it captures. */
static bool parent_has_warned(const char *assignment)
{
    static const char library[] = "/libgpuprof";
    pid_t parent = (pid_t)sys_call(SYS_getppid, 0, 0, 0, 0);
    return parent > 0 &&
           proc_file_contains(parent, "environ", assignment, strlen(assignment) + 1) &&
           proc_file_contains(parent, "maps", library, strlen(library));
}

static void check_assignment(const struct settings *read, const char *assignment)
{
    char shown[SHOWN_MAX_BYTES];
    struct line line = line_start(shown, sizeof shown);
    size_t length = strcspn(assignment, "=");
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_specs[id];
        if (strlen(spec->variable) != length || memcmp(spec->variable, assignment, length) != 0)
            continue;
        const char *text = read->values[id].given ? NULL : given_text(id);
        if (!text || parent_has_warned(assignment))
            return;
        line_add(&line, assignment);
        bool too_long = strlen(text) >= OPTION_MAX_BYTES;
        shim_warn(shown, line.cut ? "..." : "",
                  " is ignored: ", too_long ? "it is too long" : "it should be ",
                  too_long ? "" : spec->accepts, NULL);
        return;
    }
    line_add_bytes(&line, assignment, length);
    if (!parent_has_warned(assignment))
        shim_warn(shown, " is ignored: there is no such variable (see man gpuprof)", NULL);
}

static void publish(const struct settings *read)
{
    const struct settings *none = NULL;
    /* Release, here and below: the values are in place before others find them. */
    if (!__atomic_compare_exchange_n(&settings, &none, read, false, __ATOMIC_RELEASE,
                                     __ATOMIC_RELAXED))
        return;
    bool enabled = read->values[OPTION_ENABLE].number;
    if (enabled)
        stderr_remember();
    __atomic_store_n(&settings_state, enabled ? SETTINGS_ENABLED : SETTINGS_DISABLED,
                     __ATOMIC_RELEASE);
    for (char **entry = environ; enabled && read != &defaults && *entry; entry++)
        if (is_ours(*entry))
            check_assignment(read, *entry);
}

/* NULL if they cannot be read yet: a hook may run before libc has set the environment up. */
static const struct settings *read_settings(void)
{
    const struct settings *known = __atomic_load_n(&settings, __ATOMIC_ACQUIRE);
    if (known || !environ)
        return known;
    char **entry = environ;
    while (*entry && !is_ours(*entry))
        entry++;
    const struct settings *read = *entry ? parse_settings() : &defaults;
    if (read)
        publish(read);
    return __atomic_load_n(&settings, __ATOMIC_ACQUIRE);
}

const struct option_value *setting(enum option_id id)
{
    static const struct option_value unread;
    const struct settings *read = read_settings();
    return read ? &read->values[id] : &unread;
}

bool settings_read_enabled(void)
{
    return setting(OPTION_ENABLE)->number;
}

#include "query.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "nvml/gpus.h"

enum value {
    INDEX,
    COUNT,
    NAME,
    UUID,
    BUS_ID,
    DRIVER,
    TOTAL,
    RESERVED,
    USED,
    FREE,
    BUSY,
    CELSIUS,
    CAPABILITY,
    ABSENT,
    PID,
    PROGRAM,
    BYTES
};

struct field {
    const char *name, *alias;
    enum value value;
    const char *unit;
};

static const struct field gpu_fields[] = {
    {"index", "", INDEX, NULL},
    {"count", "", COUNT, NULL},
    {"name", "gpu_name", NAME, NULL},
    {"uuid", "gpu_uuid", UUID, NULL},
    {"pci.bus_id", "gpu_bus_id", BUS_ID, NULL},
    {"driver_version", "", DRIVER, NULL},
    {"memory.total", "", TOTAL, "MiB"},
    {"memory.reserved", "", RESERVED, "MiB"},
    {"memory.used", "", USED, "MiB"},
    {"memory.free", "", FREE, "MiB"},
    {"utilization.gpu", "", BUSY, "%"},
    {"utilization.memory", "", ABSENT, "%"},
    {"temperature.gpu", "", CELSIUS, NULL},
    {"compute_cap", "", CAPABILITY, NULL},
    {"fan.speed", "", ABSENT, "%"},
    {"power.draw", "", ABSENT, "W"},
    {"power.limit", "", ABSENT, "W"},
    {"serial", "gpu_serial", ABSENT, NULL},
    {"timestamp", "", ABSENT, NULL},
    {"display_active", "", ABSENT, NULL},
    {"display_mode", "", ABSENT, NULL},
    {0},
};

static const struct field process_fields[] = {
    {"gpu_name", "", NAME, NULL},
    {"gpu_uuid", "", UUID, NULL},
    {"gpu_bus_id", "", BUS_ID, NULL},
    {"pid", "", PID, NULL},
    {"process_name", "name", PROGRAM, NULL},
    {"used_gpu_memory", "used_memory", BYTES, "MiB"},
    {0},
};

static bool is(const char *word, size_t length, const char *name)
{
    return length && strlen(name) == length && !strncmp(word, name, length);
}

/* Takes the first field off the list. NULL if it is unknown. */
static const struct field *next_field(const struct query *query, const char **list)
{
    const char *word = *list + strspn(*list, " ");
    size_t length = strcspn(word, ",");
    *list = word + length + (word[length] == ',');
    for (const struct field *field = query->is_of_processes ? process_fields : gpu_fields;
         field->name; field++)
        if (is(word, length, field->name) || is(word, length, field->alias))
            return field;
    return NULL;
}

bool query_is_valid(const struct query *query)
{
    const char *list = query->fields;
    do {
        const char *word = list;
        if (!next_field(query, &list)) {
            printf("Field \"%.*s\" is not a valid field to query.\n\n", (int)strcspn(word, ","),
                   word);
            return false;
        }
    } while (*list);
    return true;
}

void query_print_header(const struct query *query)
{
    for (const char *list = query->fields; *list;) {
        const struct field *field = next_field(query, &list);
        printf("%s", field->name);
        if (field->unit)
            printf(" [%s]", field->unit);
        printf("%s", *list ? ", " : "\n");
    }
}

/* False if the value is not available. */
static bool print_value(enum value value, int gpu, const struct gpu_process *process)
{
    char text[PATH_MAX];
    switch (value) {
    case INDEX:
        return printf("%u", unit_index(gpu));
    case COUNT:
        return printf("%u", gpu_count());
    case NAME:
        return printf("%s", machine()->device_name);
    case UUID:
        return printf("%s", machine_uuid_text(gpu, text));
    case BUS_ID:
        return printf("%s", unit_bus_id(gpu, text));
    case DRIVER:
        return printf(GPU_DRIVER_VERSION);
    case TOTAL:
        return printf("%llu", unit_memory(gpu).total >> 20);
    case RESERVED:
        return printf("0");
    case USED:
        return printf("%llu", unit_memory(gpu).used >> 20);
    case FREE:
        return printf("%llu", unit_memory(gpu).free >> 20);
    case BUSY:
        return !unit_is_sliced(gpu) && printf("%u", unit_utilization(gpu));
    case CELSIUS:
        return printf("%d", GPU_CELSIUS);
    case CAPABILITY:
        return printf("%d.%d", COMPUTE_MAJOR, COMPUTE_MINOR);
    case PID:
        return printf("%u", process->pid);
    case PROGRAM:
        return printf("%s", process_name(process->pid, text, sizeof text) ? text : "[Not Found]");
    case BYTES:
        return process->bytes != GPU_BYTES_NOT_AVAILABLE && printf("%llu", process->bytes >> 20);
    default:
        return false;
    }
}

static void print_row(const struct query *query, int gpu, const struct gpu_process *process)
{
    for (const char *list = query->fields; *list;) {
        const struct field *field = next_field(query, &list);
        if (!print_value(field->value, gpu, process))
            printf("[N/A]");
        else if (field->unit && query->has_units)
            printf(" %s", field->unit);
        printf("%s", *list ? ", " : "\n");
    }
}

void query_print_rows(const struct query *query, int gpu)
{
    static struct gpu_process processes[GPU_MAX_PROCESSES];
    unsigned rows = query->is_of_processes ? unit_processes(gpu, false, processes) : 1;
    for (unsigned i = 0; i < rows; i++)
        print_row(query, gpu, &processes[i]);
}

/* A simulated nvidia-smi. Its summary and -q have only the lines that scripts pick memory from. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "nvml/gpus.h"
#include "query.h"

enum { EXIT_INVALID_ARGUMENT = 2, EXIT_NOT_FOUND = 6 };

struct request {
    void (*print)(int gpu); /* unless there is a query */
    struct query query;
    const char *format;
    char *ids;
    long loop_ms;
    int gpus[MAX_DEVICES];
    unsigned gpu_count;
};

static void print_listing(int gpu)
{
    char uuid[MACHINE_UUID_BYTES];
    printf("GPU %u: %s (UUID: %s)\n", unit_index(gpu), machine()->device_name,
           machine_uuid_text(gpu, uuid));
    for (int slice = 0; slice < machine()->slices; slice++)
        printf("  MIG 1g.%ugb     Device  %d: (UUID: %s)\n",
               (unsigned)(machine()->vram_bytes >> 30), slice,
               machine_uuid_text(unit_first_device(gpu) + slice, uuid));
}

static void print_summary(int gpu)
{
    struct gpu_memory memory = unit_memory(gpu);
    printf("| %3u  %-30s | %6lluMiB / %6lluMiB |\n", unit_index(gpu), machine()->device_name,
           memory.used >> 20, memory.total >> 20);
}

static void print_details(int gpu)
{
    char id[GPU_BUS_ID_BYTES];
    struct gpu_memory memory = unit_memory(gpu);
    printf("GPU %s\n    FB Memory Usage\n", unit_bus_id(gpu, id));
    printf("        %-34s: %llu MiB\n", "Total", memory.total >> 20);
    printf("        %-34s: 0 MiB\n", "Reserved");
    printf("        %-34s: %llu MiB\n", "Used", memory.used >> 20);
    printf("        %-34s: %llu MiB\n", "Free", memory.free >> 20);
}

/* -l may stand alone, for 5 s, or have its number in the next word. */
static long loop_seconds(char **argv)
{
    if (!optarg && argv[optind] && *argv[optind] != '-')
        optarg = argv[optind++];
    return optarg ? strtol(optarg, NULL, 10) : 5;
}

static bool read_arguments(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"query-gpu", required_argument, NULL, 'G'},
        {"query-compute-apps", required_argument, NULL, 'A'},
        {"format", required_argument, NULL, 'F'},
        {"id", required_argument, NULL, 'i'},
        {"list-gpus", no_argument, NULL, 'L'},
        {"query", no_argument, NULL, 'q'},
        {"display", required_argument, NULL, 'd'},
        {"loop", optional_argument, NULL, 'l'},
        {"loop-ms", required_argument, NULL, 'M'},
        {"lms", required_argument, NULL, 'M'},
        {0},
    };
    for (int option; (option = getopt_long_only(argc, argv, "+Li:qd:l::", options, NULL)) != -1;) {
        if (option == 'G' || option == 'A')
            request->query = (struct query){.fields = optarg, .is_of_processes = option == 'A'};
        else if (option == 'F')
            request->format = optarg;
        else if (option == 'i')
            request->ids = optarg;
        else if (option == 'L' || option == 'q')
            request->print = option == 'L' ? print_listing : print_details;
        else if (option == 'l' || option == 'M')
            request->loop_ms = option == 'l' ? 1000 * loop_seconds(argv) : strtol(optarg, NULL, 10);
        else if (option != 'd')
            return false;
    }
    request->query.has_units = !strstr(request->format, "nounits");
    return optind == argc && (!request->query.fields || query_is_valid(&request->query));
}

/* An index, a UUID or a PCI bus id. */
static int gpu_by_id(const char *id)
{
    char *end;
    unsigned long index = strtoul(id, &end, 10);
    int unit = !*end ? gpu_by_index(index) : strchr(id, ':') ? gpu_by_bus_id(id) : unit_by_uuid(id);
    return unit_is_slice(unit) ? -1 : unit;
}

static bool choose_gpus(struct request *request)
{
    for (unsigned index = 0; !request->ids && index < gpu_count(); index++)
        request->gpus[request->gpu_count++] = gpu_by_index(index);
    for (char *id; (id = strsep(&request->ids, ",")) && request->gpu_count < MAX_DEVICES;)
        if (!*id || (request->gpus[request->gpu_count++] = gpu_by_id(id)) < 0)
            return false;
    return request->gpu_count > 0;
}

static void print_all(const struct request *request)
{
    for (unsigned i = 0; i < request->gpu_count; i++) {
        if (request->query.fields)
            query_print_rows(&request->query, request->gpus[i]);
        else
            request->print(request->gpus[i]);
    }
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct request request = {.print = print_summary, .format = ""};
    if (!read_arguments(&request, argc, argv))
        return EXIT_INVALID_ARGUMENT;
    if (!choose_gpus(&request)) {
        puts("No devices were found");
        return EXIT_NOT_FOUND;
    }
    if (request.query.fields && !strstr(request.format, "noheader"))
        query_print_header(&request.query);
    print_all(&request);
    while (request.loop_ms > 0) {
        nanosleep(&(struct timespec){request.loop_ms / 1000, request.loop_ms % 1000 * 1000000},
                  NULL);
        print_all(&request);
    }
    return 0;
}

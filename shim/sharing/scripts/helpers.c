#include "sharing/scripts/helpers.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/path.h"
#include "core/sys.h"

#define QUERY_TOOL "nvidia-smi"
#define OUTPUT_FOR_PEOPLE UINT64_MAX

/* `words` has a space after each. */
static bool is_among(const char *name, const char *words)
{
    size_t length = strlen(name);
    for (; *words; words += strcspn(words, " ") + 1)
        if (strncmp(words, name, length) == 0 && words[length] == ' ')
            return true;
    return false;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *next_argument(const char *argument)
{
    return *argument ? argument + strlen(argument) + 1 : argument;
}

/* If nvidia-smi is a wrapper script, argv[0] names its interpreter; AT_EXECFN names the script. */
enum family_role helper_role(void)
{
    const char *file = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    const char *name = program_invocation_short_name;
    if (strcmp(name, QUERY_TOOL) == 0 || (file && strcmp(path_base_name(file), QUERY_TOOL) == 0))
        return ROLE_QUERY_TOOL;
    if (strcmp(name, "sleep") == 0)
        return ROLE_SLEEP;
    if (strcmp(name, "flock") == 0)
        return ROLE_FLOCK;
    return is_among(name, "sh bash dash ash zsh ksh timeout ") ? ROLE_SHELL : ROLE_PROGRAM;
}

const char *helper_arguments(struct actor *actor)
{
    long length = sys_read_file("/proc/self/cmdline", actor->scratch, sizeof actor->scratch - 2);
    memset(actor->scratch + (length > 0 ? length : 0), 0, 2);
    return actor->scratch;
}

/* The program's name comes first, or after an interpreter and its options. */
bool helper_is_monitor(const char *arguments)
{
    for (const char *word = arguments; *word; word = next_argument(word)) {
        if (is_among(path_base_name(word),
                     "nvitop nvitop-exporter gpustat nvtop btop glances watch gpuprof "))
            return true;
        if (*word != '-' && !(word == arguments && starts_with(path_base_name(word), "python")))
            break;
    }
    return false;
}

static bool names_memory(const char *fields)
{
    return strstr(fields, "memory.free") || strstr(fields, "memory.used") ||
           strstr(fields, "used_memory") || strstr(fields, "used_gpu_memory") ||
           strstr(fields, "MEMORY") || strstr(fields, "Memory") || strcmp(fields, "memory") == 0;
}

/* The summary and -q have the memory, unless fields are chosen. Any other option does not. */
bool helper_asks_for_memory(const char *arguments)
{
    const char *word = arguments;
    while (*word && strcmp(path_base_name(word), QUERY_TOOL) != 0)
        word = next_argument(word);
    bool has_fields = false, has_memory = false;
    for (word = next_argument(*word ? word : arguments); *word; word = next_argument(word)) {
        bool is_choice = starts_with(word, "--query-") || starts_with(word, "--display") ||
                         strcmp(word, "-d") == 0;
        bool has_value = is_choice || is_among(word, "-i --id -f --filename --format ");
        if (!has_value && !is_among(word, "-q --query -a -x --xml-format --dtd ") &&
            !starts_with(word, "-i") && !starts_with(word, "--id=") &&
            !starts_with(word, "--format=") && !starts_with(word, "--filename="))
            return false;
        if (has_value && !strchr(word, '='))
            word = next_argument(word);
        has_fields |= is_choice;
        has_memory |= is_choice && names_memory(word);
    }
    return has_memory || !has_fields;
}

void helper_chosen_gpus(const char *arguments, uint32_t gpus[WANT_MAX_GPUS])
{
    const char *list = "";
    for (const char *word = arguments; *word; word = next_argument(word)) {
        if (is_among(word, "-i --id "))
            list = next_argument(word);
        else if (starts_with(word, "--id="))
            list = word + strlen("--id=");
        else if (starts_with(word, "-i"))
            list = word + strlen("-i") + (word[2] == '=');
    }
    for (unsigned count = 0; *list && count < WANT_MAX_GPUS; list += *list == ',') {
        char name[64] = "";
        size_t length = strcspn(list, ",");
        if (length && length < sizeof name)
            gpus[count++] = gpu_key(memcpy(name, list, length));
        list += length;
    }
}

uint64_t helper_output(void)
{
    struct stat info;
    if (sys_fstat(1, &info) != 0 || S_ISCHR(info.st_mode) ||
        (sys_call(SYS_fcntl, 1, F_GETFL, 0, 0) & O_APPEND))
        return OUTPUT_FOR_PEOPLE;
    return (info.st_ino ^ (uint64_t)info.st_dev << 40) | UINT64_C(1) << 63;
}

bool helper_output_is_unread(uint64_t output)
{
    return output && (output == OUTPUT_FOR_PEOPLE || output == helper_output());
}

#include "report/labels/helpers.h"

#include <string.h>

#include "base/arguments.h"
#include "base/path.h"
#include "base/secrets.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"

enum { MOST_GENERATIONS = 4, MOST_RELATIVES = 64 };

/* process_program gives a shell's name only if it runs no script file. */
static const char *const servants[] = {"sh", "bash", "dash", "zsh", "nvidia-smi", NULL};

static bool is_among(const char *name, const char *const *names)
{
    while (*names && compare_texts(name, *names) != 0)
        names++;
    return *names;
}

static const char *program_of(struct list command)
{
    return process_program(&(struct profile_process){.command = command});
}

static bool names_a_job(struct list command)
{
    const char *program = program_of(command);
    return program && !program_is_wrapper(program) && !is_among(program, servants);
}

bool process_is_helper(const struct profile_process *process)
{
    return process->command.count > 0 && !names_a_job(process->command);
}

/* What a wrapper runs; empty if that is not known. */
static struct list unwrapped(struct list command)
{
    bool lacks_lock_file = strcmp(program_of(command), "flock") == 0, may_be_masked = false;
    for (size_t i = 1; i < command.count; i++) {
        const char *argument = command.items[i];
        bool is_signal = !lacks_lock_file && strcmp(command.items[i - 1], "-s") == 0;
        if (*argument == '-' || argument_is_quantity(argument) || is_signal ||
            strchr(argument, '='))
            continue;
        if (lacks_lock_file)
            lacks_lock_file = false;
        else if (strcmp(argument, SECRET_MASK) == 0)
            may_be_masked = true;
        else if (!may_be_masked || argument_is_script(path_base_name(argument)))
            return (struct list){.items = command.items + i, .count = command.count - i};
    }
    return (struct list){0};
}

static struct list without_wrappers(struct list command)
{
    while (program_of(command) && program_is_wrapper(program_of(command)))
        command = unwrapped(command);
    return command;
}

static const char *key_of(struct pool *pool, const struct profile_process *process, int64_t pid)
{
    return format_strings(pool, "%s %s %s", process->boot_id ? process->boot_id : process->host,
                          format_number(pool, process->pid_namespace), format_number(pool, pid));
}

struct process_tree process_tree(struct pool *pool, const struct profile *profile)
{
    struct process_tree tree = {{.pool = pool}, {.pool = pool}};
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        struct profile_process *process = profile->job.processes.items[i];
        if (process->pid > 0)
            name_sums_file(&tree.by_pid, key_of(pool, process, process->pid), 0, process);
        if (process->parent_pid > 0)
            name_sums_file(&tree.by_parent, key_of(pool, process, process->parent_pid), 0, process);
    }
    return tree;
}

static struct list filed_under(const struct name_sums *sums, const struct profile_process *process,
                               int64_t pid)
{
    const struct name_sum *entry = name_sums_find(sums, key_of(sums->pool, process, pid));
    struct list found = entry ? entry->items : (struct list){0};
    found.count = found.count < MOST_RELATIVES ? found.count : MOST_RELATIVES;
    return found;
}

/* Pids are used again, so a parent must have lived when its child began. */
static bool may_have_started(const struct profile_process *parent,
                             const struct profile_process *child)
{
    if (parent->start_jiffies > 0 && child->start_jiffies > 0 &&
        parent->start_jiffies > child->start_jiffies)
        return false;
    return parent->last_ns < 0 || child->start_ns <= parent->last_ns ||
           process_is_unfinished(parent);
}

/* What a helper's descendants, and the programs that it became by exec, say about its job. */
struct search {
    struct list command;
    bool used_gpu;
    bool is_ambiguous;
    size_t visits;
};

static void consider(struct search *search, const struct profile_process *process)
{
    struct list command = without_wrappers(process->command);
    bool used_gpu = process->launches > 0 || process->peak_bytes > 0;
    if (!names_a_job(command) || (search->used_gpu && !used_gpu))
        return;
    if (search->command.count == 0 || used_gpu > search->used_gpu)
        *search = (struct search){command, used_gpu, .visits = search->visits};
    else
        search->is_ambiguous |= strcmp(program_of(command), program_of(search->command)) != 0;
}

static void search_below(const struct process_tree *tree, const struct profile_process *helper,
                         unsigned generations, struct search *search)
{
    struct list images = filed_under(&tree->by_pid, helper, helper->pid);
    for (size_t i = 0; i < images.count; i++) {
        const struct profile_process *image = images.items[i];
        if (image->start_jiffies == helper->start_jiffies && image->start_ns > helper->start_ns)
            consider(search, image);
    }
    struct list children = filed_under(&tree->by_parent, helper, helper->pid);
    for (size_t i = 0; i < children.count && search->visits < MOST_RELATIVES; i++) {
        const struct profile_process *child = children.items[i];
        if (!may_have_started(helper, child))
            continue;
        search->visits++;
        consider(search, child);
        if (process_is_helper(child) && generations > 1)
            search_below(tree, child, generations - 1, search);
    }
}

/* Empty if it is not known. A job's own record has more of its command than a wrapper's does. */
static struct list job_run_by(const struct process_tree *tree, const struct profile_process *helper)
{
    struct list own = without_wrappers(helper->command);
    struct search search = {0};
    search_below(tree, helper, MOST_GENERATIONS, &search);
    bool is_found = search.command.count > 0 && !search.is_ambiguous;
    if (!names_a_job(own))
        return is_found ? search.command : (struct list){0};
    return is_found && strcmp(program_of(own), program_of(search.command)) == 0 ? search.command
                                                                                : own;
}

static const struct profile_process *parent_of(const struct process_tree *tree,
                                               const struct profile_process *child)
{
    struct list images = filed_under(&tree->by_pid, child, child->parent_pid);
    for (size_t i = 0; i < images.count; i++)
        if (may_have_started(images.items[i], child))
            return images.items[i];
    return NULL;
}

struct list job_command(const struct process_tree *tree, const struct profile_process *process)
{
    struct list own = process->command;
    const struct profile_process *served = process;
    for (unsigned up = 0; served && up < MOST_GENERATIONS; up++) {
        struct list command =
            process_is_helper(served) ? job_run_by(tree, served) : served->command;
        if (command.count > 0)
            return command;
        served = parent_of(tree, served);
    }
    return own;
}

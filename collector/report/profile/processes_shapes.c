/* The fields of the structs in processes.h. */
#include "report/profile/processes.h"

#define AT(member) #member, offsetof(struct profile_thread, member)
static const struct field thread_fields[] = {
    {AT(tid), FIELD_NUMBER, .doc = "The thread's id."},
    {AT(activity), FIELD_TEXT,
     .doc = "One of host, launch, copy, sync, query_spin, memory and lock_wait."},
    {AT(call), FIELD_TEXT, .doc = "The driver call or the lock that it is in.", .nullable = true},
    {AT(doing), FIELD_TEXT, .doc = "The activity and the call, worded for people."},
    {AT(region), FIELD_TEXT, .doc = "The innermost region that it is in.", .nullable = true},
    {AT(since_epoch_ns), FIELD_NUMBER, .doc = "When the activity began, by its host's clock.",
     .nullable = true},
    {AT(for_ns), FIELD_NS, .doc = "How long it had lasted at the report, or at the death.",
     .nullable = true},
    {AT(python), FIELD_OPTIONAL, .shape = &python_line_shape, .nullable = true,
     .doc = "The Python line of the sync or the wait for a lock that it is in."},
    {AT(python_before), FIELD_OPTIONAL, .shape = &python_line_shape, .nullable = true,
     .doc = "Otherwise, the line at which it was last seen. It may have gone far since."},
    {0},
};
#undef AT
const struct shape thread_shape = {"thread", sizeof(struct profile_thread), thread_fields, NULL};

#define AT(member) #member, offsetof(struct profile_queued, member)
static const struct field queued_fields[] = {
    {AT(name), FIELD_TEXT, .doc = "The kernel's name, or the word graph and an id in graphs.",
     .merge = MERGE_KEY},
    {AT(demangled), FIELD_TEXT, .doc = "Its name as in the source.", .nullable = true},
    {AT(label), FIELD_TEXT, .doc = "The kernel's label, or the graph's name."},
    {AT(launches), FIELD_COUNT,
     .doc = "At most this many launches since the last confirmed completion."},
    {AT(graph), FIELD_TEXT, .doc = "For a graph, its signature.", .nullable = true},
    {0},
};
#undef AT
const struct shape queued_shape = {"queued", sizeof(struct profile_queued), queued_fields, NULL};

#define AT(member) #member, offsetof(struct profile_process, member)
static const struct field process_fields[] = {
    {AT(id), FIELD_PROCESS, .doc = "Its place in this list, by which other keys name it."},
    {AT(pid), FIELD_NUMBER, .doc = "Its process id, in its own pid namespace; 0 if summed."},
    {AT(parent_pid), FIELD_NUMBER, .doc = "Its parent's process id.", .nullable = true},
    {AT(uid), FIELD_NUMBER, .doc = "Its user id.", .nullable = true},
    {AT(user), FIELD_TEXT, .doc = "The user's name, where known.", .nullable = true},
    {AT(host), FIELD_TEXT, .doc = "The name of its host or container."},
    {AT(rank), FIELD_NUMBER, .doc = "The rank that a launcher gave it.", .nullable = true},
    {AT(world_size), FIELD_NUMBER, .doc = "How many ranks the launcher started.", .nullable = true},
    {AT(command), FIELD_TEXTS, .doc = "Its arguments, with *** for any that might be a secret."},
    {AT(profiled), FIELD_BOOL, .doc = "False for one that was only seen holding a lock."},
    {AT(summed), FIELD_COUNT,
     .doc = "How many finished workers this row sums; 0 in the row of one process."},
    {AT(end), FIELD_TEXT, .doc = "One of exit, signal, exec, running and unknown."},
    {AT(exit_code), FIELD_NUMBER, .doc = "The code that it exited with.", .nullable = true},
    {AT(signal), FIELD_NUMBER, .doc = "The signal that killed it, where known.", .nullable = true},
    {AT(dismissed), FIELD_BOOL,
     .doc = "Whether a job that succeeded killed it or left it behind, or it only tried a lock."},
    {AT(run_id), FIELD_TEXT, .doc = "The run that it belongs to.", .nullable = true},
    {AT(launcher_job), FIELD_TEXT, .doc = "The launcher's name for its job.", .nullable = true},
    {AT(boot_id), FIELD_TEXT, .doc = "Equal for processes that share a kernel, and so a clock.",
     .nullable = true},
    {AT(pid_namespace), FIELD_NUMBER, .doc = "The inode of its pid namespace.", .nullable = true},
    {AT(start_jiffies), FIELD_NUMBER, .doc = "Its start time as /proc/PID/stat gives it.",
     .nullable = true},
    {AT(start_ns), FIELD_NUMBER, .doc = "Its start on CLOCK_MONOTONIC.", .nullable = true},
    {AT(last_ns), FIELD_NUMBER, .doc = "Its end, or its last sign of life, on CLOCK_MONOTONIC.",
     .nullable = true},
    {AT(start_epoch_ns), FIELD_NUMBER, .doc = "Its start by its host's clock.", .nullable = true},
    {AT(wall_ns), FIELD_NS, .nullable = true,
     .doc = "From start_ns to last_ns; if summed, the workers' times added up."},
    {AT(launches), FIELD_COUNT, .doc = "Its kernels, direct and replayed.", .nullable = true},
    {AT(unawaited_launches), FIELD_COUNT, .nullable = true,
     .doc = "Its last launches of kernels and graphs, which no wait has shown to be done."},
    {AT(syncs), FIELD_COUNT, .doc = "Its synchronize calls.", .nullable = true},
    {AT(copies), FIELD_COUNT, .doc = "Its copies, in all directions.", .nullable = true},
    {AT(peak_bytes), FIELD_BYTES, .doc = "The most device memory it held.", .nullable = true},
    {AT(live_bytes), FIELD_BYTES, .doc = "The device memory it held last.", .nullable = true},
    {AT(device), FIELD_NUMBER, .doc = "The ordinal, as it sees it, of the first device it used.",
     .nullable = true},
    {AT(device_uuid), FIELD_TEXT, .doc = "That device's UUID.", .nullable = true},
    {AT(activity), FIELD_OPTIONAL, .shape = &activity_shape, .nullable = true,
     .doc = "How busy it kept its devices."},
    {AT(step), FIELD_OPTIONAL, .shape = &step_shape, .nullable = true,
     .doc = "What a step of its main loop took, if a region marks one."},
    {AT(queued), FIELD_LIST, .shape = &queued_shape,
     .doc = "If it is running or was killed: kernels not known to have finished."},
    {AT(threads), FIELD_LIST, .shape = &thread_shape,
     .doc = "If it is running or was killed: what each thread was in, the most telling first."},
    {AT(python_stacks), FIELD_LIST, .shape = &python_stack_shape,
     .doc = "After a stall or a time-out: where its Python threads were, the most telling first."},
    {0},
};
#undef AT
const struct shape process_shape = {"process", sizeof(struct profile_process), process_fields,
                                    NULL};

#define AT(member) #member, offsetof(struct profile_rank_range, member)
static const struct field rank_range_fields[] = {
    {AT(first), FIELD_NUMBER, .doc = "The first rank of the range."},
    {AT(last), FIELD_NUMBER, .doc = "The last rank, which is part of it."},
    {0},
};
#undef AT
const struct shape rank_range_shape = {"rank_range", sizeof(struct profile_rank_range),
                                       rank_range_fields, NULL};

#define AT(member) #member, offsetof(struct profile_rank_group, member)
static const struct field rank_group_fields[] = {
    {AT(ranks), FIELD_LIST, .doc = "The ranks in this state.", .shape = &rank_range_shape},
    {AT(label), FIELD_TEXT, .doc = "The same, worded for people."},
    {AT(count), FIELD_COUNT, .doc = "How many they are."},
    {AT(process), FIELD_PROCESS, .doc = "The process of the first of them."},
    {AT(doing), FIELD_TEXT, .doc = "What they are in, or how they ended."},
    {AT(region), FIELD_TEXT, .doc = "The region that they are in.", .nullable = true},
    {AT(collectives), FIELD_TEXT, .nullable = true,
     .doc = "The collectives that they have queued, worded for people."},
    {AT(python), FIELD_OPTIONAL, .shape = &python_line_shape, .nullable = true,
     .doc = "The Python line that they are at."},
    {AT(place), FIELD_NUMBER, .nullable = true,
     .doc = "The place of the first of each one's python_stacks."},
    {AT(min_launches), FIELD_COUNT, .doc = "The fewest kernels that one of them launched."},
    {AT(max_launches), FIELD_COUNT, .doc = "The most kernels that one of them launched."},
    {AT(odd), FIELD_BOOL, .doc = "Whether they differ from most ranks."},
    {0},
};
#undef AT
const struct shape rank_group_shape = {"rank_group", sizeof(struct profile_rank_group),
                                       rank_group_fields, NULL};

#define AT(member) #member, offsetof(struct profile_lateness, member)
static const struct field lateness_fields[] = {
    {AT(ranks), FIELD_LIST, .doc = "The late ranks.", .shape = &rank_range_shape},
    {AT(label), FIELD_TEXT, .doc = "The same, worded for people."},
    {AT(measure), FIELD_TEXT,
     .doc = "own_time for a step's cycle_ns less its wait_ns, or lead for its lead_ns."},
    {AT(late_ns), FIELD_NS, .merge = MERGE_MAX, .doc = "That time in the latest rank."},
    {AT(usual_ns), FIELD_NS, .merge = MERGE_MAX, .doc = "That time in the median rank."},
    {0},
};
#undef AT
const struct shape lateness_shape = {"lateness", sizeof(struct profile_lateness), lateness_fields,
                                     NULL};

#define AT(member) #member, offsetof(struct profile_world, member)
static const struct field world_fields[] = {
    {AT(launcher_job), FIELD_TEXT, .doc = "The launcher's name for the job.", .nullable = true},
    {AT(size), FIELD_COUNT, .doc = "How many ranks it should have."},
    {AT(present), FIELD_COUNT, .doc = "How many ranks left a record."},
    {AT(missing), FIELD_LIST, .doc = "The ranks that left none.", .shape = &rank_range_shape},
    {AT(missing_label), FIELD_TEXT, .doc = "The same, worded for people.", .nullable = true},
    {AT(groups), FIELD_LIST, .shape = &rank_group_shape,
     .doc = "The ranks, grouped by their state and launches; the largest first."},
    {AT(odd_label), FIELD_TEXT, .doc = "The ranks that stand out, worded for people.",
     .nullable = true},
    {AT(late), FIELD_OPTIONAL, .shape = &lateness_shape, .nullable = true,
     .doc = "The ranks that hold the others up in each step."},
    {0},
};
#undef AT
const struct shape world_shape = {"world", sizeof(struct profile_world), world_fields, NULL};

#define AT(member) #member, offsetof(struct profile_option, member)
static const struct field option_fields[] = {
    {AT(name), FIELD_TEXT, .doc = "The option's variable.", .merge = MERGE_KEY},
    {AT(value), FIELD_TEXT, .doc = "Its value; empty where unset.", .merge = MERGE_KEY},
    {0},
};
#undef AT
const struct shape option_shape = {"option", sizeof(struct profile_option), option_fields, NULL};

#define AT(member) #member, offsetof(struct profile_job, member)
static const struct field job_fields[] = {
    {AT(options), FIELD_LIST, .shape = &option_shape,
     .doc = "The options that shaped what was measured; one entry for each value in use."},
    {AT(processes), FIELD_LIST, .shape = &process_shape,
     .doc = "The profiled processes, and others that held a lock which they waited for."},
    {AT(worlds), FIELD_LIST, .shape = &world_shape,
     .doc = "The ranks of each job that a launcher started."},
    {AT(stopped), FIELD_TEXT, .doc = "Why gpuprof run ended the job: timeout or stall.",
     .nullable = true},
    {AT(full_commands), FIELD_BOOL, .merge = MERGE_MAX,
     .doc = "Whether GPUPROF_COMMAND=full left some command unmasked, secrets and all."},
    {AT(is_whole), FIELD_BOOL, .doc = "Whether every rank should be here.", .merge = MERGE_MAX,
     .hidden = true},
    {0},
};
#undef AT
const struct shape job_shape = {"job", sizeof(struct profile_job), job_fields, NULL};

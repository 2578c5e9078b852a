/* The names of those who share a GPU. */
#include "report/labels/jobs.h"
#include "tenants.h"

TestSuite(names, .init = start_a_job);

static const char *label_of(const struct profile_process *process)
{
    return job_label(job_names(&pool, profile), process->id);
}

static struct profile_process *add_child(const struct profile_process *parent, const char *command)
{
    struct profile_process *child = add_tenant("alice", command);
    child->parent_pid = parent->pid;
    child->launches = 0;
    return child;
}

Test(names, a_wrapper_is_named_for_the_command_that_it_runs)
{
    static const char *const cases[][2] = {
        {"flock gpu.lock python train.py --lr 1", "train.py 100"},
        {"/usr/bin/flock -w 5 -E 9 /run/gpu.lock ./app", "app 100"},
        {"flock 0.lock ./app data/x.bin", "app 100"},
        {"flock GPU ./app", "app 100"},
        {"flock --timeout=5 gpu.lock timeout -s KILL 1h env A=1 nice -n 5 R", "R 100"},
        {"flock *** *** train.py", "train.py 100"},
        {"timeout 60 *** -u jobs/train.py", "train.py 100"},
        {"timeout 60 *** --data /data/x.bin", "timeout 100"},
        {"flock gpu.lock bash run.sh", "run.sh 100"},
        {"flock gpu.lock -c ***", "flock 100"},
        {"flock -n 9", "flock 100"},
        {"flock", "flock 100"},
        {"python flock.py", "flock.py 100"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start_a_job();
        cr_expect_str_eq(label_of(add_tenant("alice", cases[i][0])), cases[i][1], "%s",
                         cases[i][0]);
    }
}

Test(names, a_helper_with_no_command_is_named_for_its_child_or_its_script)
{
    struct profile_process *script = add_tenant("alice", "bash run.sh");
    struct profile_process *locker = add_child(script, "flock 9");
    struct profile_process *query = add_child(script, "nvidia-smi --query-gpu=***");
    struct profile_process *shell = add_child(script, "sh -c ***");
    struct profile_process *inner = add_child(shell, "flock 9");
    cr_assert_str_eq(label_of(locker), "run.sh 101");
    cr_assert_str_eq(label_of(query), "run.sh 102");
    cr_assert_str_eq(label_of(inner), "run.sh 104");
    add_child(shell, "python prepare.py");
    struct profile_process *job = add_child(shell, "python train.py");
    cr_assert_str_eq(label_of(shell), "run.sh 103", "neither child is the job more than the other");
    job->launches = 5;
    cr_assert_str_eq(label_of(shell), "train.py 103");
    cr_assert_str_eq(label_of(inner), "train.py 104");
    cr_assert_str_eq(label_of(script), "run.sh 100");
}

Test(names, a_pid_that_is_used_again_or_elsewhere_is_no_parent)
{
    struct profile_process *script = add_tenant("bob", "bash old.sh");
    struct profile_process *locker = add_child(script, "flock 9");
    script->last_ns = 5;
    locker->start_ns = 6;
    cr_assert_str_eq(label_of(locker), "flock 101");
    script->last_ns = 7;
    cr_assert_str_eq(label_of(locker), "old.sh 101");
    script->boot_id = "another host's";
    cr_assert_str_eq(label_of(locker), "flock 101");
}

Test(names, commands_that_are_alike_keep_what_differs)
{
    static const char *const cases[][2] = {
        {"python train.py --epochs 90 --lr 3e-4 --seed 1", "train.py … --lr 3e-4 --seed 1"},
        {"python train.py --epochs 90 --lr 3e-4 --seed 2", "train.py … --lr 3e-4 --seed 2"},
        {"python train.py --epochs 90 --lr 1e-3 --seed 1", "train.py … --lr 1e-3 …"},
        {"python eval.py --config configs/imagenet/resnet/a.yaml", "eval.py --config …/a.yaml"},
        {"python eval.py --config configs/imagenet/resnet/b.yaml", "eval.py --config …/b.yaml"},
        {"python -u /home/alice/project/one/main.py", "…/one/main.py"},
        {"python -u /home/alice/project/two/main.py", "…/two/main.py"},
        {"python -m serve model.size=7 port=1", "serve model.size=7 …"},
        {"python -m serve model.size=70 port=1", "serve model.size=70 …"},
        {"./app --fast --iterations 1000 --quiet", "app --fast …"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        add_tenant("alice", cases[i][0]);
    struct job_names *names = job_names(&pool, profile);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(job_short_command(names, (int64_t)i), cases[i][1]);
    cr_assert_str_eq(job_title(names, 2), "train.py 102 (alice, --lr 1e-3)");
    cr_assert_str_eq(job_title(names, 9), "app 109 (alice)");
    add_tenant("bob", "python3 -u infer.py");
    add_tenant("bob", "timeout 60 *** infer.py");
    cr_assert_str_eq(job_title(job_names(&pool, profile), 10), "infer.py 110 (bob)");
}

Test(names, any_two_runs_of_a_sweep_differ_in_short)
{
    static const char *const flags[] = {" --lr ", " --config=experiments/vision/large/run_",
                                        " model.depth=", " data/shards/of/the/corpus-"};
    enum { RUNS = 12, FLAGS = sizeof flags / sizeof *flags };
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t seed = round;
        const char *commands[RUNS];
        start_a_job();
        for (size_t run = 0; run < RUNS; run++) {
            commands[run] = "python train.py --epochs 90";
            for (size_t flag = 0; flag < FLAGS; flag++)
                if (draw(&seed, 5) > 0)
                    commands[run] =
                        format_strings(&pool, "%s%s%s", commands[run], flags[flag],
                                       format_number(&pool, 9 + (int64_t)draw(&seed, 3)));
            add_tenant("alice", commands[run]);
        }
        struct job_names *names = job_names(&pool, profile);
        for (int64_t a = 0; a < RUNS; a++)
            for (int64_t b = 0; b < a; b++)
                if (!strcmp(commands[a], commands[b]) !=
                    !strcmp(job_short_command(names, a), job_short_command(names, b)))
                    cr_assert_fail("%s\n%s\n%s", commands[a], commands[b],
                                   job_short_command(names, a));
        pool_free(&pool);
    }
}

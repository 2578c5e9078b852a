/* The statements that do not touch the driver. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

static _Thread_local int lock_file = -1;

static long checked(long result, const char *what)
{
    if (result < 0)
        script_fail("%s: %s", what, strerror(errno));
    return result;
}

static void push(char **arguments, const struct statement *body)
{
    void (*function)(const char *) = dlsym(RTLD_DEFAULT, "gpuprof_region_push");
    if (function)
        function(arguments[0]);
}

static void pop(char **arguments, const struct statement *body)
{
    void (*function)(void) = dlsym(RTLD_DEFAULT, "gpuprof_region_pop");
    if (function)
        function();
}

static void lock(char **arguments, const struct statement *body)
{
    lock_file = (int)checked(open(arguments[0], O_RDWR | O_CREAT, 0666), arguments[0]);
    checked(flock(lock_file, LOCK_EX), "flock");
}

static void unlock(char **arguments, const struct statement *body)
{
    checked(flock(lock_file, LOCK_UN), "flock");
    close(lock_file);
}

static void read_file(char **arguments, const struct statement *body)
{
    char text[256];
    int file = (int)checked(open(arguments[0], O_RDONLY | O_CREAT, 0666), arguments[0]);
    while (checked(read(file, text, sizeof text), "read"))
        continue;
    close(file);
}

static void write_file(char **arguments, const struct statement *body)
{
    int file = (int)checked(open(arguments[0], O_WRONLY | O_CREAT | O_TRUNC, 0666), arguments[0]);
    checked(write(file, "{}\n", 3), "write");
    close(file);
}

static void sleep_for(char **arguments, const struct statement *body)
{
    uint64_t ns = script_number(arguments[0], 0);
    nanosleep(&(struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)}, NULL);
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void busy(char **arguments, const struct statement *body)
{
    for (uint64_t end_ns = now_ns() + script_number(arguments[0], 0); now_ns() < end_ns;)
        continue;
}

static void print(char **arguments, const struct statement *body)
{
    flockfile(stdout);
    for (; *arguments; arguments++)
        printf("%s%c", *arguments, arguments[1] ? ' ' : '\n');
    fflush(stdout);
    funlockfile(stdout);
}

static void await_line(char **arguments, const struct statement *body)
{
    for (char byte = 0; byte != '\n' && read(STDIN_FILENO, &byte, 1) == 1;)
        continue;
}

static void hang(char **arguments, const struct statement *body)
{
    for (;;)
        pause();
}

static void repeat(char **arguments, const struct statement *body)
{
    long outer = repeat_number, count = (long)script_number(arguments[0], 0);
    for (repeat_number = 0; repeat_number < count; repeat_number++)
        script_run(body);
    repeat_number = outer;
}

static void seed(char **arguments, const struct statement *body)
{
    random_state = script_number(arguments[0], 0);
}

static void one_in(char **arguments, const struct statement *body)
{
    uint64_t odds = script_number(arguments[0], 0);
    if (odds && script_random() % odds == 0)
        script_run(body);
}

struct worker {
    pthread_t thread;
    long number;
    long repeat_number;
    uint64_t seed;
    const struct statement *body;
};

static void *work(void *argument)
{
    const struct worker *worker = argument;
    thread_number = worker->number;
    repeat_number = worker->repeat_number;
    random_state = worker->seed;
    script_run(worker->body);
    return NULL;
}

static void threads(char **arguments, const struct statement *body)
{
    long count = (long)script_number(arguments[0], 0);
    struct worker *workers = calloc((size_t)count, sizeof *workers);
    for (long i = 0; i < count; i++) {
        workers[i] = (struct worker){
            .number = i, .repeat_number = repeat_number, .seed = script_random(), .body = body};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
            script_fail("no more threads can be started");
    }
    for (long i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);
}

static void fork_children(char **arguments, const struct statement *body)
{
    for (long i = 0; i < (long)script_number(arguments[0], 0); i++) {
        if (checked(fork(), "fork") == 0) {
            thread_number = i;
            script_run(body);
            exit(0);
        }
    }
}

static void await_children(char **arguments, const struct statement *body)
{
    for (int status; wait(&status) > 0;)
        if (WIFEXITED(status) && WEXITSTATUS(status) == 99)
            script_fail("a child failed");
}

static void exit_with(char **arguments, const struct statement *body)
{
    exit((int)script_number(arguments[0], 0));
}

static void exit_at_once(char **arguments, const struct statement *body)
{
    _exit((int)script_number(arguments[0], 0));
}

static void kill_self(char **arguments, const struct statement *body)
{
    raise((int)script_number(arguments[0], SIGKILL));
}

static void execute(char **arguments, const struct statement *body)
{
    checked(execvp(arguments[0], arguments), arguments[0]);
}

static void set_variable(char **arguments, const struct statement *body)
{
    setenv(arguments[0], arguments[1], 1);
}

const struct verb host_verbs[] = {
    {"push", 1, push},
    {"pop", 0, pop},
    {"lock", 1, lock},
    {"unlock", 0, unlock},
    {"read", 1, read_file},
    {"write", 1, write_file},
    {"sleep", 1, sleep_for},
    {"busy", 1, busy},
    {"print", 1, print},
    {"pause", 0, await_line},
    {"hang", 0, hang},
    {"repeat", 1, repeat},
    {"seed", 1, seed},
    {"one-in", 1, one_in},
    {"threads", 1, threads},
    {"fork", 1, fork_children},
    {"wait", 0, await_children},
    {"exit", 0, exit_with},
    {"_exit", 0, exit_at_once},
    {"kill", 0, kill_self},
    {"exec", 1, execute},
    {"setenv", 2, set_variable},
    {0},
};

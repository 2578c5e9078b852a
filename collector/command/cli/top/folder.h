/* The record files in the folders. What cannot change any more is not read again. */
#ifndef COMMAND_CLI_TOP_FOLDER_H
#define COMMAND_CLI_TOP_FOLDER_H

#include "command/load/folded.h"

struct top_file {
    struct record_file *file;
    enum { FILE_LIVING, FILE_ENDED, FILE_PRIVATE, FILE_FAULTY, FILE_REMARK } kind;
    enum record_liveness liveness;
    pid_t pid;     /* as this process sees it; else 0 */
    int64_t owner; /* of the file */
    bool is_chosen;
    double end_s;     /* since the epoch */
    double changed_s; /* when it was first seen to be of this kind */
    double peeked_s;
    bool is_settled;
    struct top_process *ended; /* kept here once its settled record has been read */
};

/* Set the first three. */
struct top_folder {
    char *const *paths;
    size_t count;
    const char *run_id; /* NULL chooses all */

    struct pool pool; /* of what is known from earlier looks */
    struct index by_path;
    size_t last_count;
};

/* Lists of struct top_file, with each record once. */
struct top_files {
    struct list living;
    struct list ended; /* the latest first */
    struct list faulty;
    size_t private_count;
    struct folded_reader reader; /* keeps the folders from being folded: call folded_let_go */
};

struct top_files top_folder_list(struct top_folder *folder, struct pool *pool, double now_s);

/* An instant of the record, in seconds since the epoch. */
double top_file_epoch_s(const struct record_file *file, uint64_t instant_ns);

#endif

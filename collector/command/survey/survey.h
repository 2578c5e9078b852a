/* One look at every record in some folders, whatever its run, with each process kept apart. */
#ifndef COMMAND_SURVEY_SURVEY_H
#define COMMAND_SURVEY_SURVEY_H

#include "command/records/record_file.h"
#include "report/profile/history.h"
#include "report/profile/profile.h"

/* A record. All of it lasts for the visit alone. */
struct survey_member {
    const struct record_file *file;
    uint64_t key; /* the same in every look, and for every copy of the record */
    int64_t uid;  /* the file's owner, whatever its contents say */
    const char *user;
    const char *program;
    bool has_ended;          /* the record will not change again */
    struct profile *profile; /* of this record alone, merged and with its GPUs numbered */
    struct list histories;   /* of struct profile_history, with every step */
    int64_t joint_id;        /* its process in the survey's `joint` */
};

typedef void survey_visitor(const struct survey_member *member, void *context);

struct survey {
    /* Finished. It is there for who waited for whom: its other parts may be left out. */
    struct profile *joint;
    struct list skipped; /* of struct record_file, each with its fault */
};

/* Visits each record once. False, after a message, if a folder cannot be read. */
bool survey_take(struct survey *survey, struct pool *pool, char *const *folders, size_t count,
                 survey_visitor *visit, void *context);

#endif

/* The checks of `gpuprof doctor`. */
#ifndef COMMAND_CLI_DOCTOR_DOCTOR_H
#define COMMAND_CLI_DOCTOR_DOCTOR_H

#include "report/text/style.h"

enum doctor_finding { FINDING_OK, FINDING_NOTE, FINDING_WARNING, FINDING_FAILURE, FINDING_COUNT };

struct doctor {
    struct pool *pool;
    struct text out;
    struct text_style style;
    unsigned counts[FINDING_COUNT];
};

__attribute__((format(printf, 4, 5))) void doctor_find(struct doctor *doctor,
                                                       enum doctor_finding finding,
                                                       const char *subject, const char *format,
                                                       ...);

void doctor_check_library(struct doctor *doctor);
void doctor_check_driver(struct doctor *doctor);
void doctor_check_system(struct doctor *doctor);

/* Says nothing unless other users can write to the record folder. */
void doctor_check_sharing(struct doctor *doctor, const char *dir);

#endif

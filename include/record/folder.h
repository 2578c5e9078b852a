/* Names in the folders that hold record files. */
#ifndef RECORD_FOLDER_H
#define RECORD_FOLDER_H

/* A record file has this after its name until it is fit to be read. */
#define RECORD_DRAFT_SUFFIX ".new"

/* Followed by the user's id: the spool folder where GPUPROF_SPOOL names none. */
#define RECORD_DEFAULT_SPOOL "/dev/shm/gpuprof-"

#endif

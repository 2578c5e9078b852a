/* Names in the folders that hold record files. */
#ifndef RECORD_FOLDER_H
#define RECORD_FOLDER_H

/* A record file is a draft, with this suffix, until it is complete enough to be read. */
#define RECORD_DRAFT_SUFFIX ".new"

/* Starts the names of the hidden files through which scripts hear of their children. */
#define RECORD_NOTES_PREFIX ".notes-"

/*
 * The spool is a local folder for record files that cannot be mapped in GPUPROF_DIR; they are
 * copied there at exit. Without GPUPROF_SPOOL it is this prefix plus the user's id.
 */
#define RECORD_DEFAULT_SPOOL "/dev/shm/gpuprof-"

/*
 * A process that can leave nothing in GPUPROF_DIR maps a memory file of this name, which `gpuprof
 * run` finds in /proc.
 */
#define RECORD_UNKEPT_SIGN "gpuprof-unkept"

#endif

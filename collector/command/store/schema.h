/* The tables of usage.db, version 1. SQLite keeps the comments, and `.schema` shows them. */
#ifndef COMMAND_STORE_SCHEMA_H
#define COMMAND_STORE_SCHEMA_H

#define STORE_SCHEMA                                                                               \
    "CREATE TABLE accounts (\n"                                                                    \
    "  id INTEGER PRIMARY KEY,\n"                                                                  \
    "  user TEXT, program TEXT, host TEXT, gpu_uuid TEXT, gpu_number INTEGER, lock TEXT,\n"        \
    "  first_ns INTEGER NOT NULL, last_ns INTEGER NOT NULL  -- its pieces lie between these\n"     \
    ");\n"                                                                                         \
    "CREATE INDEX accounts_by_name ON accounts (user, program);\n"                                 \
    "CREATE TABLE pieces (  -- what an account did in a stretch of time; NULL is not measured\n"   \
    "  grain_s INTEGER NOT NULL,  -- how far it has been merged: 0, 1, 60 or 900\n"                \
    "  end_ns INTEGER NOT NULL,  -- every instant is in nanoseconds since 1970, UTC\n"             \
    "  serial INTEGER NOT NULL,\n"                                                                 \
    "  start_ns INTEGER NOT NULL,\n"                                                               \
    "  account INTEGER NOT NULL,\n"                                                                \
    "  track INTEGER,  -- while its process lives, and it may be revised\n"                        \
    "  held_ns INTEGER, busy_ns INTEGER, outside_lock_ns INTEGER, launches INTEGER,\n"             \
    "  byte_seconds REAL, idle_byte_seconds REAL, waited_ns INTEGER, blocked_others_ns INTEGER,\n" \
    "  peak_bytes INTEGER,\n"                                                                      \
    "  PRIMARY KEY (grain_s, end_ns, serial)\n"                                                    \
    ") WITHOUT ROWID;\n"                                                                           \
    "CREATE INDEX pieces_by_track ON pieces (track, end_ns) WHERE track IS NOT NULL;\n"            \
    "CREATE TABLE processes (  -- those that have not been folded\n"                               \
    "  id INTEGER PRIMARY KEY,\n"                                                                  \
    "  uid INTEGER NOT NULL, key INTEGER NOT NULL,\n"                                              \
    "  has_record INTEGER NOT NULL,  -- 0 if only NVML shows it\n"                                 \
    "  process_key INTEGER NOT NULL,  -- the key that it has without its record\n"                 \
    "  met_ns INTEGER NOT NULL,  -- the last round that met it\n"                                  \
    "  seen_ns INTEGER NOT NULL,  -- its pieces are known up to here\n"                            \
    "  settled_ns INTEGER NOT NULL,  -- its blame is final up to here; or NVML's look before\n"    \
    "  revisable_ns INTEGER NOT NULL,  -- until then, only large news revises it\n"                \
    "  only_polls INTEGER NOT NULL,  -- its record goes if it proves to be a monitor\n"            \
    "  UNIQUE (uid, key, has_record)\n"                                                            \
    ");\n"                                                                                         \
    "CREATE TABLE tracks (  -- the sums of a process's pieces for one account\n"                   \
    "  id INTEGER PRIMARY KEY, process INTEGER NOT NULL, name INTEGER NOT NULL,\n"                 \
    "  held_ns REAL, busy_ns REAL, outside_lock_ns REAL, launches REAL,\n"                         \
    "  byte_seconds REAL, idle_byte_seconds REAL, waited_ns REAL, blocked_others_ns REAL\n"        \
    ");\n"                                                                                         \
    "CREATE INDEX tracks_by_process ON tracks (process);\n"                                        \
    "CREATE TABLE folded (  -- records that must not count again\n"                                \
    "  uid INTEGER NOT NULL, key INTEGER NOT NULL,\n"                                              \
    "  lot INTEGER NOT NULL,  -- from its program's name\n"                                        \
    "  end_s INTEGER NOT NULL, met_ns INTEGER NOT NULL,\n"                                         \
    "  PRIMARY KEY (uid, key)\n"                                                                   \
    ") WITHOUT ROWID;\n"                                                                           \
    "CREATE TABLE forgotten (  -- a lot's records that ended by then may have left `folded`\n"     \
    "  uid INTEGER NOT NULL, lot INTEGER NOT NULL, end_s INTEGER NOT NULL,\n"                      \
    "  PRIMARY KEY (uid, lot)\n"                                                                   \
    ") WITHOUT ROWID;\n"                                                                           \
    "CREATE TABLE service (  -- one row\n"                                                         \
    "  round_ns INTEGER, every_ns INTEGER,  -- its last round; NULL after --once\n"                \
    "  dropped_ns INTEGER NOT NULL,  -- pieces before this have been dropped, or 0\n"              \
    "  serial INTEGER NOT NULL,  -- the last piece's\n"                                            \
    "  fresh_pieces INTEGER NOT NULL,  -- how many the last round added\n"                         \
    "  swept_ns INTEGER NOT NULL, fresh_folded INTEGER NOT NULL  -- the last sweep, and since\n"   \
    ");\n"                                                                                         \
    "INSERT INTO service VALUES (NULL, NULL, 0, 0, 0, 0, 0);\n"

#endif

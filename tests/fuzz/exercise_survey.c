#include "exercise_survey.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/job/setup.h"
#include "command/os/clock.h"
#include "command/os/files.h"
#include "command/os/folders.h"
#include "command/os/printf.h"
#include "command/usage/gather.h"
#include "exercise.h"

#define HOUR_NS INT64_C(3600000000000)

static struct pool lasting;
static char *folder;

static void remove_own_folder(void)
{
    remove_folder(folder);
}

static void put(struct pool *pool, const char *name, const struct text *record)
{
    int fd = open(pool_printf(pool, "%s/%s", folder, name), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (fd < 0 || !write_all(fd, record->bytes, record->length) || close(fd) != 0)
        broken("the fuzzer has a folder", folder);
}

/* A seed's time of day may be in this machine's future, where it would be skipped. */
static void make_another_process(struct text *record)
{
    struct record_header header;
    if (record->length < RECORD_ENTRY_ALIGN + sizeof header)
        return;
    memcpy(&header, record->bytes + RECORD_ENTRY_ALIGN, sizeof header);
    header.pid ^= 1;
    if (header.clock.origin_epoch_ns > clock_ns(CLOCK_REALTIME))
        header.clock.origin_epoch_ns = clock_ns(CLOCK_REALTIME) - HOUR_NS;
    memcpy(record->bytes + RECORD_ENTRY_ALIGN, &header, sizeof header);
}

static void check_pieces(const struct list *pieces)
{
    int64_t latest_ns = (int64_t)clock_ns(CLOCK_REALTIME) + HOUR_NS;
    for (size_t i = 0; i < pieces->count; i++) {
        const struct usage_piece *piece = pieces->items[i];
        if (piece->start_epoch_ns < 0 || piece->end_epoch_ns < piece->start_epoch_ns ||
            piece->end_epoch_ns > latest_ns)
            broken("a piece lies in the past", "its times");
        int64_t length_ns = piece->end_epoch_ns - piece->start_epoch_ns;
        if (piece->held_ns > length_ns || piece->busy_ns > length_ns)
            broken("a piece holds a GPU for no longer than it lasts", "its figures");
    }
}

void exercise_survey(struct pool *pool, struct text *record)
{
    if (!folder) {
        folder = (char *)temporary_folder(&lasting, true);
        if (!folder)
            broken("the fuzzer has a folder", "there is no room");
        atexit(remove_own_folder);
    }
    put(pool, "a" RECORD_SUFFIX, record);
    make_another_process(record);
    put(pool, "b" RECORD_SUFFIX, record);

    struct survey survey;
    struct usage_gathering *gathering = usage_gathering_new(pool);
    /* The last byte is padding, so the fuzzer can choose by it. */
    bool has_kernels = record->length > 0 && record->bytes[record->length - 1];
    unsigned extras = has_kernels ? SURVEY_KERNELS | SURVEY_REGIONS : 0;
    const struct survey_request request = {&folder, 1, SURVEY_HISTORIES | SURVEY_JOINT | extras,
                                           usage_gather, .context = gathering};
    if (!survey_take(&survey, pool, &request))
        broken("no file stops a survey", folder);
    struct list records = usage_gathering_finish(gathering, &survey, NULL, NULL);
    for (size_t i = 0; i < records.count; i++) {
        check_pieces(&((const struct usage_record *)records.items[i])->pieces);
        check_pieces(&((const struct usage_record *)records.items[i])->settled);
    }
    survey_end(&survey);
}

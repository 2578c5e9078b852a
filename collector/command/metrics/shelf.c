#include "command/metrics/shelf.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "command/os/say.h"

struct named_folder {
    const char *path;
    struct stat info;
};

/* Every reader locks in this order, so that no two wait for each other. */
static int by_inode(const void *left, const void *right)
{
    const struct stat *a = &((const struct named_folder *)left)->info;
    const struct stat *b = &((const struct named_folder *)right)->info;
    int order = compare_numbers((int64_t)a->st_dev, (int64_t)b->st_dev);
    return order ? order : compare_numbers((int64_t)a->st_ino, (int64_t)b->st_ino);
}

static void say_unkept(const struct shelf *shelf, int error)
{
    say("cannot keep a tally in %s (%s), so a counter may fall when a record is removed or an "
        "estimate is revised",
        shelf->folder, strerror(error));
}

static bool open_shelf(struct shelf *shelf, struct pool *pool, const char *folder,
                       const char *run_id)
{
    *shelf = (struct shelf){folder, .tally = metrics_tally_new(pool)};
    int error = tally_file_open(&shelf->file, pool, folder, run_id);
    if (error == ETIMEDOUT) {
        say("another gpuprof does not let go of the tally in %s; it may be suspended", folder);
        return false;
    }
    const struct text *content = &shelf->file.content;
    const char *fault = !error && content->length > 0
                            ? metrics_tally_decode(&shelf->tally, content->bytes, content->length)
                            : NULL;
    if (fault)
        say("%s %s, so the counters start again from the records that are there", shelf->file.path,
            fault);
    if (error)
        say_unkept(shelf, error);
    return true;
}

bool shelves_open(struct shelves *shelves, struct pool *pool, char *const *folders, size_t count,
                  const char *run_id)
{
    struct list named = {0};
    for (size_t i = 0; i < count; i++) {
        struct named_folder *folder = pool_alloc(pool, sizeof *folder);
        folder->path = folders[i];
        stat(folder->path, &folder->info);
        list_append(pool, &named, folder);
    }
    list_sort(pool, &named, by_inode);
    *shelves = (struct shelves){.all = pool_array(pool, count, sizeof *shelves->all)};
    for (size_t i = 0; i < count; i++) {
        const struct named_folder *folder = named.items[i];
        if (i > 0 && by_inode(folder, named.items[i - 1]) == 0)
            continue;
        if (!open_shelf(&shelves->all[shelves->count++], pool, folder->path, run_id)) {
            shelves_close(shelves);
            return false;
        }
    }
    return true;
}

struct shelf *shelf_of(const struct shelves *shelves, const char *path)
{
    struct shelf *found = &shelves->all[0];
    size_t longest = 0;
    for (size_t i = 0; i < shelves->count; i++) {
        const char *folder = shelves->all[i].folder;
        size_t length = strlen(folder);
        while (length > 1 && folder[length - 1] == '/')
            length--;
        if (length > longest && strncmp(path, folder, length) == 0 && strchr("/", path[length])) {
            found = &shelves->all[i];
            longest = length;
        }
    }
    return found;
}

bool shelves_save(struct shelves *shelves, int64_t now_s)
{
    bool are_saved = true;
    for (struct shelf *shelf = shelves->all; shelf < shelves->all + shelves->count; shelf++) {
        struct text content = {.pool = shelf->tally.book.pool};
        are_saved &= shelf->file.fd >= 0;
        if (shelf->file.fd < 0)
            continue;
        metrics_tally_encode(&shelf->tally, now_s, &content);
        int error = tally_file_replace(&shelf->file, &content);
        if (error)
            say_unkept(shelf, error);
        are_saved &= !error;
    }
    return are_saved;
}

void shelves_close(struct shelves *shelves)
{
    for (size_t i = 0; i < shelves->count; i++)
        tally_file_close(&shelves->all[i].file);
}

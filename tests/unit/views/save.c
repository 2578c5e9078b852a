#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/os/save.h"
#include "fixture.h"

static char folder[] = "/tmp/gpuprof-save-XXXXXX";

static void enter_folder(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

/* Fails if a temporary file was left behind. */
static void remove_folder(void)
{
    unlink("file");
    unlink("link");
    cr_assert_eq(rmdir(folder), 0);
}

static int save(const char *path, const char *string)
{
    struct text document = {.pool = &pool};
    text_add(&document, string);
    return save_file(path, &document) ? 0 : errno;
}

static const char *read_and_close(int fd)
{
    char *bytes = pool_alloc(&pool, 64);
    cr_assert_geq(read(fd, bytes, 63), 0);
    close(fd);
    return bytes;
}

TestSuite(save, .init = enter_folder);

Test(save, a_reader_keeps_the_old_file_whole)
{
    cr_assert_eq(save("file", "old"), 0);
    int reader = open("file", O_RDONLY);
    cr_assert_eq(save("file", "newer"), 0);
    cr_assert_str_eq(read_and_close(reader), "old");
    cr_assert_str_eq(read_and_close(open("file", O_RDONLY)), "newer");
    remove_folder();
}

Test(save, keeps_a_link_and_the_mode)
{
    cr_assert(save("file", "old") == 0 && chmod("file", 0640) == 0 && symlink("file", "link") == 0);
    cr_assert_eq(save("link", "new"), 0);
    struct stat info;
    cr_assert(lstat("link", &info) == 0 && S_ISLNK(info.st_mode));
    cr_assert(stat("file", &info) == 0 && (info.st_mode & 0777) == 0640);
    cr_assert_str_eq(read_and_close(open("file", O_RDONLY)), "new");
    remove_folder();
}

Test(save, a_failed_write_loses_nothing)
{
    cr_assert_eq(save("file", "old"), 0);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    int error = save("file", "far too long");
    setrlimit(RLIMIT_FSIZE, &before);
    cr_assert_eq(error, EFBIG);
    cr_assert_str_eq(read_and_close(open("file", O_RDONLY)), "old");
    remove_folder();
}

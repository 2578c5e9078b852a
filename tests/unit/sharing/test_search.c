/* The search for a holder, in a made-up /proc. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "command/machine/lock_search.h"

#define HELD_BY(pid) "1: FLOCK  ADVISORY  WRITE " #pid " 08:01:77 0 EOF\n"

static char folder[] = "/tmp/gpuprof-search-XXXXXX";
static struct pool pool;

static void start(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_one(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static void finish(void)
{
    nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(search, .init = start, .fini = finish);

static void put(const char *path, const char *text, size_t length)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fwrite(text, 1, length, file) == length && fclose(file) == 0);
}

#define PUT(path, text) put(path, text, sizeof(text) - 1)

#define PROCESS(pid, parent, lock)                                                                 \
    mkdir(#pid, 0700), mkdir(#pid "/fd", 0700), mkdir(#pid "/fdinfo", 0700),                       \
        PUT(#pid "/fd/9", ""), PUT(#pid "/fdinfo/9", "pos:\t0\nlock:\t" lock),                     \
        PUT(#pid "/status", "Name:\tx\nPPid:\t" #parent "\nUid:\t1234\t0\t0\t0\n"),                \
        PUT(#pid "/cmdline", "job\0--token\0hunter2\0")

static struct record_sighting search(void)
{
    struct lock_list locks = {.pool = &pool, .proc = "."};
    struct record_claim claim = {makedev(8, 1), 77, .last_byte = CLAIM_NO_END};
    struct record_sighting sighting = {0};
    lock_search_holder(&locks, &claim, &sighting);
    return sighting;
}

Test(search, names_the_listed_holder_and_hides_its_secrets)
{
    PUT("locks", "1: -> FLOCK  ADVISORY  WRITE 4 08:01:77 0 EOF\n" HELD_BY(5));
    PROCESS(5, 1, HELD_BY(5));
    struct record_sighting sighting = search();
    cr_expect(sighting.verdict == SIGHTING_FOUND && sighting.pid == 5 && sighting.uid == 1234);
    cr_expect_arr_eq(sighting.command, "job\0--token\0***\0", 17);
}

Test(search, finds_the_eldest_heir_of_a_locker_that_has_gone)
{
    PUT("locks", HELD_BY(5));
    PROCESS(5, 1, "1: FLOCK  ADVISORY  WRITE 5 08:01:78 0 EOF\n");
    PROCESS(6, 7, HELD_BY(5));
    PROCESS(7, 1, HELD_BY(5));
    PROCESS(8, 6, HELD_BY(5));
    cr_expect_eq(search().pid, 7);
    PUT("locks", "");
    cr_expect_eq(search().pid, 7);
}

Test(search, says_why_it_finds_nobody)
{
    cr_expect_eq(search().verdict, SIGHTING_NO_LIST);
    PUT("locks", "1: POSIX  ADVISORY  WRITE 5 08:01:77 0 EOF\n");
    cr_expect_eq(search().verdict, SIGHTING_NOT_LISTED);
    PUT("locks", HELD_BY(5));
    cr_expect_eq(search().verdict, SIGHTING_NO_DESCRIPTOR);

    PROCESS(6, 1, HELD_BY(5));
    cr_assert(chmod(".", 0755) == 0 && chmod("locks", 0644) == 0 && chmod("6", 0) == 0);
    /* Without its capabilities, root too is refused. */
    struct __user_cap_header_struct own = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    cr_assert(syscall(SYS_capset, &own, none) == 0);
    uint32_t verdict = search().verdict;
    cr_assert(chmod("6", 0700) == 0);
    cr_expect_eq(verdict, SIGHTING_NO_ACCESS);
}

Test(lock_line, reads_each_kind)
{
    struct lock_line line;
    cr_assert(lock_line_parse("12:  -> POSIX  ADVISORY  READ 359 fe:1a:131 10 19\n", &line));
    cr_expect(line.is_waiting && line.pid == 359 && line.claim.family == CLAIM_POSIX);
    cr_expect(line.claim.shared && line.claim.device == makedev(0xfe, 0x1a));
    cr_expect(line.claim.inode == 131 && line.claim.first_byte == 10 && line.claim.last_byte == 19);
    cr_assert(lock_line_parse("\t1: OFDLCK ADVISORY  WRITE -1 00:2b:5 0 EOF", &line));
    cr_expect(line.pid == -1 && line.claim.family == CLAIM_OFD);
    cr_expect_eq(line.claim.last_byte, CLAIM_NO_END);
    cr_expect_not(lock_line_parse("1: LEASE  ACTIVE    READ 3 08:01:7 0 EOF", &line));
    cr_expect_not(lock_line_parse("1: FLOCK  ADVISORY  WRITE 3 <none>:0 0 EOF", &line));
    cr_expect_not(lock_line_parse("", &line));
}

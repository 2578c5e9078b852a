#include <criterion/criterion.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "sharing/infer/classify.h"

Test(classify, gpu_names_in_any_case)
{
    const char *names[] = {"gpu0.lock", "GPU.lock", ".cuda", "my-VRAM", "nvidia0", "accelerator"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        cr_expect(name_mentions_gpu(names[i]), "%s", names[i]);
    cr_expect(!name_mentions_gpu("job.lock") && !name_mentions_gpu("gp") && !name_mentions_gpu(""));
    cr_expect_not(name_mentions_gpu(path_base_name("/gpu/job.lock")));
}

Test(classify, folders_for_gpus)
{
    const char *locks[] = {
        "gpu_locks/0.lock",    "/run/lock/gpu/0",      "/tmp/cuda-locks/dev0",
        "/tmp/GPULocks/alice", "/tmp/gpus/train.lock", "/var/run/gpu0/lock",
        "/srv/gpu/locks/1",    "/run/lock/nvidia/job", "/a/my-gpu-slots/node7/x",
        "/tmp/cuda/device-1",  "/a/.gpu_pool//3.lock", "/home/a/gpu-locks/0",
    };
    const char *others[] = {
        "/home/gpuuser/0.lock",
        "/home/gpu/.lock",
        "/home/gpu/app/job.lock",
        "/opt/cuda/.lock",
        "/opt/cuda-12.4/x.lock",
        "/home/a/gpuprof/0.lock",
        "/a/gpu-project/a.lock",
        "/t/test_gpu_lock0/a",
        "/a/site-packages/nvidia/.lock",
        "/a/nvidia/cudnn/lock",
        "/gpu_locks/a/b/0.lock",
        "/var/lock/0",
        "0.lock",
        "/",
        "",
    };
    for (size_t i = 0; i < sizeof locks / sizeof *locks; i++)
        cr_expect(path_is_in_gpu_folder(locks[i]), "%s", locks[i]);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        cr_expect_not(path_is_in_gpu_folder(others[i]), "%s", others[i]);
}

Test(classify, noise)
{
    cr_expect(path_is_noise("/home/a/.cache/hub/.locks/models--nvidia--x/1f.lock"));
    cr_expect(path_is_noise("/home/a/.nv/ComputeCache/index"));
    cr_expect(path_is_noise("/tmp/torchinductor_a/locks/cuda.lock"));
    cr_expect(path_is_noise("/data/gpu_stats.h5") && path_is_noise("/a/target/debug/.cargo-lock"));
    cr_expect(path_is_noise("/tmp/hsperfdata_a/123") && path_is_noise("/a/gpu.db-shm"));
    cr_expect(!path_is_noise("/var/locks/gpu.lock") && !path_is_noise("/a/.cache/gpu-ledger.json"));
    cr_expect(range_is_sqlite(0x40000002, 0x400001ff) && !range_is_sqlite(0, CLAIM_NO_END));
}

Test(classify, stems)
{
    uint32_t stem = file_key_of("state.lock").stem;
    cr_expect(file_key_of("state.json").stem == stem && file_key_of("state").stem == stem);
    cr_expect(file_key_of(".state.json.tmp").stem == stem && file_key_of("states").stem != stem);
}

Test(globs, match_whole_paths_or_their_last_components)
{
    cr_expect(globs_match("/run/*.lock", "/run/a/b.lock") && !globs_match("/a/*", "/run/a/b"));
    cr_expect(globs_match("b.*", "/run/b.lock") && !globs_match("r*", "/run/b.lock"));
    cr_expect(globs_match("a/b", "/run/a/b") && !globs_match("a/b", "/run/aa/b"));
    cr_expect(globs_match("./a/b", "/run/a/b") && globs_match("slot[0-3]", "slot2"));
    cr_expect(!globs_match(NULL, "a") && !globs_match("", "") && !globs_match("::", "a"));
    cr_expect(globs_may_match("/x/*.lock", "b.lock") && !globs_may_match("/x/*.lock", "b.json"));
}

Test(globs, blanks_around_them_do_not_count)
{
    cr_expect(globs_match(" a : b.lock\r\n", "/x/b.lock") && globs_match(":a b:", "/x/a b"));
}

Test(globs, agree_with_fnmatch)
{
    static const char *const parts[] = {"a", "b", "*", "?", "[ab]", "[!a]", "[a-c]", "\\*", "[]a]"};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char glob[64] = "";
        char name[8] = "";
        for (int i = rand_r(&seed) % 5; i >= 0; i--)
            strncat(glob, parts[rand_r(&seed) % 9], 8);
        for (int i = rand_r(&seed) % 5; i >= 0; i--)
            name[i] = "abc*]"[rand_r(&seed) % 5];
        cr_assert_eq(globs_match(glob, name), fnmatch(glob, name, 0) == 0, "%s %s", glob, name);
    }
}

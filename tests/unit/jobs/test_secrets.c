#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/secrets.h"
#include "command/os/folders.h"
#include "command/os/printf.h"

static struct pool pool;
static char folder[] = "/tmp/gpuprof-secrets-XXXXXX";

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void enter(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("data", 0700) == 0);
    put("train.py", "");
    put("gpu.lock", "");
    put("data/my file", "");
}

static void leave(void)
{
    remove_folder(folder);
    pool_free(&pool);
}

TestSuite(secrets, .init = enter, .fini = leave);

static struct path_probe *new_probe(void)
{
    return pool_alloc(&pool, sizeof(struct path_probe));
}

/* Here a '|' stands between arguments. */
static const char *hidden(const char *command)
{
    size_t length = strlen(command) + 1, room = secrets_room(length);
    char *in = pool_text(&pool, command), *out = pool_alloc(&pool, room);
    for (size_t i = 0; i < length; i++)
        in[i] = in[i] == '|' ? '\0' : in[i];
    size_t size = secrets_hide(in, length, new_probe(), out, room);
    for (size_t i = 0; i + 1 < size; i++)
        out[i] = out[i] ? out[i] : '|';
    return out;
}

Test(secrets, what_is_known_to_be_harmless_stays)
{
    static const char *const cases[] = {
        "python|-m|torch.distributed.run|--nproc-per-node|8|train.py|--lr|3e-4",
        "python3.12|-u|elsewhere.py|fit|--max-tokens=512|--tokenizer|data|--passes|3",
        "/usr/bin/python|/opt/bin/vllm|serve|--gpus|0,1,2|--top-p|.95|--offset|-1",
        "vllm|bench|throughput",
        "git|commit|-a|--no-verify|--|data/my file",
        "flock|-w|5|gpu.lock|python|train.py",
        "timeout|-k|5|1.5h|nice|-n|10|taskset|-c|0-3|env|N=1|--|torchrun|train.py",
        "srun|--gpus|1|python|elsewhere.py",
        "./app|-np|4|-j16|-rf||-|--useCudaGraph|--e4m3|--pin-memory|--no-auth|--fast",
        "app|model.lr=0.001|+data.root=./data/../data/|CUDA_VISIBLE_DEVICES=3",
        "VLLM::EngineCore",
        "data/my file|7",
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(hidden(cases[i]), cases[i]);
}

Test(secrets, all_else_is_masked)
{
    static const char *const cases[][2] = {
        {"app|--model|llama|--out=absent/x", "app|--model|***|--out=***"},
        {"app|--api-keys|1|train.py|word|-xyz|--n|1", "app|--api-keys|***|***|***|***|--n|1"},
        {"app|--hf_tokens=1|2", "app|--hf_tokens=***|***"},
        {"app|--dbPassword=train.py|train.py", "app|--dbPassword=***|train.py"},
        {"app|--pin|1234|--apikey|5|--keyfile|data", "app|--pin|***|--apikey|***|--keyfile|***"},
        {"app|--password|--swordfish|--n|1", "app|--password|***|--n|1"},
        {"app|--auth|--token|--abc", "app|--auth|***|***"},
        {"app|--token|--|12", "app|--token|***|***"},
        {"mysql|-pabc|-p12|-xswordfish|-p|1234", "mysql|-p***|-p***|-x***|-p|***"},
        {"app|-token|1234|-n|-Ddb.pass=1", "app|-t***|***|-n|-D***"},
        {"app|HF_TOKEN=1|db.password=2|db.user=me", "app|HF_TOKEN=***|db.password=***|db.user=***"},
        {"app|YWJjZA==|c2VjcmV0cGFzcw=1|--Zx9Qm2Lk7", "app|***|***|***"},
        {"app|{\"n\": 1}|https://h/x?s=abc|db://me:a/b@h", "app|***|***|***"},
        {"curl|-H|Authorization: Bearer abc|-u|me:abc", "curl|-H|***|-u|***"},
        {"sh|-c|swordfish|word", "sh|-c|***|***"},
        {"bash|-ec|abc.sh", "bash|-ec|***"},
        {"python|-c|import x|swordfish", "python|-c|***|***"},
        {"vllm|serve|swordfish|run", "vllm|serve|***|***"},
        {"app|--n|1|swordfish", "app|--n|1|***"},
        {"python|train.py|swordfish", "python|train.py|***"},
        {"app|hunter2", "app|***"},
        {"app|correcthorsebattery", "app|***"},
        {"redis-cli|auth|1234", "redis-cli|auth|***"},
        {"app|config|set|db.password|1234", "app|config|set|***|***"},
        {"htpasswd|swordfish", "htpasswd|***"},
        {"flock|gpu.lock|./app|--n|1|swordfish", "flock|gpu.lock|./app|--n|1|***"},
        {"timeout|60|app|--n|1|swordfish", "timeout|60|app|--n|1|***"},
        {"env|TOKEN=1|sh|-c|swordfish", "env|TOKEN=***|sh|-c|***"},
        {"timeout|4111-1111-1111", "timeout|***"},
        {"app|--password|python", "app|--password|***"},
        {"flock|gpu.lock|-c|swordfish", "flock|gpu.lock|-c|***"},
        {"app|4111111111111111|4111,1111,1111|1e1234", "app|***|***|***"},
        {"python train.py --token 12|scrap", "python|***"},
        {"gunicorn: worker abc", "gunicorn:|***"},
        {"db://me:abc@host", "***"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(hidden(cases[i][0]), cases[i][1]);
}

Test(secrets, an_argument_that_is_cut_short_is_masked)
{
    char out[32];
    cr_assert_eq(secrets_hide("app\0"
                              "41111",
                              9, NULL, out, sizeof out),
                 8);
    cr_expect_arr_eq(out, "app\0***", 8);
}

Test(secrets, a_line_of_shell_is_read_as_far_as_it_is_plain)
{
    static const char *const cases[][2] = {
        {"rm -rf data absent && sync; git checkout", "rm -rf data *** && sync; git checkout"},
        {"TOKEN=1 make clean", "TOKEN=*** make clean"},
        {"PASSWORD=ab&cd", "PASSWORD=***&***"},
        {"echo swordfish | tool login", "echo *** | tool login"},
        {"curl -H 'A: b; swordfish' x", "curl -H ***"},
        {"cat <<END\nswordfish\nEND", "cat ***"},
        {"app --token\t12 # or; swordfish", "app --token\t*** ***"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(secrets_hide_in_script(&pool, cases[i][0], new_probe()), cases[i][1]);
}

Test(secrets, no_text_leaks_or_overflows_or_changes_the_number_of_arguments)
{
    static const char *const pieces[] = {"key", "--", "-",  "=", ":", "://", "@", "'",
                                         " ",   "x",  "-m", "/", "1", "",    "",  "q7Zk2Wd9Xb"};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char in[512] = "app", out[2048];
        size_t length = sizeof "app";
        for (int i = rand_r(&seed) % 24; i > 0; i--) {
            const char *piece = pieces[(size_t)rand_r(&seed) % (sizeof pieces / sizeof *pieces)];
            length = (size_t)(stpcpy(in + length, piece) - in) + !*piece;
        }
        in[length++] = '\0';
        size_t size = secrets_hide(in, length, NULL, out, sizeof out);
        long arguments = 0;
        for (size_t i = 0; i < length; i++)
            arguments += !in[i];
        for (size_t i = 0; i < size; i++)
            arguments -= !out[i];
        if (arguments != 0 || size > secrets_room(length) || memmem(out, size, "Zk2", 3))
            cr_assert_fail("round %d", round);
    }
}

Test(secrets, a_path_is_found_as_the_kernel_would_find_it)
{
    cr_assert(symlink("data", "near") == 0 && symlink(folder, "data/far") == 0 &&
              symlink("loop", "loop") == 0 && symlink("absent", "broken") == 0);
    static const char *const parts[] = {"data", "near", "far", "..", ".", "my file", "broken", "x"};
    unsigned seed = 1;
    struct path_probe *probe = new_probe();
    for (int round = 0; round < 2000; round++) {
        const char *path = round % 2 ? folder : ".";
        for (int i = rand_r(&seed) % 4; i >= 0; i--)
            path = pool_printf(&pool, "%s/%s", path, parts[rand_r(&seed) % 8]);
        struct stat status;
        probe->looks = 0;
        if (!strstr(path, "my file/") && path_probe_finds(probe, path) != !lstat(path, &status))
            cr_assert_fail("%s", path);
    }
    cr_expect_not(path_probe_finds(probe, "loop/x"));
    cr_expect_not(path_probe_finds(probe, "data"), "the looks are not bounded");
}

Test(secrets, another_process_has_its_own_folder_and_no_server_is_asked)
{
    static const char *const made[] = {"7", "far off", "auto", "auto/me", "auto/other"};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++)
        cr_assert(mkdir(made[i], 0700) == 0);
    cr_assert(symlink(pool_printf(&pool, "%s/data", folder), "7/cwd") == 0 &&
              symlink("/", "7/root") == 0 && symlink("../far off", "data/link") == 0);
    put("far off/file", "");
    put("7/mounts", pool_printf(&pool,
                                "s:/ %s/far\\040off nfs4 rw 0 0\nmap %s/auto autofs rw 0 0\n"
                                "/dev/a %s/auto/me ext4 rw 0 0\n",
                                folder, folder, folder));
    struct path_probe *probe = new_probe();
    probe->process = pool_printf(&pool, "%s/7", folder);
    cr_expect(path_probe_finds(probe, "my file") && path_probe_finds(probe, "../auto/me"));
    static const char *const unknown[] = {"train.py", "../far off/file", "link/file",
                                          "../auto/other", "../auto/secret/../me"};
    for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++)
        cr_expect_not(path_probe_finds(probe, unknown[i]), "%s", unknown[i]);

    /* We depend on the server of our own folder anyway. */
    cr_assert(chdir("far off") == 0);
    const char *process = probe->process;
    probe = new_probe();
    probe->process = process;
    cr_expect(path_probe_finds(probe, "link/file"));
}

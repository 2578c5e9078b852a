#include <criterion/criterion.h>
#include <stdio.h>

#include "base/python/authors.h"
#include "made_python.h"

#define ME "/home/me/train.py"
#define TORCH "/v/lib/python3.12/site-packages/torch/nn/module.py"
#define VLLM "/v/lib/python3.12/site-packages/vllm/worker.py"
#define STANDARD "/usr/lib/python3.12/threading.py"
#define SCRIPT "/v/bin/vllm"

Test(authors, of_files)
{
    static const struct {
        enum python_author author;
        const char *files[16];
    } cases[] = {
        {AUTHOR_USER,
         {ME, "train.py", "", "<stdin>", "<stdin-3>", "<python-input-0>", "<ipython-input-1-ab>",
          "/tmp/ipykernel_7/123.py", "/home/me/torch/mine.py", "/home/me/bin/train.py",
          "/home/me/lib/python3/mine.py", "/home/me/lib/python3.12-notes/a.py",
          "/home/me/my-packages/torch/a.py", "-packages/a.py", "/home/me/cabin/run"}},
        {AUTHOR_PACKAGE,
         {VLLM, "/usr/lib/python3/dist-packages/yaml/a.py", "site-packages/six.py",
          "/v/site-packages/torchvision/a.py", "/v/site-packages/torch_xla/a.py",
          "/v/site-packages/other/site-packages/another/a.py", "/v/site-packages/"}},
        {AUTHOR_RUNTIME,
         {TORCH, STANDARD, "<frozen importlib._bootstrap>", "/usr/lib64/python3.9/json/a.py",
          "/v/lib/python3.13t/queue.py", "/v/lib/python312.zip/os.py",
          "/usr/local/lib/python3.10/dist-packages/jax/a.py", "/src/pytorch/torch/a.py",
          "/v/site-packages/pytest_gpuprof.py", "/v/site-packages/torch/site-packages/other/a.py",
          "/v/site-packages/filelock/_unix.py"}},
        {AUTHOR_GENERATED,
         {"<string>", "<eval_with_key>.12", "<", SCRIPT,
          "/tmp/torchinductor_me/ab/cab234567ab234567ab234567ab234567ab234567ab234567abc.py"}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (const char *const *file = cases[i].files; *file; file++)
            cr_expect_eq(python_author_of(*file), cases[i].author, "%s", *file);
}

/* The chosen frames' lines as digits, innermost first. Both kinds of view must agree. */
static unsigned chosen(const char *const *files, size_t most)
{
    made_heap_clear();
    struct python_state state = made_thread(files);
    unsigned digits[2] = {0};
    for (int peeks = 0; peeks < 2; peeks++) {
        struct python_view view = made_view(&made_layout, peeks);
        struct python_own own;
        struct python_place place;
        python_own_frames(&view, state, most, &own);
        for (size_t i = 0; i < own.count; i++) {
            cr_assert(python_place_of(&view, &own.frames[i], &place));
            digits[peeks] = 10 * digits[peeks] + place.line;
        }
    }
    cr_assert_eq(digits[0], digits[1]);
    return digits[0];
}

#define CHOSEN(most, ...) chosen((const char *const[]){__VA_ARGS__, NULL}, most)

Test(authors, the_users_innermost_frames_come_first)
{
    cr_expect_eq(CHOSEN(1, ME, TORCH, ME, VLLM, TORCH), 3);
    cr_expect_eq(CHOSEN(4, ME, TORCH, ME, VLLM, TORCH), 31);
    cr_expect_eq(CHOSEN(4, ME, ME, ME, ME, ME, ME), 6543);
    cr_expect_eq(CHOSEN(4, SCRIPT, VLLM, STANDARD, VLLM, TORCH), 42);
    cr_expect_eq(CHOSEN(4, STANDARD, TORCH), 0);
    cr_expect_eq(CHOSEN(4, NULL), 0);
}

Test(authors, a_neighbour_of_a_framework_is_not_taken_for_it)
{
    cr_expect_eq(CHOSEN(4, "/v/site-packages/torchvision/a.py", "/v/site-packages/torch/b.py",
                        "/v/site-packages/torch/nn/c.py"),
                 1);
    cr_expect_eq(CHOSEN(4, "/v/site-packages/six.py", "/v/site-packages/pytest_gpuprof.py"), 1);
    cr_expect_eq(CHOSEN(4, "/v/lib/python3.12/site-packages/six.py", "/v/lib/python3.12/os.py"), 1);
    cr_expect_eq(CHOSEN(4, "/v", "/v/site-packages/torch/b.py"), 1);
}

Test(authors, generated_code_goes_by_its_caller)
{
    cr_expect_eq(CHOSEN(4, ME, "<string>", TORCH), 21);
    cr_expect_eq(CHOSEN(4, ME, TORCH, "<eval_with_key>.1", TORCH), 1);
    cr_expect_eq(CHOSEN(1, "<string>", TORCH, "<eval_with_key>.1", TORCH), 1);
    cr_expect_eq(CHOSEN(1, "<string>", "<string>", TORCH), 2);
    cr_expect_eq(CHOSEN(1, STANDARD, "<string>", TORCH), 2, "a thread of `python -c`");
}

Test(authors, a_walk_that_is_cut_short_may_have_missed_the_user)
{
    static const char *files[2100] = {ME};
    for (size_t i = 1; i + 1 < sizeof files / sizeof *files; i++)
        files[i] = VLLM;
    cr_expect_eq(chosen(files, 1), 0);
    files[2000] = ME;
    cr_expect_eq(chosen(files, 1), 2001);
}

Test(authors, more_files_than_are_remembered_take_turns_at_one_address)
{
    for (int round = 0; round < 2 * 3000; round++) {
        char file[64];
        bool is_users = round % 3;
        snprintf(file, sizeof file, "/v/%s-packages/torch/%04d.py", is_users ? "mine" : "site",
                 round % 3000);
        made_heap_clear();
        struct python_view view = made_view(&made_layout, false);
        struct python_own own;
        python_own_frames(&view, made_thread((const char *const[]){file, NULL}), 1, &own);
        if (own.count != is_users)
            cr_assert_fail("%s", file);
    }
}

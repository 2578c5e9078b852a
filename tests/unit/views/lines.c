/* Python lines in the views. */
#include "report/labels/python.h"
#include "view.h"

static struct profile_python_line *at(const char *file, int64_t line, const char *function)
{
    struct profile_python_line *place = shape_new(&pool, &python_line_shape);
    *place = (struct profile_python_line){file, line, .function = function};
    return place;
}

static struct profile_call_site *add_site(const char *kind, struct profile_python_line *line)
{
    struct profile_call_site *site = add(&profile->annotations.call_sites, &call_site_shape);
    *site = (struct profile_call_site){kind, "native_item", "libtorch.so", line, .count = 20};
    return site;
}

static const char *label_of(size_t site)
{
    const struct profile_call_site *found = profile->annotations.call_sites.items[site];
    return python_line_label(&pool, found->python);
}

TestSuite(lines, .init = start_a_job);

Test(lines, a_site_is_its_line_and_only_the_full_views_add_the_function)
{
    add_process();
    add_site("sync", at("/work/train.py", 6, "step"));
    add_site("lock_wait", at("/work/train.py", 8, "<module>"));
    assert_says("text", "│ sync │ train.py:6, in step │ 20 │");
    assert_says("text", "│ lock wait │ train.py:8 │ 20 │");
    assert_says("markdown", "| sync | `train.py:6, in step` | 20 |");
    assert_omits("text", "native_item");
    assert_says("html", "title=\"/work/train.py:6, in step\">train.py:6, in step<");
    assert_says("html", ">native_item<");
    view_style.detail = DETAIL_FULL;
    assert_says("text", "│ train.py:6, in step │ native_item │");
}

Test(lines, a_site_without_one_reads_by_its_function_or_as_unknown)
{
    add_process();
    add_site("sync", at("train.py", 6, "step"));
    add_site("sync", NULL);
    add_site("sync", NULL)->function = NULL;
    assert_says("text", "│ sync │ - │ native_item │");
    assert_says("text", "│ sync │ - │ unknown │");
}

Test(lines, a_narrow_column_loses_the_function_before_the_number)
{
    add_process();
    add_site("sync", at("a_script_with_a_rather_long_name.py", 1234,
                        "and_a_function_with_an_even_longer_name"));
    assert_says("text", "│ a_script_with_a_rather_long_name.py:1234 │");
    view_style.columns = 50;
    assert_says("text", "name.py:1234 │");
}

Test(lines, files_keep_as_many_folders_as_tell_them_apart)
{
    static const char *const files[][2] = {
        {"/w/data/utils.py", "data/utils.py:1"},
        {"/w/a/model/utils.py", "a/model/utils.py:1"},
        {"/w/b/model/utils.py", "b/model/utils.py:1"},
        {"utils.py", "utils.py:1"},
        {"/w/train.py", "train.py:1"},
        {"/w/train.py", "train.py:1"},
        {"/w/nets/__init__.py", "nets/__init__.py:1"},
        {"<string>", "<string>:1"},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        add_site("sync", at(files[i][0], 1, "f"));
    python_files_tell_apart(profile);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        cr_assert_str_eq(label_of(i), files[i][1]);
}

Test(lines, different_files_never_read_alike)
{
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        start_a_job();
        const char *paths[12];
        for (size_t i = 0; i < 12; i++) {
            struct text path = {.pool = &pool};
            for (uint64_t parts = draw(&seed, 5); parts > 0; parts--)
                text_add(&path, (const char *[]){"/", "a/", "ba/"}[draw(&seed, 3)]);
            text_add(&path, draw(&seed, 2) ? "x.py" : "__init__.py");
            add_site("sync", at(paths[i] = text_string(&path), 1, "f"));
        }
        python_files_tell_apart(profile);
        for (size_t i = 0; i < 12; i++)
            for (size_t k = 0; k < i; k++)
                cr_assert_eq(!strcmp(label_of(i), label_of(k)), !strcmp(paths[i], paths[k]),
                             "%s and %s", paths[i], paths[k]);
    }
}

static struct profile_gap *add_host_gap(struct profile_process *process, int64_t idle_ns,
                                        struct profile_python_line *during)
{
    struct profile_gap *gap = add_gap(process, CAUSE_HOST, "copy", 10, idle_ns);
    gap->to = (struct profile_site){"native_copy", .python = at("train.py", 61, "step")};
    if (during) {
        gap->during = shape_new(&pool, &site_shape);
        gap->during->python = during;
    }
    return gap;
}

Test(lines, a_gap_names_where_the_host_was_or_else_its_ends)
{
    struct profile_process *process = add_process();
    use_gpu(process, 0, busy_for(20));
    add_host_gap(process, 3 * SECOND, NULL)->from.python = at("train.py", 76, "step");
    add_host_gap(process, 2 * SECOND, at("train.py", 88, "main"));
    add_host_gap(process, 2 * SECOND, at("train.py", 88, "main"))->to.function = "other_copy";
    add_host_gap(process, SECOND / 2, NULL);
    add_gap(process, CAUSE_LAUNCH, "kernel", 10, SECOND / 2);
    assert_says("text", "│ host away │ train.py:88, in main │ 20 │ 200 ms │ 4.00 s │ "
                        "│ host away │ train.py:76 → train.py:61 │ 10 │ 300 ms │ 3.00 s │ "
                        "│ host away │ before train.py:61 │ 10 │ 50.0 ms │ 500 ms │ "
                        "│ slow launches │ - │ 10 │");
    assert_says("html", ">other_copy<");
    ((struct profile_gap *)process->activity->gaps.items[3])->to.python = NULL;
    assert_says("text", "│ host away │ before native_copy │ 10 │");
    view_style.columns = 56;
    assert_says("text", "│ train.py:76 → :61 │");
}

Test(lines, an_out_of_memory_error_heads_the_report_with_its_line)
{
    add_process();
    struct profile_memory_failure *failure =
        add(&profile->annotations.memory_at_failure, &memory_failure_shape);
    failure->requested_bytes = 64 << 20;
    failure->python = at("train.py", 24, "evaluate");
    for (int64_t line = 1; line <= 8; line++) {
        struct profile_live_memory *live = add(&failure->live, &live_memory_shape);
        *live = (struct profile_live_memory){.function = "alloc_block",
                                             .python = at("net.py", line, "f"),
                                             .blocks = 2,
                                             .bytes = 512};
    }
    assert_says("text",
                "Out of memory: the process was refused 64.0 MiB at train.py:24, in evaluate.");
    assert_says("text", "│ net.py:5, in f │ 2 │ 512 B │ │ 3 more places │ 6 │ 1.50 KiB │");
    assert_says("markdown", "`net.py:1, in f`");
    assert_says("html", ">net.py:8, in f<");
}

Test(lines, the_most_frequent_one_has_a_row_however_cheap)
{
    add_process();
    for (int64_t line = 1; line <= 20; line++)
        add_site("sync", at("train.py", line, "f"))->count = line == 17 ? 500 : 1;
    assert_says("text", "│ train.py:7, in f │ 1 │ 0 │ │ sync │ train.py:17, in f │ 500 │ 0 │ "
                        "│ │ 12 more sites │ 12 │");
}

Test(lines, only_the_full_report_has_the_fields_that_emit_nvtx_adds)
{
    struct profile_region *region = add(&profile->annotations.regions, &region_shape);
    region->name = "aten::mul, seq = #, op_id = #";
    region->calls = 3;
    list_append(&pool, &region->path, (void *)region->name);
    assert_says("text", "│ aten::mul │");
    view_style.detail = DETAIL_FULL;
    assert_says("text", "│ aten::mul, seq = #, op_id = # │");
}

Test(lines, a_name_of_any_length_or_none_fits_a_sentence)
{
    char name[1000] = {0};
    memset(name, 'x', sizeof name - 1);
    cr_expect_lt(strlen(python_line_phrase(&pool, at(name, 3, name))), 260);
    cr_expect_str_eq(python_line_phrase(&pool, at("a.py", 3, "")), "a.py:3");
}

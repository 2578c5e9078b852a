/* How the default report spends its lines. */
#include "report/text/brief.h"

#include "report/text/fit.h"
#include "view.h"

enum { PIECES = 12 };

static size_t lines_by_size[PIECES][SIZE_WHOLE + 1];

static size_t measure(size_t piece, enum piece_size size, void *context)
{
    (void)context;
    return lines_by_size[piece][size];
}

TestSuite(brief, .init = start_a_job);

Test(brief, pieces_take_more_than_the_lines_only_for_what_must_be_shown)
{
    for (uint64_t round = 0; round < 2000; round++) {
        uint64_t seed = round;
        struct report_piece pieces[PIECES];
        size_t count = draw(&seed, PIECES + 1), lines = draw(&seed, 120), least = 0, used = 0;
        for (size_t i = 0; i < count; i++) {
            pieces[i].weight = draw(&seed, WEIGHT_VITAL + 1);
            for (size_t size = 0, sum = 0; size <= SIZE_WHOLE; size++)
                lines_by_size[i][size] = sum += draw(&seed, size == SIZE_FEW_ROWS ? 9 : 3);
            least += lines_by_size[i][pieces[i].weight == WEIGHT_VITAL ? SIZE_ALL_ROWS : 0];
        }
        pieces_fit(pieces, count, lines, measure, NULL);
        for (size_t i = 0; i < count; i++)
            used += lines_by_size[i][pieces[i].size];
        cr_assert_leq(used, least > lines ? least : lines);
        for (size_t i = 0; i < count; i++) {
            enum weight weight = pieces[i].weight;
            cr_assert(weight != WEIGHT_VITAL || pieces[i].size >= SIZE_ALL_ROWS);
            cr_assert(weight != WEIGHT_FULL_ONLY || pieces[i].size == SIZE_LEAST);
            /* Nothing that matters is left out if it would have fitted. */
            if (pieces[i].size == SIZE_LEAST && weight > WEIGHT_BACKGROUND)
                cr_assert_gt(used - lines_by_size[i][0] + lines_by_size[i][SIZE_FEW_ROWS], lines);
        }
    }
}

static const char *numbered(const char *word, int64_t number)
{
    return format_strings(&pool, "%s%s", word, format_number(&pool, number));
}

static void add_advice(int64_t number)
{
    struct profile_advice *advice = add(&profile->advice, &advice_shape);
    struct text words = {.pool = &pool};
    text_add_repeated(&words, "word ", 25);
    advice->title = numbered("title", number);
    advice->evidence = text_string(&words);
    advice->fix = numbered(text_string(&words), number);
}

static void add_rows(struct profile_process *process, int64_t number)
{
    add_kernel(numbered("kernel", number), 100);
    add_gap(process, CAUSE_HOST, "copy", 10, SECOND)->to.function = numbered("feed", number);
    struct profile_call_site *site = add(&profile->annotations.call_sites, &call_site_shape);
    *site = (struct profile_call_site){"sync", numbered("read", number), .count = 1};
    struct profile_region *region = add(&profile->annotations.regions, &region_shape);
    region->name = numbered("region", number);
    region->kind = "region";
    list_append(&pool, &region->path, (void *)region->name);
    add(&profile->annotations.live_memory, &live_memory_shape);
}

static void make_a_job(int64_t ranks, int64_t rows, int64_t advice, bool has_lock)
{
    start_a_job();
    for (int64_t rank = 0; rank < ranks; rank++) {
        struct profile_process *process = add_process();
        process->rank = rank;
        use_gpu(process, rank, busy_for(20 + rank % 50));
    }
    for (int64_t number = 0; number < rows; number++)
        add_rows(profile->job.processes.items[0], number);
    for (int64_t number = 0; number < advice; number++)
        add_advice(number);
    profile->sharing.ops = has_lock;
}

static size_t lines_in(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

Test(brief, any_job_that_succeeded_fits_and_leads_with_its_advice)
{
    for (uint64_t round = 0; round < 150; round++) {
        uint64_t seed = round;
        int64_t advice = (int64_t)draw(&seed, 10);
        make_a_job(1 + (int64_t)draw(&seed, 20), 1 + (int64_t)draw(&seed, 50), advice,
                   draw(&seed, 2));
        const char *report = view_as_written("text");
        cr_assert_leq(lines_in(report), BRIEF_REPORT_LINES, "%s", report);
        for (int64_t number = 0; number < advice; number++) {
            const char *title = strstr(report, numbered("Advice: title", number));
            cr_assert(title && title < strstr(report, "Profiler"), "%s", report);
        }
        cr_assert(strstr(report, "│ kernel0 "), "%s", report);
        pool_free(&pool);
    }
}

Test(brief, what_is_left_out_is_said)
{
    make_a_job(8, 40, 5, true);
    assert_says("text", "word 2 Advice: title3 Advice: title4 ┌─ GPU Sharing Profiler");
    assert_says("text", "│ kernel2 │ 100 │ 0 │ │ 37 more kernels │ 3,700 │");
    assert_says("text", "--full adds advice, rows and 4 tables: ");
    view_style.is_from_library = true;
    assert_says("text", "GPUPROF_DETAIL=full adds advice, rows and");
    view_style.detail = DETAIL_FULL;
    assert_says("text", "word 4 ┌─ GPU Sharing Profiler");
    assert_says("text", "│ region39 │");
    assert_omits("text", " more");
    assert_omits("text", " adds ");
}

Test(brief, what_explains_a_failure_comes_first_and_is_never_cut)
{
    make_a_job(8, 40, 5, true);
    for (size_t rank = 2; rank < 8; rank++) {
        struct profile_process *process = profile->job.processes.items[rank];
        process->end = END_SIGNAL;
        process->signal = 9;
        struct profile_thread *thread = add(&process->threads, &thread_shape);
        thread->doing = numbered("in call", (int64_t)rank);
        profile_miss(profile, numbered("loss", (int64_t)rank), 1, true);
    }
    struct profile_error *error = add(&profile->cuda.errors, &error_shape);
    error->call = "cuLaunchKernel";
    for (int64_t rank = 2; rank < 8; rank++) {
        assert_says("text", numbered("│ in call", rank));
        assert_says("text", numbered("│ loss", rank));
    }
    assert_says("text", "│ cuLaunchKernel │");
    assert_says("text", "─ Processes");
    assert_omits("text", "─ Kernels");
    view_style.detail = DETAIL_FULL;
    assert_says("text", "─ Missed");
    const char *report = view("text");
    cr_assert_lt(strstr(report, "─ Missed"), strstr(report, "─ Kernels"));
}

Test(brief, regions_that_are_left_out_are_counted_in_each_table)
{
    make_a_job(1, 40, 0, false);
    profile->annotations.sampler = shape_new(&pool, &sampler_shape);
    for (size_t i = 0; i < 40; i++) {
        struct profile_region *region = profile->annotations.regions.items[i];
        region->total_ns = SECOND - (int64_t)i;
        region->host_allocs = i >= 28;
        region->sampled = shape_new(&pool, &sampled_shape);
        region->sampled->thread_ns = i < 35;
    }
    assert_says("markdown", "| `region29` | 1 | | 10 more regions |");
    assert_says("markdown", "| 5 more regions |");
}

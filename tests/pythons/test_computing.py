"""The line at which a host computes while the GPU is idle, which `gpuprof run` finds by samples."""

from harness.pythons import DEBIAN, PROGRAMS, marked, place

COMPUTES = PROGRAMS / "computes.py"


def during(profile, name):
    gaps = profile["activity"]["gaps"]
    ending = [gap for gap in gaps if place(gap["to"]) and place(gap["to"])[2] == name]
    found = place(max(ending, key=lambda gap: gap["idle_ns"])["during"])
    return found and found[1]


def test_a_host_that_computes_in_c_or_in_python(run, python):
    profile = run.job([*python, COMPUTES, "in_c", "in_python"]).profile
    assert during(profile, "in_c") == marked(COMPUTES, "in_c during")
    markers = ("sums", "decodes", "in_python during")
    assert during(profile, "in_python") in [marked(COMPUTES, marker) for marker in markers]


def test_a_line_at_which_it_both_computes_and_sleeps_is_one_line(run):
    profile = run.job([DEBIAN, "-S", COMPUTES, "both"]).profile
    assert during(profile, "both") == marked(COMPUTES, "both during")


def test_a_long_pause_is_not_put_down_to_its_start(run):
    profile = run.job([DEBIAN, "-S", COMPUTES, "once"]).profile
    assert during(profile, "once") == marked(COMPUTES, "once during")


def test_a_pause_all_over_a_function_is_not_put_down_to_its_caller(run):
    profile = run.job([DEBIAN, "-S", COMPUTES, "all_over"]).profile
    assert during(profile, "all_over") is None


HELPER = """
#include <pthread.h>
#include <unistd.h>
static long (*enter)(void *), (*launch)(void *, ...);
static void *context, *kernel;
static void *loop(void *unused) {
    enter(context);
    for (int i = 0; i < 6; i++) {
        usleep(i ? 200000 : 0);
        launch(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    }
    return unused;
}
void work(void *a, void *b, void *c, void *d) {
    pthread_t thread;
    enter = a, context = b, launch = c, kernel = d;
    pthread_create(&thread, NULL, loop, NULL);
    pthread_join(thread, NULL);
}
"""


def test_a_thread_with_no_frames_gets_the_line_of_the_one_that_waits(run):
    library, program = run.path / "helper.so", PROGRAMS / "helped.py"
    run.bare(["cc", "-shared", "-fPIC", "-pthread", "-xc", "-o", library, "-"], input=HELPER)
    gaps = run.job([DEBIAN, "-S", program, library]).profile["activity"]["gaps"]
    assert place(gaps[0]["during"])[1] == marked(program, "waits")

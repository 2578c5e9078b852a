#include "python/witness.h"

#include "base/python/frames.h"
#include "core/symbols.h"

/* The functions used here are in every supported version. Objects are `void *`. */
#define API(type, name, ...) ((type(*)(__VA_ARGS__))symbols_first(#name))

static void release(void *object)
{
    API(void, Py_DecRef, void *)(object);
}

/* 3.9 gives the line of a frame that has a tracer as that last saw it, which may be long ago. */
static bool has_stale_line(const struct python_layout *layout, void *frame)
{
    if (layout->minor != 9)
        return false;
    void *tracer = API(void *, PyObject_GetAttrString, void *, const char *)(frame, "f_trace");
    release(tracer);
    return tracer != symbols_first("_Py_NoneStruct");
}

/* The interpreter leaves out frames that have not begun, so the walk may have more. */
static bool finds_frame(struct python_walk *walk, void *theirs, struct python_place *place)
{
    void *code = API(void *, PyFrame_GetCode, void *)(theirs);
    int line = API(int, PyFrame_GetLineNumber, void *)(theirs);
    release(code);
    bool is_unsure = line <= 0 || has_stale_line(walk->view->layout, theirs);
    struct python_frame frame;
    while (python_walk_next(walk, &frame)) {
        if (frame.code != (uintptr_t)code)
            continue;
        bool is_placed = python_place_of(walk->view, &frame, place);
        if (is_unsure || (is_placed && place->line == (uint32_t)line))
            return true;
    }
    return false;
}

static bool is_importing(const struct python_view *view, struct python_state state)
{
    struct python_walk walk = python_walk_start(view, state);
    struct python_frame frame;
    char file[64];
    return python_walk_next(&walk, &frame) && python_text(view, frame.file, file, sizeof file) &&
           strstr(file, "importlib");
}

static void *imported_atexit(void)
{
    void *modules = API(void *, PyImport_GetModuleDict, void)();
    return API(void *, PyDict_GetItemString, void *, const char *)(modules, "atexit");
}

static enum testimony compare(const struct python_view *view, struct python_state state)
{
    enum { MOST_FRAMES = 8 };
    if (!state.address || !python_word_at(view, view->layout->code_type + view->layout->type))
        return TESTIMONY_NONE;
    struct python_walk walk = python_walk_start(view, state);
    struct python_place place;
    void *frame = API(void *, PyEval_GetFrame, void)();
    enum testimony testimony = frame ? TESTIMONY_CONFIRMS : TESTIMONY_NONE;
    API(void, Py_IncRef, void *)(frame);
    for (int count = 0; frame && count < MOST_FRAMES && testimony == TESTIMONY_CONFIRMS; count++) {
        if (!finds_frame(&walk, frame, &place))
            testimony = TESTIMONY_DENIES;
        void *caller = API(void *, PyFrame_GetBack, void *)(frame);
        release(frame);
        frame = caller;
    }
    release(frame);
    if (testimony == TESTIMONY_CONFIRMS && !imported_atexit() && is_importing(view, state))
        return TESTIMONY_TOO_EARLY;
    return testimony;
}

enum testimony python_witness(const struct python_interpreter *interpreter)
{
    struct peek peek = peek_open(0);
    enum testimony testimony =
        compare(&(struct python_view){&interpreter->layout, &peek}, python_own_state(interpreter));
    peek_close(&peek);
    return testimony;
}

static void call_capsule(void *capsule)
{
    void *function = API(void *, PyCapsule_GetPointer, void *, const char *)(capsule, NULL);
    ((void (*)(void))function)();
}

static void *exit_callback(void *capsule, void *arguments)
{
    (void)arguments;
    call_capsule(capsule);
    API(void, Py_IncRef, void *)(capsule);
    return capsule;
}

/* A test's mock of atexit.register would keep the callback, and never run it. */
static void *genuine_register(void)
{
    void *module = imported_atexit();
    API(void, Py_IncRef, void *)(module);
    if (!module)
        module = API(void *, PyImport_ImportModule, const char *)("atexit");
    void *function =
        module ? API(void *, PyObject_GetAttrString, void *, const char *)(module, "register")
               : NULL;
    if (function && API(void *, PyCFunction_GetSelf, void *)(function) != module) {
        release(function);
        function = NULL;
    }
    release(module);
    return function;
}

/* The capsule calls the function as it dies, which covers every failure, and atexit._clear(). */
bool python_call_at_exit(void (*function)(void))
{
    enum { NO_ARGUMENTS = 4 };
    static struct {
        const char *name;
        void *(*function)(void *, void *);
        int flags;
        const char *doc;
    } method;
    method = (__typeof__(method)){"gpuprof_before_shutdown", exit_callback, NO_ARGUMENTS, NULL};

    void *capsule = API(void *, PyCapsule_New, void *, const char *,
                        void (*)(void *))((void *)function, NULL, call_capsule);
    if (!capsule)
        function();
    void *callback =
        capsule ? API(void *, PyCFunction_NewEx, void *, void *, void *)(&method, capsule, NULL)
                : NULL;
    void *add = callback ? genuine_register() : NULL;
    if (add)
        release(API(void *, PyObject_CallFunctionObjArgs, void *, ...)(add, callback, NULL));
    /* The import runs bytecode, and so signal handlers. A Ctrl-C must not be lost. */
    if (API(int, PyErr_ExceptionMatches, void *)(*(void **)symbols_first("PyExc_Exception")))
        API(void, PyErr_Clear, void)();
    release(add);
    release(callback);
    release(capsule);
    return !API(void *, PyErr_Occurred, void)();
}

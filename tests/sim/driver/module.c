#include "driver/module.h"

#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct table modules = {.object_bytes = sizeof(struct CUmod_st), .capacity = 1 << 18};
static struct table functions = {.object_bytes = sizeof(struct CUfunc_st), .capacity = 1 << 19};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct CUfunc_st *)a)->name, ((const struct CUfunc_st *)b)->name);
}

/* Takes `name` over. */
static CUfunction add_function(CUmodule module, char *name, uint64_t block_ns)
{
    CUfunction function = table_add(&functions);
    function->module = module;
    function->name = name;
    function->block_ns = block_ns;
    function->next = module->functions;
    module->functions = function;
    tsearch(function, &module->by_name, compare_names);
    return function;
}

static char *read_name(const char *text)
{
    text += strspn(text, " \t\n");
    size_t length = strcspn(text, "( \t\n");
    char *name = zeroed(length + 1, 1);
    for (size_t from = 0, to = 0; from < length; from++, to++) {
        name[to] = text[from];
        if (text[from] == '\\' && from + 2 < length) {
            name[to] = (char)strtol((char[]){text[from + 1], text[from + 2], 0}, NULL, 16);
            from += 2;
        }
    }
    return name;
}

static uint64_t read_duration(const char *text)
{
    static const char in_argument[] = "ns in argument";
    return strncmp(text, in_argument, sizeof in_argument - 1) ? strtoull(text, NULL, 10)
                                                              : NS_IN_ARGUMENT;
}

static void read_ptx(CUmodule module, const char *text)
{
    static const char duration[] = "// simcuda:", entry[] = ".entry";
    uint64_t block_ns = 0;
    for (; *text; text++) {
        if (*text == *duration && !strncmp(text, duration, sizeof duration - 1))
            block_ns = read_duration(text + sizeof duration);
        if (*text == *entry && !strncmp(text, entry, sizeof entry - 1)) {
            add_function(module, read_name(text + sizeof entry), block_ns);
            block_ns = 0;
        }
    }
}

static CUresult load(CUmodule *made, const char *image, CUcontext context)
{
    if (!made || !image)
        return CUDA_ERROR_INVALID_VALUE;
    bool is_binary = !strncmp(image, "\177ELF", 4) || !strncmp(image, "\x50\xed\x55\xba", 4);
    if (!is_binary && !strstr(image, ".version"))
        return CUDA_ERROR_INVALID_IMAGE;
    if (!is_binary && machine()->logs_ptx)
        log_text("ptx", 0, image);
    *made = table_add(&modules);
    (*made)->context = context;
    (*made)->is_text = !is_binary;
    if (!is_binary)
        read_ptx(*made, image);
    return CUDA_SUCCESS;
}

static CUresult load_file(CUmodule *made, const char *path, CUcontext context)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return CUDA_ERROR_FILE_NOT_FOUND;
    char *image = NULL;
    size_t capacity = 0;
    bool read = getdelim(&image, &capacity, '\0', file) > 0;
    CUresult result = read ? load(made, image, context) : CUDA_ERROR_INVALID_IMAGE;
    free(image);
    fclose(file);
    return result;
}

static void keep(void *function)
{
    (void)function;
}

static void remove_module(CUmodule module)
{
    tdestroy(module->by_name, keep);
    for (CUfunction function = module->functions; function; function = function->next) {
        /* Spoils the name, for whoever kept the pointer. */
        explicit_bzero(function->name, strlen(function->name));
        free(function->name);
        table_remove(&functions, function);
    }
    table_remove(&modules, module);
}

void modules_drop_context(CUcontext context)
{
    FOR_EACH(CUmodule, module, &modules)
        if (module->context == context)
            remove_module(module);
}

static CUresult check_module(CUmodule module)
{
    return table_has(&modules, module) && module->context ? CUDA_SUCCESS
                                                          : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult check_library(CUlibrary library)
{
    return table_has(&modules, library) && !((CUmodule)library)->context
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult unload(CUmodule module)
{
    if (!module->context)
        FOR_EACH(CUmodule, each, &modules)
            if (each->library == module)
                remove_module(each);
    remove_module(module);
    return CUDA_SUCCESS;
}

static CUresult find(CUfunction *function, CUmodule module, const char *name)
{
    if (!function || !name)
        return CUDA_ERROR_INVALID_VALUE;
    struct CUfunc_st key = {.name = (char *)name};
    CUfunction *found = tfind(&key, &module->by_name, compare_names);
    if (!found && module->is_text)
        return CUDA_ERROR_NOT_FOUND;
    return GIVE(function, found ? *found : add_function(module, strdup(name), 0));
}

/* A library as `context` has loaded it. */
static CUmodule instance(CUmodule library, CUcontext context)
{
    FOR_EACH(CUmodule, module, &modules)
        if (module->library == library && module->context == context)
            return module;
    CUmodule module = table_add(&modules);
    module->context = context;
    module->library = library;
    module->is_text = library->is_text;
    for (CUfunction kernel = library->functions; kernel; kernel = kernel->next)
        add_function(module, strdup(kernel->name), kernel->block_ns);
    return module;
}

static unsigned list(CUmodule module, CUfunction *found, unsigned room)
{
    unsigned count = 0;
    for (CUfunction function = module->functions; function; function = function->next, count++)
        if (count < room)
            found[count] = function;
    return count;
}

static CUresult enumerate(CUmodule module, CUfunction *found, unsigned room)
{
    if (!found)
        return CUDA_ERROR_INVALID_VALUE;
    list(module, found, room);
    return CUDA_SUCCESS;
}

bool function_exists(CUfunction function)
{
    return table_has(&functions, function);
}

void function_load(CUfunction function)
{
    if (function->loaded)
        return;
    CUcontext context = function->module->context;
    if (context)
        log_line("load api=%s device=%d", current_call->base, context->device);
    machine_sleep_until(machine_now_ns() + machine()->load_ns);
    function->loaded = true;
}

static CUresult check_function(CUfunction function)
{
    return function_exists(function) ? check_module(function->module) : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult check_kernel(CUkernel kernel)
{
    CUfunction function = (CUfunction)kernel;
    return function_exists(function) ? check_library((CUlibrary)function->module)
                                     : CUDA_ERROR_INVALID_HANDLE;
}

CUresult kernel_function(CUfunction *function, CUfunction kernel, CUcontext context)
{
    return find(function, instance(kernel->module, context), kernel->name);
}

ENTRY(cuModuleLoad, , 2000, CONTEXT, (CUmodule * made, const char *path),
      load_file(made, path, context_current()))
ENTRY(cuModuleLoadData, , 2000, CONTEXT, (CUmodule * made, const void *image),
      load(made, image, context_current()))
ENTRY(cuModuleLoadFatBinary, , 2000, CONTEXT, (CUmodule * made, const void *image),
      load(made, image, context_current()))
ENTRY(cuModuleLoadDataEx, , 2010, CONTEXT,
      (CUmodule * made, const void *image, unsigned count, CUjit_option *options, void **values),
      load(made, image, context_current()))
ENTRY(cuModuleUnload, , 2000, CONTEXT, (CUmodule module), check_module(module) ?: unload(module))
ENTRY(cuModuleGetFunction, , 2000, CONTEXT,
      (CUfunction * function, CUmodule module, const char *name),
      check_module(module) ?: find(function, module, name))
ENTRY(cuModuleGetFunctionCount, , 12040, CONTEXT, (unsigned *count, CUmodule module),
      check_module(module) ?: GIVE(count, list(module, NULL, 0)))
ENTRY(cuModuleEnumerateFunctions, , 12040, CONTEXT,
      (CUfunction * found, unsigned room, CUmodule module),
      check_module(module) ?: enumerate(module, found, room))

ENTRY(cuFuncGetName, , 12030, INITIALIZED, (const char **name, CUfunction function),
      check_function(function) ?: GIVE(name, function->name))
ENTRY(cuFuncGetModule, , 11000, INITIALIZED, (CUmodule * module, CUfunction function),
      check_function(function) ?: GIVE(module, function->module))
ENTRY(cuFuncSetAttribute, , 9000, CONTEXT,
      (CUfunction function, CUfunction_attribute attribute, int value), check_function(function))
ENTRY(cuFuncLoad, , 12040, CONTEXT, (CUfunction function),
      check_function(function) ?: (function_load(function), CUDA_SUCCESS))
#if CUDA_VERSION >= 12040
ENTRY(cuFuncIsLoaded, , 12040, CONTEXT, (CUfunctionLoadingState * state, CUfunction function),
      check_function(function) ?: GIVE(state, (CUfunctionLoadingState)function->loaded))
#endif

ENTRY(cuLibraryLoadData, , 12000, INITIALIZED,
      (CUlibrary * made, const void *image, CUjit_option *jit, void **jit_values,
       unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
      load((CUmodule *)made, image, NULL))
ENTRY(cuLibraryLoadFromFile, , 12000, INITIALIZED,
      (CUlibrary * made, const char *path, CUjit_option *jit, void **jit_values, unsigned jit_count,
       CUlibraryOption *options, void **values, unsigned count),
      load_file((CUmodule *)made, path, NULL))
ENTRY(cuLibraryUnload, , 12000, INITIALIZED, (CUlibrary library),
      check_library(library) ?: unload((CUmodule)library))
ENTRY(cuLibraryGetKernel, , 12000, INITIALIZED,
      (CUkernel * kernel, CUlibrary library, const char *name),
      check_library(library) ?: find((CUfunction *)kernel, (CUmodule)library, name))
ENTRY(cuLibraryGetModule, , 12000, CONTEXT, (CUmodule * module, CUlibrary library),
      check_library(library) ?: GIVE(module, instance((CUmodule)library, context_current())))
ENTRY(cuLibraryGetKernelCount, , 12040, INITIALIZED, (unsigned *count, CUlibrary library),
      check_library(library) ?: GIVE(count, list((CUmodule)library, NULL, 0)))
ENTRY(cuLibraryEnumerateKernels, , 12040, INITIALIZED,
      (CUkernel * found, unsigned room, CUlibrary library),
      check_library(library) ?: enumerate((CUmodule)library, (CUfunction *)found, room))
ENTRY(cuKernelGetFunction, , 12000, CONTEXT, (CUfunction * function, CUkernel kernel),
      check_kernel(kernel) ?: kernel_function(function, (CUfunction)kernel, context_current()))
ENTRY(cuKernelGetName, , 12030, INITIALIZED, (const char **name, CUkernel kernel),
      check_kernel(kernel) ?: GIVE(name, ((CUfunction)kernel)->name))
ENTRY(cuKernelGetLibrary, , 12050, INITIALIZED, (CUlibrary * library, CUkernel kernel),
      check_kernel(kernel) ?: GIVE(library, (CUlibrary)((CUfunction)kernel)->module))

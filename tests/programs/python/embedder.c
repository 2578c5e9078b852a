/* CPython from a shared library, which the test preloads. This is sanitized if the build is. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    int (*python)(int, char **) = (int (*)(int, char **))dlsym(RTLD_DEFAULT, "Py_BytesMain");
    if (!python)
        fputs("embedder: no libpython is preloaded\n", stderr);
    return python ? python(count, arguments) : 2;
}

"""Syncs under made-up stacks of files, which have no frame of this program beneath them."""

import _thread
import ast
import sys
import time

import cuda

SOURCE = "def {name}(rest): return rest[0](rest[1:]) if rest else cuda.sync_for(where)"


def function_in(file, name, where):
    scope = {"cuda": cuda, "where": where}
    exec(compile(SOURCE.format(name=name), file, "exec"), scope)
    return scope[name]


cuda.start()
# Each case has its files, outermost first, the index of the right one or None, and a function name.
for files, right, name in ast.literal_eval(sys.stdin.read()):
    where = None if right is None else (files[right], 1, name)
    functions = {file: function_in(file, name, where) for file in files}
    before = len(cuda.notes)
    sys.setrecursionlimit(5000)
    _thread.stack_size(1 << 24)
    _thread.start_new_thread(cuda.call_entered, ([functions[file] for file in files],))
    while len(cuda.notes) == before or _thread._count():
        time.sleep(0.001)
cuda.tell()

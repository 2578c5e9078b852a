"""A thread like autograd's syncs while others, which never call the driver, wait for it."""

import threading

import cuda

TORCH = """
import ctypes, time, cuda

def _engine_run_backward(entered, done):
    entered.append(None)
    done.acquire()
    done.release()

def thread_main(name, entered, count, where, done):
    ctypes.CDLL(None).prctl(15, name)
    cuda.enter()
    while len(entered) < count:
        time.sleep(0.001)
    cuda.sync_for(where)
    done.release()
"""
exec(compile(TORCH, "/opt/site-packages/torch/autograd.py", "exec"), torch := {})


def here(entered, done):
    torch["_engine_run_backward"](entered, done)


def there(entered, done):
    torch["_engine_run_backward"](entered, done)


def backward(on_main, on_threads, expected, name=b"pt_autograd_0"):
    entered, done = [], threading.Lock()
    done.acquire()
    where = expected and (__file__, expected.__code__.co_firstlineno + 1, expected.__name__)
    threads = [threading.Thread(target=each, args=(entered, done)) for each in on_threads]
    arguments = (name, entered, len(threads) + bool(on_main), where, done)
    # In the interpreter's list, it has threads on both sides.
    threads.insert(1, threading.Thread(target=torch["thread_main"], args=arguments))
    for thread in threads:
        thread.start()
    if on_main:
        on_main(entered, done)
    for thread in threads:
        thread.join()


cuda.start()
backward(here, [], here)
backward(None, [there], there)
backward(here, [here, here], here)
backward(here, [there], None)
backward(None, [here, there], None)
backward(None, [], None)
backward(here, [], None, name=b"another")
cuda.tell()

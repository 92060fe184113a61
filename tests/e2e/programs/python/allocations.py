"""Allocates in ways that try a reader of Python's frames: allocations.py SCENE"""

import ctypes
import os
import signal
import sys
import threading
import time
import zlib

BIG = 10_000


def replaced():
    """Function number N takes its forerunner's addresses, and allocates N times. Two in a row
    differ only in their names, their files or their lines."""
    for _ in range(20):
        for number, (name, file, line) in enumerate(
                [("aa", "one", 1), ("bb", "one", 1), ("bb", "two", 1), ("bb", "two", 2)], 1):
            names = {"size": BIG}
            source = "def made_%s():\n%s return b'x' * size" % (name, "\n" * (line - 1))
            exec(compile(source, "file_" + file, "exec"), names)
            function = names.pop("made_" + name)
            for _ in range(number):
                function()
            del function


def edited():
    """The two functions differ only in their last line, which is far from their first."""
    for _ in range(20):
        for gap in 0, 1:
            names = {"size": BIG}
            source = "def made():\n" + " a = size\n" * 40 + "\n" * gap + " return b'x' * size"
            exec(compile(source, "file", "exec"), names)
            function = names.pop("made")
            for _ in range(1 + 2 * gap):
                function()
            del function


def repeated():
    for _ in range(20_000):
        b"x" * BIG


def with_gil():
    """It renames its thread on the way."""
    for number in range(200):
        if number == 20:
            threading.current_thread().name = "with_gil"
        b"x" * BIG


def without_gil():
    libc = ctypes.CDLL(None)
    libc.strdup.restype = ctypes.c_void_p
    for _ in range(200):
        libc.free(ctypes.c_void_p(libc.strdup(b"x" * BIG)))


def threads():
    """Each round's thread states take the addresses of the last round's."""
    for _ in range(3):
        workers = [threading.Thread(target=with_gil),
                   threading.Thread(target=without_gil, name="without_gil")]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()


def forever(depth):
    """Deep enough for its frames to have mappings of their own."""
    if depth:
        forever(depth - 1)
    while depth == 0:
        zlib.compress(b"x" * BIG)


def exits():
    """The interpreter is finalized under threads that allocate, here and in a child."""
    signal.signal(signal.SIGALRM, lambda *_: b"x" * BIG)
    with_gil()
    child = os.fork()
    signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
    for _ in range(3):
        threading.Thread(target=forever, args=[300], daemon=True).start()
    with_gil()
    time.sleep(0.05)
    assert not child or os.waitpid(child, 0)[1] == 0
    signal.setitimer(signal.ITIMER_REAL, 0)


globals()[sys.argv[1]]()

"""Maps memory in many kinds of places, and prints the traceback of each as JSON."""

import asyncio
import json
import mmap
import sys
import threading

tracebacks, blocks = [], []


def here():
    blocks.append(mmap.mmap(-1, 3 << 20, mmap.MAP_PRIVATE))
    frame, frames = sys._getframe(1), []
    while frame:
        code = frame.f_code
        frames.insert(0, [getattr(code, "co_qualname", code.co_name), code.co_filename,
                          frame.f_lineno])
        frame = frame.f_back
    tracebacks.append(frames)
    return 0


class Größe:
    def __init__(self, wanted):
        if wanted:
            here()

    @property
    def 大小(self):
        return [here()
                for _ in range(2)]


def generator():
    try:
        yield here()
    except KeyError:
        yield here()


def delegating():
    yield from generator()


async def coroutine():
    await asyncio.sleep(0)
    here()


async def awaiting():
    await asyncio.gather(coroutine())
    await coroutine()


def recurse(depth):
    return recurse(depth - 1) if depth else here()


def recurse_through_c(depth):
    return sum(map(recurse_through_c, [depth - 1])) if depth else here()


def far_apart():
    """Long steps in both directions, in a line table of many kilobytes."""
    source = ("def long():\n for i in range(2):\n  here()\n" + "  i = i + i * i - i * i\n" * 1500
              + "\n" * 700 + "  max(i,\n" + "\n" * 300 + "here(),\nkey=lambda _: here())\nlong()")
    exec(compile(source, "/🐍/" + "long/" * 40 + "file.py", "exec"), {"here": here})


class Text(str):
    """Its characters lie outside the object."""


def named_by_a_subclass():
    for name in "plain", "größe", "大" * 300:
        code = compile("here()", Text(f"/{name}.py"), "exec")
        names = {key: Text(name) for key in ("co_name", "co_qualname") if hasattr(code, key)}
        exec(code.replace(**names))


def main():
    for round in range(200):  # so that the interpreter specializes the call
        Größe(round == 199)
    Größe(False).大小
    steps = delegating()
    next(steps)
    steps.throw(KeyError())
    asyncio.run(awaiting())
    recurse(1000)
    recurse_through_c(40)
    far_apart()
    named_by_a_subclass()
    thread = threading.Thread(target=far_apart, name="a name of more than 15 bytes, ü")
    thread.start()
    thread.join()


sys.setrecursionlimit(2000)
main()
print(json.dumps(tracebacks))

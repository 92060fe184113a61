"""Works while its list of threads is a loop and its outermost frame makes no sense."""

import ctypes
import sys

word = ctypes.c_size_t.from_address


def descend(depth):
    if depth:
        return descend(depth - 1)
    link, code = word(state + 8), code_slot.value  # PyThreadState.next
    link.value, code_slot.value = state, id(None)
    for _ in range(4_000_000):
        pass
    link.value, code_slot.value = 0, code


ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_size_t
state, frame = ctypes.pythonapi.PyThreadState_Get(), sys._getframe()
record = word(id(frame) + 24).value  # PyFrameObject.f_frame
code_slot = next(slot for slot in map(word, range(record, record + 64, 8))
                 if slot.value & ~3 == id(frame.f_code))
sys.setrecursionlimit(3000)
descend(1900)

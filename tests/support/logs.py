"""Writes logs from docs/internals/log-format.md alone, sharing no code with the product."""

import struct
import zlib
from pathlib import Path

import zstandard

MAGIC = b"\x89PROF\r\n\x1a"
HEADER_BYTES = 52
MS = 1_000_000
START_UNIX_NS = 1_700_000_000 * 10**9

(RUN, PROCESS, PROPERTY, RECORDING, THREAD, THREAD_TIME, PROCESS_TIME, MODULE, SYMBOL, CODE_FRAME,
 LABEL_FRAME, STACK, SAMPLE, LOST, NOTICE, END, MARKER, CAUSE, STALL,
 LOST_MARKERS, METRIC, EVENT, LOST_EVENTS) = range(1, 24)
CONDITIONS, CHILDREN_TIME, CHILD_END = 25, 26, 27
HEAP, HEAP_SITE, HEAP_MOMENT, HEAP_CHANGE, HEAP_LOSS, RESIDENT = range(28, 34)
LOCKS, WAIT, HOLD, OPEN_WAIT, LOST_WAITS = range(34, 39)
LINES = 39
MUTEX, RWLOCK, SPIN_LOCK, LIBC_LOCK, FUTEX, CONDITION, SEMAPHORE, BARRIER, JOIN = range(9)
EXACT, HAS_DEADLINE, GAVE_UP, SIGHTED, LIKE_A_LOCK = 1, 2, 4, 8, 16
NAMED_MODULE, NAMED_ADDRESS = 64, 65
(BLOCKED, NO_CLOCK, KERNEL_UNTIMED, AFTER_LAST_TICK, DEEP_STACK, HELD_UP, HANDOVER, BEFORE_PERF,
 PERF_OFF, PERF_DENIED, TICKED, QUEUED, WATCHED, IN_STEP) = range(14)
USER, KERNEL, WAITING, RUNNABLE = range(4)
COUNT, NANOSECONDS, BYTES = range(3)
TIMER, PERF, WALL = range(3)
MAIN, NO_FILE, GENERATED, PROFILER = 1, 2, 4, 8
BY_CFI, BY_SCAN = 1, 4
BY_EXIT, BY_EXEC, BY_STOP, BY_ROTATION, BY_PAUSE = range(5)
I386, ARM, X86_64, AARCH64 = 3, 40, 62, 183


def number(value):
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7f | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def signed(value):
    return 2 * value if value >= 0 else -2 * value - 1


def field(value):
    if isinstance(value, int):
        return number(value)
    data = value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")
    return number(len(data)) + data


def record(kind, *fields):
    body = b"".join(map(field, fields))
    return number(kind) + number(len(body)) + body


def chunk(payload, run=1, stream=0, sequence=0, version=1, compress=True, payload_bytes=None,
          flags=0):
    stored = zstandard.compress(payload, 1) if compress else payload
    header = MAGIC + struct.pack("<HHIQQIIII", version, compress, sequence, run, stream,
                                 len(stored),
                                 payload_bytes or len(payload), flags, zlib.crc32(stored))
    return header + struct.pack("<I", zlib.crc32(header)) + stored


def read_chunks(data):
    """Yields the run, stream, sequence number and payload of each chunk of an undamaged log."""
    while data:
        _, codec, sequence, run, stream, stored_bytes = struct.unpack_from("<HHIQQI", data, 8)
        stored, data = data[HEADER_BYTES:][:stored_bytes], data[HEADER_BYTES + stored_bytes:]
        payload = zstandard.decompress(stored, 16 << 20) if codec else stored
        yield run, stream, sequence, payload


class Fields:
    """Reads numbers and strings from a payload or a record."""

    def __init__(self, data):
        self.data, self.at = data, 0

    def remain(self):
        return self.at < len(self.data)

    def number(self):
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7f) << shift
            shift += 7
            if byte < 0x80:
                return value

    def string(self):
        length = self.number()
        self.at += length
        return self.data[self.at - length:self.at]

    def text(self):
        return self.string().decode()


class Log:
    """A run. Its chunks stay in a list, so that a test can drop or damage some."""

    def __init__(self, run=1):
        self.run = run
        self.streams = []
        self.chunks = [chunk(record(RUN, START_UNIX_NS, 0, 100, 1), run, compress=False)]

    def process(self, name="app", **details):
        self.streams.append(Stream(self, len(self.streams) + 1, name, **details))
        return self.streams[-1]

    def save(self, path):
        """Ends the streams that are still open, and writes the file."""
        for stream in self.streams:
            if stream.is_open:
                stream.end()
        Path(path).write_bytes(b"".join(self.chunks))
        return path


class Stream:
    """A process image. Thread 1 is its main thread."""

    def __init__(self, log, identity, name, pid=100, key=None, arguments=None, host="box",
                 wall=False, hz=1000, start_at=0, settings=None, image_key=0, machine=X86_64,
                 has_time=True, parent_pid=1):
        self.log, self.identity, self.now = log, identity, start_at
        self.pending, self.sequence, self.last_sample_at, self.is_open = [], 0, 0, True
        self.last_ids, self.functions, self.stacks, self.modules = {}, {}, {}, {}
        self.last_event_at = 0
        self.clock = WALL if wall else PERF
        arguments = arguments or [name]
        settings = {"clock": "auto", **(settings or {})}
        self.add(PROCESS, START_UNIX_NS, start_at, pid, parent_pid, key or pid, machine,
                 4 if machine in (I386, ARM) else 8, host, name, f"/opt/{name}", len(arguments),
                 *arguments, image_key)
        self.add(RECORDING, start_at, int(wall) if has_time else 2, hz, 4 * MS, len(settings),
                 *(word for pair in settings.items() for word in pair))
        self.thread(name, pid, 0 if image_key else None)
        self.heartbeat_at = None

    def add(self, kind, *fields):
        self.pending.append(record(kind, *fields))

    def next_id(self, series, count=1):
        self.last_ids[series] = self.last_ids.get(series, 0) + count
        return self.last_ids[series] - count + 1

    def define(self, kind, *fields):
        identity = self.next_id(CODE_FRAME if kind == LABEL_FRAME else kind)
        self.add(kind, identity, *fields)
        return identity

    def thread(self, name, tid, start_at=None):
        return self.define(THREAD, tid, self.now if start_at is None else start_at, name)

    def label(self, name, site=0):
        return self.define(LABEL_FRAME, name, "", 0, 0, site)

    def runtime_function(self, name, file, line):
        return self.define(LABEL_FRAME, name, file, line, 1, 0)

    def module(self, path, build_id=b"", flags=0, file_bytes=0, mtime_ns=0):
        return self.define(MODULE, flags, path, build_id, 0x7f0000000000, 0, 1 << 32, file_bytes,
                           mtime_ns)

    def frame(self, module, address, is_return=False, trust=BY_CFI, function_start=None):
        offset = 0 if function_start is None else 1 + address - function_start
        return self.define(CODE_FRAME, module, address, int(is_return), trust, offset)

    def function(self, name, module="app", flags=NO_FILE, trust=BY_CFI):
        """A frame in a made-up function, which a SYMBOL record names."""
        if module not in self.modules:
            self.modules[module] = self.module(f"/nowhere/{module}", flags=flags)
        key = (name, module, trust)
        if key not in self.functions:
            address = 0x1000 * (len(self.functions) + 1)
            self.add(SYMBOL, self.modules[module], address, 0x100, name)
            self.functions[key] = self.frame(self.modules[module], address + 8, trust=trust)
        return self.functions[key]

    def stack(self, frames):
        """`frames` is "main;work", or a list of names and frame ids."""
        frames = frames.split(";") if isinstance(frames, str) else frames
        frames = tuple(f if isinstance(f, int) else self.function(f) for f in frames)
        if frames and frames not in self.stacks:
            first = self.next_id(STACK, len(frames))
            self.add(STACK, first, 0, len(frames), *frames)
            self.stacks[frames] = first + len(frames) - 1
        return self.stacks.get(frames, 0)

    def sample(self, frames, count=1, weight_ns=MS, thread=1, state=USER, clock=None, walk_end=0):
        """Adds samples, one after the other in time."""
        stack = self.stack(frames)
        for _ in range(count):
            self.now += weight_ns
            step = self.now - self.last_sample_at
            self.last_sample_at = self.now
            self.add(SAMPLE, thread, signed(step), stack, weight_ns,
                     state, self.clock if clock is None else clock, walk_end,
                     0 if self.heartbeat_at is None else self.now - self.heartbeat_at)
        return self

    def metric(self, name, unit, meaning=""):
        return self.define(METRIC, name, unit, meaning)

    def event(self, frames, values, count=1, thread=1, exact=False):
        """Adds events, 1 ms apart. `values` maps the ids of metrics to numbers."""
        stack = self.stack(frames)
        for _ in range(count):
            self.now += MS
            self.add(EVENT, thread, signed(self.now - self.last_event_at), stack, 0, int(exact),
                     len(values), *(word for pair in values.items() for word in pair))
            self.last_event_at = self.now
        return self

    def begin_heap(self, held=None):
        """`held` is what an earlier stream has left, as `hold` takes it."""
        self.add(HEAP, 0)
        self.sites, self.held = {}, {}
        return self.hold(held or {}, ms=0, is_new=False)

    def hold(self, levels, ms=1, thread=1, is_new=True, error=0, source=0):
        """A moment, `ms` after the last. `levels` maps "main;work" to the bytes it now holds."""
        self.add(HEAP_MOMENT, self.wait(ms).now)
        for frames, held in levels.items():
            if (frames, thread) not in self.sites:
                self.sites[frames, thread] = self.define(HEAP_SITE, thread, self.stack(frames), 0,
                                                         source)
            site = self.sites[frames, thread]
            gained = max(held - self.held.get(site, 0), 0) * is_new
            self.held[site] = held
            self.add(HEAP_CHANGE, site, held, int(held > 0), gained, int(gained > 0), 0, error,
                     error)
        return self

    def see_locks(self):
        self.add(LOCKS, self.now)
        return self

    def variable(self, name):
        """A frame for a global lock, whose name is embedded."""
        if (name, "variable") not in self.functions:
            address = zlib.crc32(name.encode(errors="surrogateescape"))
            self.add(NAMED_MODULE, "/nowhere/data", b"data", 0, 0, 2)
            self.add(NAMED_ADDRESS, address, address, 1, name, "", 0, "", 0)
            self.functions[name, "variable"] = self.frame(self.module("/nowhere/data", b"data"),
                                                          address)
        return self.functions[name, "variable"]

    def lock_subject(self, frames, kind=MUTEX, flags=EXACT, episode=0, variable=0):
        variable = self.variable(variable) if isinstance(variable, str) else variable
        return self.stack(frames), 0, kind, flags, episode, variable

    def waited(self, frames, ms, thread=1, weight_ms=None, record=WAIT, **details):
        """A wait that ends now. `details` are those of `lock_subject`."""
        if weight_ms is not None:
            details = {"flags": 0, **details}
        self.add(record, thread, self.now, round(ms * MS),
                 round((ms if weight_ms is None else weight_ms) * MS),
                 *self.lock_subject(frames, **details))
        return self

    def released(self, frames, ms, thread=1, **details):
        return self.waited(frames, ms, thread, record=HOLD, **details)

    def contend(self, waiter, holder, ms, held_ms=None, threads=(1, 2), **details):
        """An episode of its own, which starts now. The threads are the waiter and the holder."""
        details = {"episode": self.next_id(WAIT), **details}
        self.wait(ms).released(holder, held_ms or ms, threads[1], **details)
        return self.waited(waiter, ms, threads[0], **details)

    def hangs(self, frames, thread=1, holders=(), **details):
        """A wait that starts now. A holder is its thread, its tid and the frames where it is."""
        self.add(OPEN_WAIT, thread, self.now, *self.lock_subject(frames, **details), len(holders),
                 *(word for holder, tid, place in holders
                   for word in (holder, tid, self.stack(place), 0, 0)))
        return self

    def wait(self, ms):
        self.now += ms * MS
        return self

    def heartbeat(self, thread=1, idle=False):
        if self.heartbeat_at is not None and self.now - self.heartbeat_at >= 10 * MS:
            self.add(STALL, thread, self.heartbeat_at, self.now - self.heartbeat_at)
        self.heartbeat_at = None if idle else self.now
        return self

    def marker(self, name, text="", ms=None, frames=None, cause=0, thread=1, walk_end=0):
        """An instant, or an interval of `ms` that ends now."""
        flags = (ms is not None) + 2 * (frames is not None)
        stack, duration_ns = self.stack(frames or []), (ms or 0) * MS
        self.add(MARKER, thread, self.now - duration_ns, duration_ns, flags, name, text, stack,
                 walk_end, cause)
        return self

    def cause(self, number, frames, thread=1):
        self.add(CAUSE, number, thread, self.now, self.stack(frames), 0)
        return self

    def charge(self, thread_ms, other_ms=0, startup_ms=0, loading_ms=0):
        """Records the kernel's CPU times: a list for threads 1, 2..., and what no thread has."""
        for thread, cpu_ms in enumerate(thread_ms, 1):
            self.add(THREAD_TIME, thread, self.now, cpu_ms * MS, 0)
        self.add(PROCESS_TIME, self.now, (sum(thread_ms) + other_ms) * MS, MS, startup_ms * MS,
                 loading_ms * MS)
        return self

    def conditions(self, ms_by_condition, thread=1):
        self.add(CONDITIONS, thread, len(ms_by_condition),
                 *(word for kind, ms in ms_by_condition.items() for word in (kind, ms * MS)))
        return self

    def flush(self):
        self.log.chunks.append(chunk(b"".join(self.pending), self.log.run, self.identity,
                                     self.sequence))
        self.pending, self.last_sample_at, self.last_event_at = [], 0, 0
        self.sequence += 1

    def end(self, reason=BY_EXIT):
        self.add(END, self.now, reason)
        self.crash()

    def crash(self):
        self.flush()
        self.is_open = False


def simple_log(path, samples, run=1, **details):
    """A log of one thread. `samples` maps "main;work" to its milliseconds."""
    log = Log(run)
    process = log.process(**details)
    for stack, count in samples.items():
        process.sample(stack, count)
    process.charge([sum(samples.values())])
    return log.save(path)


def heap_log(path, run=1, has_time=True, table_blocks=10):
    """Bytes and counts, and time unless told otherwise. Each ranks the functions differently."""
    log = Log(run)
    process = log.process(has_time=has_time)
    process.add(PROPERTY, "rank", "0")
    size = process.metric("allocated", BYTES, "allocated memory")
    calls = process.metric("allocations", COUNT, "allocations")
    process.event("main;load;grow_table", {size: 1 << 20, calls: 1}, table_blocks, exact=True)
    process.event("main;parse;new_node", {size: 64_000, calls: 1000}, 30)
    if has_time:
        process.heartbeat().sample("main;compute", 200).heartbeat(idle=True)
    process.charge([250])
    return log.save(path)


def rich_log(real_file=None):
    """A small log with every kind of record. One frame lies in `real_file`, if there is one."""
    log = Log()
    for pid, start_ms, wall in (100, 0, False), (101, 0, False), (101, 90, True):
        process = log.process(pid=pid, arguments=["app", "-x"], image_key=pid, wall=wall,
                              start_at=start_ms * MS,
                              settings={"stacks": "labels"} if wall else None)
        process.add(PROPERTY, "rank", str(pid - 100))
        worker = process.thread("worker", 200, 0)
        guess = process.function("guess", trust=BY_SCAN)
        process.heartbeat().sample("main;_ZN1a1bIiEEvT_", 3, 4 * MS).heartbeat(idle=True)
        process.sample("main;main", 2, state=KERNEL)
        process.sample("main;wait", thread=worker, state=WAITING)
        named = process.module("/nowhere/named", b"id", MAIN)
        process.add(NAMED_MODULE, "/nowhere/named", b"id", 0, 0, 2)
        process.add(NAMED_ADDRESS, 8, 0, 2, "main", "a.c", 3, "a.c", 1, "in", "a.c", 9, "a.c", 8)
        process.add(NAMED_ADDRESS, 4, 0, 2, "main", "a.c", 2, "a.c", 1,
                    "prof_label_push", "libprof.h", 1, "libprof.h", 1)
        labelled = [process.frame(named, 8), process.label("request", process.frame(named, 4))]
        process.sample(labelled).sample([*labelled, process.runtime_function("f", "a.lua", 3)])
        process.sample([*labelled, guess, process.frame(0, 77)], thread=worker, walk_end=3)
        if real_file:
            real = process.module(real_file, file_bytes=real_file.stat().st_size,
                                  mtime_ns=real_file.stat().st_mtime_ns)
            process.sample([process.frame(real, 0x6000, True, function_start=0x5ff0)])
        process.cause(pid, labelled, worker).marker("mark", "text", 2, "main", cause=101)
        size, calls = process.metric("size", BYTES, "memory"), process.metric("calls", COUNT)
        process.event(labelled, {size: 4096, calls: 2}).event("main", {size: 9}, exact=True)
        process.begin_heap({"main;old": 70}).hold({"main;a": 5000, "main;old": 0}, error=9)
        process.hold({"main;map": 4096}, source=1, thread=worker).hold({"main;a": 300})
        process.add(HEAP_LOSS, 5, 2, 100, 50)
        process.add(RESIDENT, process.now, 1 << 20, 1 << 19, 0, 1 << 21, 1 << 18)
        process.see_locks().contend("main;a", labelled, 3, 1, variable="g[1].lock")
        process.contend("main;a", "main;b", 2, kind=FUTEX, flags=LIKE_A_LOCK)
        process.contend("main;std::sync::Condvar::wait", "main;b", 2, kind=FUTEX)
        process.waited("main;malloc", 0, weight_ms=4, kind=LIBC_LOCK, flags=SIGHTED)
        process.hangs("main;a", 1, [(worker, 200, "main;b"), (0, 7, [])], episode=50)
        process.hangs("main;b", worker, [(1, pid, [])], kind=JOIN).wait(2).see_locks()
        process.add(LOST_WAITS, 1, 5, 2, MS)
        process.add(LINES, 1, 12, 0, 2, "main", "a.c", 4, "a.c", 1, "in", "a.c", 9, "a.c", 8)
        process.add(LOST_EVENTS, 1, 5, 2, 1, size, 64)
        process.add(LOST, 1, 5, 2, MS)
        process.add(LOST_MARKERS, 1, 5, 2)
        process.conditions({BLOCKED: 2, PERF_OFF: 12, TICKED: 8, WATCHED: 9, IN_STEP: 5, 99: 1})
        process.add(NOTICE, 5, 1, "refused")
        process.charge([19, 4], 3, 1).end(BY_STOP)
    return log

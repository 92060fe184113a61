"""Uses each of multiprocessing's ways to start workers, a subprocess and a timer of its own."""

import multiprocessing
import signal
import subprocess
import sys


def sum_of_squares(count):
    return sum(number * number for number in range(count))


def main():
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, pool.map(sum_of_squares, range(100_000, 100_004)), flush=True)
    print(subprocess.run(["sh", "-c", "kill -PROF $$"]).returncode)

    ticks = []
    print(signal.signal(signal.SIGPROF, lambda number, _frame: ticks.append(number)))
    signal.setitimer(signal.ITIMER_PROF, 0.02)
    while not ticks:
        sum_of_squares(1000)
    sum_of_squares(500_000)
    print(ticks, "finished")
    return 2


if __name__ == "__main__":
    sys.exit(main())

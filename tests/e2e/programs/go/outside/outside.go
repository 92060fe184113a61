// Spends its time where a perf event's copy does not hold all callers.
package main

// #cgo CFLAGS: -O2 -fomit-frame-pointer
// int c_left(void), c_right(void), c_calls_back(void);
import "C"

import (
	"syscall"
	"time"
)

var sink int

//go:noinline
func spin() {
	for i := 0; i < 1000000; i++ {
		sink += i
	}
}

//go:noinline
func descend(depth int, work func()) int {
	if depth == 0 {
		work()
		return 0
	}
	return descend(depth-1, work) + 1
}

func usedTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func repeat(work func()) {
	for start := usedTime(); usedTime()-start < 120*time.Millisecond; {
		work()
	}
}

//go:noinline
func left() { C.c_left() }

//go:noinline
func right() { C.c_right() }

//export calledBack
func calledBack() C.int {
	spin()
	return 0
}

//go:noinline
func callBack() { C.c_calls_back() }

//go:noinline
func deep() { descend(5000, func() { repeat(spin) }) }

// The clock is read on the system stack.
//
//go:noinline
func clock() {
	for i := 0; i < 1000; i++ {
		sink += time.Now().Nanosecond()
	}
}

//go:noinline
func deepClock() { descend(300, func() { repeat(clock) }) }

//go:noinline
func grow(done chan int) { done <- descend(500, func() {}) }

func main() {
	repeat(func() { left(); right() })
	repeat(callBack)
	deep()
	deepClock()
	done := make(chan int)
	repeat(func() { go grow(done); <-done })
}

// Goroutines that call C, a caught fault, a child process, and Go's own SIGPROF profiler.
package main

/*
static unsigned long mix(unsigned long state) {
	for (int step = 0; step < 20000000; step++)
		state = state * 2654435761 + (state >> 7);
	return state;
}
*/
import "C"

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
)

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func computeInParallel() (total uint64) {
	results := make(chan uint64)
	for seed := 1; seed <= 3; seed++ {
		go func(seed int) { results <- uint64(C.mix(C.ulong(seed))) + uint64(fibonacci(32)) }(seed)
	}
	runtime.GC()
	return <-results + <-results + <-results
}

func readThrough(pointer *int) {
	defer func() { fmt.Println(recover()) }()
	fmt.Println(*pointer)
}

func main() {
	fmt.Println(computeInParallel())
	readThrough(nil)
	fmt.Println(exec.Command("sh", "-c", "exit 7").Run())
	fmt.Println(pprof.StartCPUProfile(io.Discard), computeInParallel())
	pprof.StopCPUProfile()
	fmt.Println(computeInParallel())
	fmt.Println("finished")
	os.Exit(2)
}

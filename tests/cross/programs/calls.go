// Computes for about 0.3 s, two calls below main.
package main

var sum int

//go:noinline
func inner() {
	for i := 0; i < 1000000; i++ {
		sum += i % 7
	}
}

//go:noinline
func outer() { inner() }

func main() {
	for i := 0; i < 300; i++ {
		outer()
	}
}

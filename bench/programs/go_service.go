// An HTTP server on loopback and its clients, which make garbage. Prints the CPU seconds used.
package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"syscall"
)

func serve(writer http.ResponseWriter, _ *http.Request) {
	rows := map[string][]int{}
	for i := 0; i < 100; i++ {
		rows[fmt.Sprint("row ", i)] = make([]int, i%8)
	}
	json.NewEncoder(writer).Encode(rows)
}

func ask(server *httptest.Server, group *sync.WaitGroup) {
	defer group.Done()
	for i := 0; i < 2000; i++ {
		response, err := server.Client().Get(server.URL)
		if err != nil {
			panic(err)
		}
		var rows map[string][]int
		json.NewDecoder(response.Body).Decode(&rows)
		response.Body.Close()
	}
}

func main() {
	server := httptest.NewServer(http.HandlerFunc(serve))
	var group sync.WaitGroup
	group.Add(2)
	go ask(server, &group)
	go ask(server, &group)
	group.Wait()
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	fmt.Println(float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9)
}

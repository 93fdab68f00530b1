package main

import "sync/atomic"

type Worker struct{ id, done int64 }

var totals struct{ hits, misses atomic.Int64 }

//go:noinline
func count(workers []Worker, index int) {
	for i := 0; i < 10000000; i++ {
		atomic.AddInt64(&workers[index].done, 1)
		totals.misses.Add(1)
	}
}

var kept []Worker

func main() {
	kept = make([]Worker, 3)
	count(kept, 1)
}

// Saxpy calls a kernel from Go. In a copy of this folder, with hpart on PATH:
//
//	go work init . PREFIX/share/hpart/go
//	go generate
//	go run .
package main

//go:generate hpart compile blas.cl --lang go

import (
	"fmt"
	"log"

	hpart "github.com/hpart/hpart/runtime"
)

func main() {
	x := make([]float32, 1<<16)
	y := make([]float32, 1<<16)
	for i := range x {
		x[i], y[i] = float32(i), 1
	}

	ctx, err := hpart.Open(hpart.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := BlasSaxpy(ctx, hpart.Range1D(len(x)), 2, x, y); err != nil {
		log.Fatal(err)
	}
	if err := ctx.Close(); err != nil {
		log.Fatal(err)
	}

	for i := range y {
		if y[i] != 2*x[i]+1 {
			log.Fatalf("y[%d] is wrong", i)
		}
	}
	fmt.Println("ok")
}

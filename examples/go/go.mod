module example.com/saxpy

go 1.25.0

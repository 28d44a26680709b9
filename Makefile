# make           build/hpart, build/libhpart.so and build/include/hpart.h
# make demo      compile a kernel, build its launcher, run it and check the result
# make examples  build/polynomial, build/tour-c and build/tour-go
# make test      run all tests
# make lint      run gofmt, go vet and golangci-lint
#
# Each installs the system packages that it lacks, on Debian and Ubuntu.

GO ?= go
GOLANGCI_LINT ?= golangci-lint
CFLAGS ?= -O2
WARNINGS := -std=c99 -Wall -Wextra -Wpedantic
SONAME := libhpart.so.1
SETUP := sh packaging/setup.sh

# Programs find the library beside themselves, so build/ can be copied elsewhere.
LINK = $(CC) $(WARNINGS) $(CFLAGS) -Ibuild/include -Ibuild/gen -Iexamples/plain -o $@ $(filter %.c,$^) \
	$(LDFLAGS) -Lbuild -Wl,-rpath,'$$ORIGIN' -lhpart -lm
LIBRARY := build/libhpart.so build/include/hpart.h
PLAIN := examples/plain/plain.c examples/plain/plain.h

.PHONY: all demo examples test lint clean always need-compiler need-headers need-driver need-test-tools
.DELETE_ON_ERROR:
.SECONDARY:

all: build/hpart $(LIBRARY)

# The go command knows best what is out of date.
build/hpart: always | need-compiler
	$(GO) build -ldflags="-X main.commit=$$(git describe --always --dirty 2>/dev/null)" -o $@ ./cmd/hpart

build/$(SONAME): always | need-compiler
	CGO_ENABLED=1 $(GO) build -buildmode=c-shared -o $@ \
		-ldflags="-extldflags '-Wl,-soname,$(SONAME) -Xlinker \"--version-script=$$PWD/cmd/libhpart/exports.map\"'" ./cmd/libhpart
	@rm -f build/libhpart.so.h

build/libhpart.so: | build/$(SONAME)
	ln -sf $(SONAME) $@

build/include/hpart.h: cmd/libhpart/hpart.h
	@mkdir -p $(@D)
	cp $< $@

vpath %.cl examples/demo examples/polynomial examples/tour

build/gen/%_hpart.c: %.cl build/hpart
	build/hpart compile $< -o $(@D)

# The bytes of a kernel, for the examples that also run it through plain OpenCL.
build/gen/%.cl.inc: %.cl
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

build/demo: examples/demo/main.c build/gen/ripple_hpart.c $(LIBRARY)
	$(LINK)

build/polynomial: examples/polynomial/main.c build/gen/polynomial_hpart.c build/gen/polynomial.cl.inc $(PLAIN) $(LIBRARY) | need-headers
	$(LINK) -lOpenCL

build/tour-c: examples/tour/c/main.c build/gen/tour_hpart.c build/gen/tour.cl.inc $(PLAIN) $(LIBRARY) | need-headers
	$(LINK) -lOpenCL

build/tour-go: build/hpart
	build/hpart compile examples/tour/tour.cl --lang go -o examples/tour/go
	$(GO) build -o $@ ./examples/tour/go

examples: build/polynomial build/tour-c build/tour-go

demo: need-driver build/demo
	build/hpart devices
	build/demo
	@if [ "$$(build/hpart devices | wc -l)" -eq 2 ] && [ -z "$$HPART_DEVICES" ]; then \
		echo; echo "This machine has one device. To show a split, here it is opened twice:"; \
		echo "HPART_DEVICES=0,0 HPART_SPLIT=30,70 build/demo"; \
		HPART_DEVICES=0,0 HPART_SPLIT=30,70 build/demo; \
	fi

test: need-test-tools examples
	$(GO) test -timeout 20m ./...
	build/polynomial 16 1
	build/tour-c 10
	build/tour-go -largest 10

lint: | need-compiler
	@unformatted=$$("$$($(GO) env GOROOT)/bin/gofmt" -l .) && \
		if [ -n "$$unformatted" ]; then echo "gofmt would change:" $$unformatted; exit 1; fi
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...

clean:
	rm -rf build

# A chain, so that under make -j only one package manager runs at a time.
need-compiler:
	@$(SETUP) compiler
need-driver: need-compiler
	@$(SETUP) driver
need-headers: need-driver
	@$(SETUP) headers
need-test-tools: need-headers
	@$(SETUP) pocl c++ clang oclgrind

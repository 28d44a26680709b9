# make               build/hpart, libhpart (shared and static), its header, the drop-in and the manual page
# make demo          compile a kernel, build its launcher, run it and check the result
# make examples      the programs under examples/, in build/
# make cluster-demo  install PoCL-Remote, start three nodes in namespaces and use them through ssh
# make install       install under $(DESTDIR)$(PREFIX)
# make dist          a tarball and a .deb in build/dist
# make wheel         the Python package, with libhpart inside, in build/dist
# make test          run the tests
# make test-drivers  install Intel's CPU runtime and Rusticl in the cache, and run tests on them
# make test-install  install in every way, and build and run the examples against that
# make test-programs run piglit, PyOpenCL, CLBlast, ffmpeg, OpenCV, clpeak and hashcat under hpart exec
# make bench-exec    time programs under hpart exec and on each driver
# make lint          run gofmt, go vet, golangci-lint, ruff and mypy
#
# Each installs the system packages that it lacks, on Debian and Ubuntu.

PREFIX ?= /usr/local
GO ?= go
GO_LDFLAGS ?= -s -w
# Go's own resolver spares the static library a link to libresolv.
GO_BUILD = $(GO) build -tags netgo
OBJCOPY ?= objcopy
# Only Debian's own Python sees the packages that setup.sh installs.
PYTHON ?= $(if $(wildcard /etc/debian_version),/usr/bin/python3,python3)
RUFF ?= ruff
GOLANGCI_LINT ?= golangci-lint
CFLAGS ?= -O2
WARNINGS := -std=c99 -Wall -Wextra -Wpedantic
SONAME := libhpart.so.1
SETUP = PYTHON='$(PYTHON)' sh packaging/setup.sh
VERSION := $(shell sed -n 's/^version = "\([^"]*\)".*/\1/p' packaging/python/pyproject.toml)

# Paths reach the shell through the environment, so they may hold any character.
export DESTDIR PREFIX

# Programs find the library beside themselves, so build/ can be copied elsewhere.
LINK = $(CC) $(WARNINGS) $(CFLAGS) -Ibuild/include -Ibuild/gen -Iexamples/plain -o $@ $(filter %.c,$^) \
	$(LDFLAGS) -Lbuild -Wl,-rpath,'$$ORIGIN' -lhpart -lm
LIBRARY := build/libhpart.so build/include/hpart.h
PLAIN := examples/plain/plain.c examples/plain/plain.h

.PHONY: all demo examples cluster-demo install dist wheel test test-drivers test-install lint clean always
.PHONY: test-programs test-programs-quick bench-exec need-programs need-more-programs
.PHONY: need-compiler need-headers need-driver need-cluster-tools need-test-tools need-python need-build-tools
.DELETE_ON_ERROR:
.SECONDARY:

all: build/hpart $(LIBRARY) build/libhpart-icd.so build/libhpart.a $(addprefix build/manual/,man bash zsh fish)

# The go command knows best what is out of date. Without it, as under "sudo make
# install", what is already built will do.
ASK_GO := $(if $(shell command -v $(GO)),always)

build/hpart: $(ASK_GO) | need-compiler
	$(GO_BUILD) -ldflags="$(GO_LDFLAGS) -X main.commit=$$(git describe --always --long --dirty 2>/dev/null)" -o $@ ./cmd/hpart

build/$(SONAME): $(ASK_GO) | need-compiler
	CGO_ENABLED=1 $(GO_BUILD) -buildmode=c-shared -o $@ \
		-ldflags="$(GO_LDFLAGS) -extldflags '-Wl,-soname,$(SONAME) -Xlinker \"--version-script=$$PWD/cmd/libhpart/exports.map\"'" ./cmd/libhpart
	@rm -f build/libhpart.so.h

# Joining the archive into one object hides Go's symbols, and keeps the order of
# the constructors that cmd/libhpart/signals.c relies on.
build/libhpart.a: $(ASK_GO) | need-compiler
	CGO_ENABLED=1 $(GO_BUILD) -buildmode=c-archive -ldflags=-w -o build/static/parts.a ./cmd/libhpart
	$(CC) -r -nostdlib -o build/static/hpart.o -Wl,-d,--whole-archive build/static/parts.a
	$(OBJCOPY) --wildcard --keep-global-symbol='hpart_*' build/static/hpart.o
	$(AR) rcs $@ build/static/hpart.o
	@rm -r build/static

# Its handlers for exit and fork must outlive a loader that closes it.
build/libhpart-icd.so: cmd/icd/shim.c internal/icd/dispatch.def | need-compiler
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) $(CFLAGS) -shared -fPIC -fvisibility=hidden -o $@ $< $(LDFLAGS) -Wl,-z,nodelete -pthread -ldl

build/manual/%: build/hpart
	@mkdir -p $(@D)
	build/hpart manual $* > $@

build/libhpart.so: | build/$(SONAME)
	ln -sf $(SONAME) $@

build/include/hpart.h: cmd/libhpart/hpart.h
	@mkdir -p $(@D)
	cp $< $@

vpath %.cl examples/demo examples/polynomial examples/tour examples/jacobi examples/adopt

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

build/jacobi: examples/jacobi/main.c build/gen/jacobi_hpart.c $(LIBRARY)
	$(LINK)

build/adopt: examples/adopt/main.c build/gen/smooth_hpart.c $(LIBRARY) | need-headers
	$(LINK) -lOpenCL

build/cholesky: build/hpart
	build/hpart compile examples/cholesky/cholesky.cl --lang go -o examples/cholesky
	$(GO) build -o $@ ./examples/cholesky

examples: $(addprefix build/,polynomial tour-c tour-go jacobi cholesky adopt)

demo: need-compiler build/demo
	build/hpart devices
	build/demo
	@if [ "$$(build/hpart devices | wc -l)" -eq 2 ] && [ -z "$$HPART_DEVICES" ]; then \
		echo; echo "This machine has one device. To show a split, here it is opened twice:"; \
		echo "HPART_DEVICES=0,0 HPART_SPLIT=30,70 build/demo"; \
		HPART_DEVICES=0,0 HPART_SPLIT=30,70 build/demo; \
	fi

build/cluster: build/hpart
	build/hpart compile examples/cluster/internal/cases/cases.cl --lang go -o examples/cluster/internal/cases
	$(GO) build -o $@ ./examples/cluster

cluster-demo: need-cluster-tools build/hpart build/cluster
	sh examples/cluster/demo.sh build

install: all
	sh packaging/install.sh $(VERSION) "$$DESTDIR$$PREFIX"
	@if [ -z "$$DESTDIR" ] && [ "$$PREFIX" = /usr/local ] && [ "$$(id -u)" -eq 0 ]; then ldconfig || true; fi

dist: all
	sh packaging/dist.sh $(VERSION)

wheel: build/$(SONAME)
	@$(SETUP) wheel
	rm -rf build/python
	cp -R packaging/python build/python
	cp LICENSE build/python/
	cp build/$(SONAME) build/python/hpart/
	$(PYTHON) -m pip wheel --quiet --no-deps --no-index --no-build-isolation --no-cache-dir -w build/dist build/python
	@rm -r build/python

test-install: need-build-tools
	PYTHON='$(PYTHON)' bash packaging/test/run.sh

test: need-test-tools examples
	$(GO) test -timeout 20m ./...
	$(GO) test -race -run 'ManyThreads|PipelinesShare|GoroutinesShare|Chunk' ./runtime ./runtime/internal/pool
	build/polynomial 16 1
	build/tour-c 10
	build/tour-go -largest 10 -plain examples/tour/tour.cl
	HPART_DEVICES=0,0 HPART_SPLIT=30,70 build/jacobi 256 21
	HPART_DEVICES=0,0 build/cholesky -side 64 -tiles 5
	build/adopt 64

DROP_IN := build/hpart build/$(SONAME) build/libhpart-icd.so

test-programs: need-more-programs $(DROP_IN)
	$(PYTHON) -B packaging/programs/check.py $(PROGRAMS)

test-programs-quick: need-programs $(DROP_IN)
	$(PYTHON) -B packaging/programs/check.py --quick

build/round-trip: packaging/programs/round_trip.c | need-headers
	$(CC) $(WARNINGS) $(CFLAGS) -o $@ $< $(LDFLAGS) -lOpenCL

# It installs nothing, and leaves out the programs that are missing.
bench-exec: $(DROP_IN) build/round-trip
	$(PYTHON) -B packaging/programs/measure.py $(PROGRAMS)

ON_DRIVER := sh packaging/drivers.sh run
DRIVER_TESTS := HasEndedWhen|ColumnsWith|GoProgramKeeps|TilesOfManaged
RANDOM_KERNELS := $(GO) test -count 1 ./training/internal/conformance -run OnADriver -kernels 8 -platform

test-drivers: need-test-tools
	sh packaging/drivers.sh install
	$(ON_DRIVER) intel $(GO) test -count 1 ./runtime -run '$(DRIVER_TESTS)|SplitsGive|RandomProgramsGive|OnOneCore|CallerLeaves'
	$(ON_DRIVER) intel $(RANDOM_KERNELS) 'Intel(R) OpenCL'
	$(ON_DRIVER) rusticl $(GO) test -count 1 ./runtime -run '$(DRIVER_TESTS)|TilesGive|LaunchesTakeTheirPlace'
	$(ON_DRIVER) rusticl $(RANDOM_KERNELS) rusticl

lint: | need-python
	@unformatted=$$("$$($(GO) env GOROOT)/bin/gofmt" -l .) && \
		if [ -n "$$unformatted" ]; then echo "gofmt would change:" $$unformatted; exit 1; fi
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...
	$(RUFF) check --no-cache .
	$(PYTHON) -m mypy --strict --cache-dir /dev/null packaging/python/hpart

clean:
	rm -rf build

# A chain, so that under make -j only one package manager runs at a time.
need-compiler:
	@$(SETUP) compiler
need-driver: need-compiler
	@$(SETUP) driver
need-headers: need-driver
	@$(SETUP) headers
need-cluster-tools: need-headers
	@$(SETUP) namespaces ssh
need-test-tools: need-cluster-tools
	@$(SETUP) pocl c++ clang sanitizers oclgrind starpu
need-programs: need-headers
	@$(SETUP) pocl programs
need-more-programs: need-programs
	@$(SETUP) more-programs
need-python: need-compiler
	@$(SETUP) numpy mypy
need-build-tools: need-test-tools
	@$(SETUP) git cmake ninja meson pkg-config man wheel numpy

# PATH=PREFIX/bin:$PATH PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make && ./saxpy
CPPFLAGS += $(shell pkg-config --cflags hpart)
LDFLAGS += -Wl,-rpath,$(shell pkg-config --variable=libdir hpart)
LDLIBS += $(shell pkg-config --libs hpart)

saxpy: main.o blas_hpart.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

main.o: blas_hpart.c blas_hpart.h

# hpart leaves an unchanged file alone, so touch tells Make that it is up to date.
%_hpart.c %_hpart.h: %.cl
	hpart compile $< -o $(@D) -MD -MP
	touch $*_hpart.c $*_hpart.h

-include blas_hpart.d

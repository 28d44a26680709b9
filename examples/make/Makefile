# PATH=PREFIX/bin:$PATH PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make && ./saxpy
CPPFLAGS += $(shell pkg-config --cflags hpart)
LDFLAGS += -Wl,-rpath,$(shell pkg-config --variable=libdir hpart)
LDLIBS += $(shell pkg-config --libs hpart)

saxpy: main.o blas_hpart.o
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

main.o: blas_hpart.c

# hpart leaves an unchanged file alone, so touch tells Make that it is up to date.
%_hpart.c: %.cl
	hpart compile $< -MD -MP -MT $@
	touch $@

-include blas_hpart.d

# PATH=PREFIX/bin:$PATH meson setup build --pkg-config-path PREFIX/lib/pkgconfig && ninja -C build && build/saxpy
project('saxpy', 'c')

launchers = generator(
  find_program('hpart'),
  output: ['@BASENAME@_hpart.c', '@BASENAME@_hpart.h'],
  depfile: '@BASENAME@_hpart.d',
  arguments: ['compile', '@INPUT@', '-o', '@BUILD_DIR@', '-MF', '@DEPFILE@', '@EXTRA_ARGS@'],
)

executable('saxpy', 'main.c', launchers.process('blas.cl'), dependencies: dependency('hpart'))

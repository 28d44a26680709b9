#!/usr/bin/env bash
# Installs hpart in every way, and builds and runs the examples against what was
# installed. All of it happens in a temporary folder. Run it with "make test-install".
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-python3}
work=$(mktemp -d)
log=$work/log
prefix="$work/my prefix"
trap 'rm -rf "$work"' EXIT

# shellcheck disable=SC2046 # the names are separate words
unset MAKEFLAGS MFLAGS MAKELEVEL DESTDIR PREFIX $(compgen -v HPART_) $(compgen -v GIT_)
export POCL_CACHE_DIR=$work/pocl HPART_CACHE=off HPART_DEVICES=0,0 PYTHONDONTWRITEBYTECODE=1
export PATH="$prefix/bin:$PATH" PKG_CONFIG_PATH="$prefix/lib/pkgconfig"

# step FUNCTION [ARG...] runs it in a folder of its own, and shows its output only if it fails.
step() {
    local start=$SECONDS status
    set +e
    (set -ex; cd "$(mktemp -d "$work/step XXXX")"; "$@") >"$log" 2>&1
    status=$?
    set -e
    if [ "$status" -ne 0 ]; then
        cat "$log"
        echo "FAIL  $*"
        exit 1
    fi
    echo "ok    $* ($((SECONDS - start)) s)"
}

# lacks PATTERN FILE; a command negated with ! would not stop the step.
lacks() { [ -f "$2" ] && ! grep -E -- "$1" "$2"; }

# splits COMMAND... runs an example, which checks its own result, on two devices.
splits() {
    HPART_SPLIT=25,75 HPART_LOG=1 "$@" >out 2>err || { cat err; return 1; }
    grep -x ok out
    grep 'saxpy: .* 25% .* 75% ' err
}

# rewrite FILE SCRIPT edits a file so that it is newer than all that was built, on a coarse clock too.
rewrite() {
    touch "$work/now"
    sed -i "$2" "$1"
    until [ "$1" -nt "$work/now" ]; do sleep 0.05 && touch "$1"; done
}

# The clone is of the working tree as it stands, and is gone before anything installed runs.
install_from_clone() {
    local git=(git --git-dir="$work/origin.git" --work-tree="$root" -c user.name=test -c user.email=test@localhost)
    git init --quiet --bare "$work/origin.git"
    (cd "$root" && "${git[@]}" add --all && "${git[@]}" commit --quiet --no-verify --no-gpg-sign -m Snapshot)
    git clone --quiet "file://$work/origin.git" clone
    make -C clone -j2 install dist wheel DESTDIR="$PWD/staging area" PREFIX=/opt/hpart
    mv "staging area/opt/hpart" "$prefix"
    (home=$PWD/home && cd clone && HOME=$home sh packaging/install.sh 0 \~/.local)
    [ -x home/.local/bin/hpart ]
    mv clone/build/dist "$work/dist"
    rm -rf clone
    hpart --version | grep -F "$("${git[@]}" rev-parse --short HEAD)"
}

installed_files() {
    objdump -p "$prefix/lib/libhpart.so" | grep 'SONAME *libhpart\.so\.1$'
    nm -D --defined-only "$prefix/lib/libhpart.so" >symbols
    nm -g --defined-only "$prefix/lib/libhpart.a" >>symbols
    lacks '^[0-9a-f]+ . ([^h]|h[^p])' symbols
    groff -man -Tutf8 -ww -P-cbou "$prefix/share/man/man1/hpart.1" >page 2>warnings
    grep -e '-MF FILE' page
    lacks . warnings
    # shellcheck source=/dev/null
    . "$prefix/share/bash-completion/completions/hpart"
    COMP_WORDS=(hpart compile --la) COMP_CWORD=2
    _hpart
    [ "${COMPREPLY[*]}" = --lang ]
    grep -e '--lang\[' "$prefix/share/zsh/site-functions/_hpart"
    grep -e '-l lang -r' "$prefix/share/fish/vendor_completions.d/hpart.fish"
}

sweep_and_train() {
    hpart sweep saxpy --sizes 1 -o sweep.jsonl
    hpart train sweep.jsonl -o "$work/model.json"
}

example_cmake() {
    cp -R "$root/examples/cmake/." .
    cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build build
    splits build/saxpy
}

# cmake_rebuilds GENERATOR STATIC
cmake_rebuilds() {
    cp -R "$root/packaging/test/cmake/." .
    cmake -B build -G "$1" -DCMAKE_PREFIX_PATH="$prefix" -DMODEL="$work/model.json" -Dhpart_USE_STATIC_LIBS="$2"
    cmake --build build -j2
    [ "$(build/app/app)" = "30 30, with a model" ]
    objdump -p build/app/app >needs
    if [ "$2" = ON ]; then lacks 'NEEDED.*libhpart' needs; else grep 'NEEDED.*libhpart' needs; fi
    for base in 10 20; do # the first only touches the header
        cmake --build build >built
        lacks 'Generating the|Building|Linking' built
        rewrite include/base.h "s/10/$base/"
        cmake --build build >built
        grep 'launcher for one.cl' built
        lacks 'two\.cl|two_hpart\.c|main\.c' built
    done
    [ "$(build/app/app)" = "50 50, with a model" ]
}

example_make() {
    cp -R "$root/examples/make/." .
    make -j2
    splits ./saxpy
    make --question
    rewrite real.h ''
    make | grep 'hpart compile'
    make --question
    rm blas_hpart.h
    make
    [ -s blas_hpart.h ]
    mkdir folder
    cp blas.cl real.h folder
    make folder/blas_hpart.c
    [ -s folder/blas_hpart.c ]
}

documented_make() {
    cp "$root"/examples/make/*.{c,h,cl} .
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^```make/,/^```$/{/^```/!p}' "$root/docs/building.md" >Makefile
    make -j2
    splits ./app
    make --question
}

example_meson() {
    cp -R "$root/examples/meson/." .
    meson setup build
    ninja -C build
    splits build/saxpy
    ninja -C build | grep 'no work to do'
    rewrite real.h ''
    ninja -C build | grep 'Generating'
    ninja -C build | grep 'no work to do'
}

example_go() {
    cp -R "$root/examples/go/." .
    go work init . "$prefix/share/hpart/go"
    go generate
    go build -buildvcs=false -o saxpy .
    splits ./saxpy
}

# With the prefix off PATH, the wheel can only use the library that it carries.
example_python() {
    cp -R "$root/examples/python/." "$root/examples/kmeans" "$root/packaging/python/tests" .
    "$python" -m venv --system-site-packages --without-pip venv
    venv/bin/python -m pip install --no-index --no-cache-dir "$work"/dist/hpart-*.whl
    PATH=${PATH#"$prefix/bin:"}
    splits venv/bin/python saxpy.py
    HPART_SPLIT=25,75 venv/bin/python kmeans/kmeans.py 4096 5
    venv/bin/python -m unittest discover tests
}

# unmodified PREFIX runs a plain OpenCL program under the drop-in.
unmodified() {
    cc -O1 -o scenes "$root/cmd/internal/dropin/testdata/scenes.c" -pthread -lOpenCL
    HPART_SPLIT=25,75 "$1/bin/hpart" exec --summary summary.json ./scenes plain
    grep '^  "split": 1,' summary.json
    [ -z "$(find "$1" -name '*.icd')" ]
}

# main_job PREFIX compiles a kernel, and links and runs its launcher. It also tries the drop-in.
main_job() {
    cp -R "$root/examples/make/." .
    PATH="$1/bin:$PATH" PKG_CONFIG_PATH="$1/lib/pkgconfig" make
    ldd saxpy | grep -F "$1/lib/"
    splits ./saxpy
    unmodified "$1"
}

install_from_tarball() {
    tar -xzf "$work"/dist/hpart-*.tar.gz
    main_job "$(echo "$PWD"/hpart-*)"
}

# dpkg has a database of its own under the scratch root, which knows no other package.
install_from_deb() {
    mkdir -p root/var/lib/dpkg/{info,updates}
    touch root/var/lib/dpkg/status
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log=/dev/null --force-not-root --force-depends \
        --install "$work"/dist/hpart_*.deb
    main_job "$PWD/root/usr"
}

step install_from_clone
step installed_files
step unmodified "$prefix"
step sweep_and_train
step example_cmake
step cmake_rebuilds Ninja OFF
step cmake_rebuilds "Unix Makefiles" ON
step example_make
step documented_make
step example_meson
step example_go
step example_python
rm -r "$prefix"
step install_from_tarball
step install_from_deb

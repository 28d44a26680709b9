#!/bin/sh
# Copies what make has built into a prefix. Nothing in it names the prefix, so it can be moved.
#
#     install.sh VERSION PREFIX
set -eu
umask 022
version=$1
prefix=$2

# zsh and sh hand make the tilde of PREFIX=~/.local as it is.
case $prefix in
\~ | \~/*) prefix=$HOME${prefix#?} ;;
esac

# put MODE FILE DESTINATION replaces the file, and so spares programs that are running it.
put() {
    mkdir -p "$prefix/$(dirname "$3")"
    cp "$2" "$prefix/$3.new"
    chmod "$1" "$prefix/$3.new"
    mv -f "$prefix/$3.new" "$prefix/$3"
}

filled=$(mktemp)
trap 'rm -f "$filled"' EXIT

# fill TEMPLATE DESTINATION
fill() {
    sed "s/@VERSION@/$version/" "$1" >"$filled"
    put 644 "$filled" "$2"
}

put 755 build/hpart bin/hpart
put 644 build/include/hpart.h include/hpart.h
put 644 build/libhpart.a lib/libhpart.a
put 644 build/libhpart.so.1 lib/libhpart.so.1
put 644 build/libhpart-icd.so lib/libhpart-icd.so
ln -sf libhpart.so.1 "$prefix/lib/libhpart.so"

fill packaging/hpart.pc.in lib/pkgconfig/hpart.pc
fill packaging/cmake/hpart-config-version.cmake.in lib/cmake/hpart/hpart-config-version.cmake
for file in hpart-config.cmake hpart-kernels.cmake; do
    put 644 "packaging/cmake/$file" "lib/cmake/hpart/$file"
done

put 644 build/manual/man share/man/man1/hpart.1
put 644 build/manual/bash share/bash-completion/completions/hpart
put 644 build/manual/zsh share/zsh/site-functions/_hpart
put 644 build/manual/fish share/fish/vendor_completions.d/hpart.fish
put 644 LICENSE share/doc/hpart/LICENSE
for file in docs/*; do
    [ -d "$file" ] || put 644 "$file" "share/doc/hpart/${file#docs/}"
done

# The packages that Go programs import, at the version of the installed compiler.
rm -rf "$prefix/share/hpart/go"
find go.mod go.sum LICENSE compiler features internal model runtime -name testdata -prune -o -type f ! -name '*_test.go' -print |
    while read -r file; do put 644 "$file" "share/hpart/go/$file"; done

#!/bin/sh
# Packs what make has built into build/dist: a tarball and, where there is dpkg, a .deb.
#
#     dist.sh VERSION
set -eu
umask 022
version=$1
name=hpart-$version-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p build/dist

sh packaging/install.sh "$version" "$stage/$name"
tar -C "$stage" --owner=0 --group=0 --numeric-owner --sort=name -czf "$stage/$name.tar.gz" "$name"
mv "$stage/$name.tar.gz" build/dist/
echo "build/dist/$name.tar.gz"

if ! command -v dpkg-deb >/dev/null; then
    echo "This machine has no dpkg-deb, so there is no .deb." >&2
    exit 0
fi
root=$stage/deb
mkdir -p "$root/DEBIAN"
mv "$stage/$name" "$root/usr"
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
mv "$root/usr/share/doc/hpart/LICENSE" "$root/usr/share/doc/hpart/copyright"
gzip -9n "$root/usr/share/man/man1/hpart.1"

arch=$(dpkg --print-architecture)
glibc=$(objdump -p "$root/usr/bin/hpart" "$root"/usr/lib/libhpart*.so* | sed -n 's/.* GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -n 1)
sed -e "s/@VERSION@/$version/" -e "s/@ARCH@/$arch/" -e "s/@GLIBC@/$glibc/" -e "s/@SIZE@/$(du -sk "$root/usr" | cut -f1)/" \
    packaging/control.in >"$root/DEBIAN/control"
echo "libhpart 1 hpart (>= $version)" >"$root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
deb=hpart_${version}_$arch.deb
dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$stage/$deb" >/dev/null
mv "$stage/$deb" build/dist/
echo "build/dist/$deb"

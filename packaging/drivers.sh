#!/bin/sh
# OpenCL drivers for the tests, in folders of their own: the machine's list of drivers is left alone.
#
#     drivers.sh install               install Intel's CPU runtime and Rusticl, unless they are there
#     drivers.sh path                  print their folder if they are there: $HPART_TEST_DRIVERS, or one in the cache
#     drivers.sh run NAME COMMAND...   run a command that sees only some drivers
#
# NAME is intel, rusticl (which calls itself a GPU), rusticl-cpu or intel+pocl.
set -eu

root=${HPART_TEST_DRIVERS:-${XDG_CACHE_HOME:-$HOME/.cache}/hpart/drivers}

fail() {
    echo "drivers.sh: $1" >&2
    exit 1
}

# register NAME LIBRARY comes last, so a driver with a file in vendors/ is whole.
register() {
    [ -f "$2" ] || fail "$2 was not installed"
    mkdir -p "$root/vendors/$1"
    echo "$2" >"$root/vendors/$1/$1.icd"
}

has() { [ -f "$root/vendors/$1/$1.icd" ]; }

install_intel() {
    installer=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "Intel's runtime comes from conda-forge, which takes micromamba, mamba or conda"
    echo "Installing Intel's CPU runtime in $root/intel"
    rm -rf "$root/intel"
    "$installer" create --quiet --yes --prefix "$root/intel" --override-channels --channel conda-forge intel-opencl-rt
    register intel "$root/intel/lib/intel-ocl-cpu/libintelocl.so"
}

# Installing the package itself would show Rusticl and Clover to every program.
install_rusticl() {
    command -v apt-get >/dev/null || fail "Rusticl comes from the packages of Debian or Ubuntu"
    echo "Installing Rusticl in $root/rusticl"
    sudo=
    [ "$(id -u)" -eq 0 ] || sudo=sudo
    rm -rf "$root/rusticl"
    mkdir -p "$root/rusticl"
    cd "$root/rusticl"
    $sudo apt-get update -qq || echo "apt-get update failed; trying the package lists that are here." >&2
    apt-get download -qq mesa-opencl-icd
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends \
        "$(dpkg-deb --field mesa-opencl-icd_*.deb Depends)"
    dpkg-deb --extract mesa-opencl-icd_*.deb .
    register rusticl "$root"/rusticl/usr/lib/*/libRusticlOpenCL.so.1
}

run() {
    name=$1
    shift
    driver=${name%%[+-]*}
    has "$driver" || fail "there is no driver $driver in $root: run 'drivers.sh install'"
    export HPART_CPU=opencl HPART_TEST_DEVICES=0,0 OCL_ICD_VENDORS="$root/vendors/$driver"
    unset OCL_ICD_FILENAMES
    case $name in
    intel) ;;
    rusticl) export RUSTICL_ENABLE=llvmpipe LP_CL=1 RUSTICL_DEVICE_TYPE=gpu ;;
    rusticl-cpu) export RUSTICL_ENABLE=llvmpipe LP_CL=1 RUSTICL_DEVICE_TYPE=cpu ;;
    intel+pocl)
        OCL_ICD_VENDORS=$root/vendors/$name
        mkdir -p "$OCL_ICD_VENDORS"
        ln -sf "$root/vendors/intel/intel.icd" /etc/OpenCL/vendors/pocl*.icd "$OCL_ICD_VENDORS"
        # PoCL would load the system's, which is too old for Intel's runtime.
        export LD_PRELOAD="$root/intel/lib/libstdc++.so.6"
        ;;
    *) fail "unknown driver '$name'" ;;
    esac
    exec "$@"
}

case ${1-} in
path)
    has intel && has rusticl && echo "$root"
    ;;
install)
    has intel || install_intel
    has rusticl || install_rusticl
    ;;
run)
    [ $# -ge 3 ] || fail "run takes a driver's name and a command"
    shift
    run "$@"
    ;;
*)
    echo "usage: drivers.sh install | path | run NAME COMMAND..." >&2
    exit 2
    ;;
esac

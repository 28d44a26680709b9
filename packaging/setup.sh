#!/bin/sh
# Installs what the Makefile needs and this machine lacks, on Debian and Ubuntu.
# On other systems it names what is missing.
#
#     setup.sh [compiler] [driver] [pocl] [headers] [make] [c++] [clang] [oclgrind] [starpu]
#              [git] [cmake] [ninja] [meson] [pkg-config] [man] [wheel] [venv] [numpy] [mypy]
#              [sanitizers] [namespaces] [ssh] [programs] [more-programs]
set -eu

packages=
missing=

# need WHAT PACKAGE...
need() {
    missing="$missing  $1
"
    shift
    packages="$packages $*"
}

has_command() { command -v "$1" >/dev/null 2>&1; }

# has_commands NAME... also looks among the administrator's.
has_commands() {
    for name in "$@"; do
        (PATH="$PATH:/sbin:/usr/sbin" && has_command "$name") || return 1
    done
}

# has_modules NAME...
has_modules() {
    "${PYTHON:-python3}" -c 'import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))' \
        "$@" 2>/dev/null
}

# links HEADER [FLAG...]
links() {
    header=$1
    shift
    echo "#include <$header>
int main(void) { return 0; }" | ${CC:-cc} -x c -o /dev/null - "$@" >/dev/null 2>&1
}

has_loader() {
    PATH="$PATH:/sbin:/usr/sbin" ldconfig -p 2>/dev/null | grep -q 'libOpenCL\.so' || links stdio.h -lOpenCL
}

# has_driver PATTERN looks where the OpenCL loader does.
has_driver() {
    vendors=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}
    { echo "${OCL_ICD_FILENAMES:-}" && cat "$vendors"/*.icd "$vendors"; } 2>/dev/null | grep -qi "$1" && has_loader
}

for part in "$@"; do
    case $part in
    compiler) links stdio.h || need "a C compiler" gcc libc6-dev ;;
    driver)
        [ "$(uname)" = Darwin ] || has_driver . ||
            need "an OpenCL driver: PoCL runs kernels on the CPU" pocl-opencl-icd ocl-icd-libopencl1 ;;
    pocl) has_driver pocl || need "PoCL, the OpenCL driver that the tests use" pocl-opencl-icd ocl-icd-libopencl1 ;;
    headers) links CL/cl.h -lOpenCL || need "the OpenCL headers and loader" ocl-icd-opencl-dev ;;
    make) has_command make || need "GNU Make" make ;;
    c++) has_command g++ || need "g++" g++ ;;
    clang) has_command clang || need "clang" clang ;;
    sanitizers) (CC=clang && links stdio.h -fsanitize=address,undefined) || need "clang's sanitizers" clang libclang-rt-dev ;;
    oclgrind) has_command oclgrind || need "Oclgrind" oclgrind ;;
    git | cmake | meson | pkg-config) has_command "$part" || need "$part" "$part" ;;
    starpu)
        pkg-config --list-all 2>/dev/null | grep -q '^starpu-1\.' ||
            need "StarPU, which the benchmarks compare with" libstarpu-dev pkg-config ;;
    namespaces)
        has_commands ip tc ss || need "ip, tc and ss" iproute2
        has_commands unshare nsenter setpriv taskset || need "unshare, nsenter, setpriv and taskset" util-linux ;;
    ssh)
        has_commands ssh ssh-keygen || need "OpenSSH's client" openssh-client
        has_commands sshd || need "OpenSSH's server, which runs only in the nodes' namespaces" openssh-server ;;
    ninja) has_command ninja || need "Ninja" ninja-build ;;
    man) has_command groff || need "groff" groff-base ;;
    wheel)
        has_modules pip setuptools wheel ||
            need "Python with pip, setuptools and wheel" python3-pip python3-setuptools python3-wheel ;;
    venv) has_modules ensurepip || need "Python with venv" python3-venv ;;
    numpy) has_modules numpy || need "Python with NumPy" python3-numpy ;;
    programs)
        has_modules pyopencl pytest mako && [ -d /usr/share/doc/python-pyopencl-doc/examples ] ||
            need "PyOpenCL and its tests" python3-pyopencl python-pyopencl-doc python3-pytest python3-mako
        has_command clblast_test_xaxpy || need "CLBlast's tests" clblast-tests
        has_command ffmpeg || need "ffmpeg" ffmpeg ;;
    more-programs)
        has_modules cv2 || need "OpenCV" python3-opencv
        has_commands piglit clpeak hashcat || need "piglit, clpeak and hashcat" piglit clpeak hashcat ;;
    mypy) has_modules mypy || need "mypy" mypy ;;
    *)
        echo "setup.sh: unknown part '$part'" >&2
        exit 2
        ;;
    esac
done
[ -n "$packages" ] || exit 0

printf 'This machine lacks:\n%s' "$missing"
if ! has_command apt-get; then
    echo "Install that with your system's package manager, and run make again." >&2
    exit 1
fi
sudo=
if [ "$(id -u)" -ne 0 ]; then
    if ! has_command sudo; then
        echo "As root, run: apt-get install$packages" >&2
        exit 1
    fi
    sudo=sudo
fi
echo "Installing it with: ${sudo:+sudo }apt-get install$packages"
$sudo apt-get update -qq || echo "apt-get update failed; trying the package lists that are here." >&2
# shellcheck disable=SC2086 # the packages are separate words
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages

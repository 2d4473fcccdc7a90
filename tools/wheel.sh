#!/bin/bash
# Builds the wheel for PyPI into the given folder, or dist/. It runs on any Linux with glibc 2.28, as PyTorch's does.
# micromamba supplies a compiler for that glibc. A second argument names other sources, such as a git URL.
set -euo pipefail
target=$(realpath --canonicalize-missing "${1:-dist}")
cd "$(dirname "$0")/.."
source tools/setup.sh

command -v micromamba >/dev/null || { echo "tools/wheel.sh needs micromamba on the path." >&2 && exit 1; }
need_python_packages auditwheel==6.8.2 patchelf==0.19.3.0
toolchain=$PWD/.deps/manylinux
export CXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
[[ -x $CXX ]] || micromamba create --quiet --yes --prefix "$toolchain" --channel conda-forge gxx_linux-64=13 sysroot_linux-64=2.28

plain=$(mktemp --directory)
trap 'rm -r "$plain"' EXIT
LDFLAGS="-static-libstdc++ -static-libgcc -Wl,--exclude-libs=ALL" pip wheel --disable-pip-version-check --no-deps \
  --wheel-dir "$plain" --config-settings cmake.define.KUKRI_FETCH_HEADERS=ON "${2:-.}"
auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir "$target" "$plain"/*.whl

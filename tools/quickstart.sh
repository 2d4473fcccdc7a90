#!/bin/bash
# Installs what is missing, builds cutlass_profiler and runs it with the given flags, or on one problem.
set -euo pipefail
caller=$PWD
cd "$(dirname "$0")/.."
source tools/setup.sh

need_build_tools
[[ -f build/build.ninja ]] || cmake --preset default --log-level=WARNING -DKUKRI_BUILD_TESTS=OFF
cmake --build --preset profiler

if (($# == 0)); then
  size=512
  ! nvidia-smi -L &>/dev/null || size=4096
  set -- --m=$size --n=$size --k=$size
fi
echo "build/bin/cutlass_profiler $*"
profiler=$PWD/build/bin/cutlass_profiler
cd "$caller"
exec "$profiler" "$@"

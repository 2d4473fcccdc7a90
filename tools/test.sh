#!/bin/bash
# Installs what is missing, builds everything and runs the tests: on the emulator, and on the GPU if there is one.
# Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_build_tools
need_test_tools
# These are gigabytes, so they come during the build.
need_test_packages &
installing=$!
cmake --preset default --log-level=WARNING -DKUKRI_BUILD_TESTS=ON -DPython3_EXECUTABLE="$PWD/.deps/venv/bin/python" \
  -DKUKRI_OLDEST_TORCH="$PWD/.deps/oldest-torch" -DKUKRI_NEWEST_TORCH="$PWD/.deps/newest-torch" "$@"
cmake --build --preset default
wait "$installing"
ctest --preset default --parallel "$(nproc)"

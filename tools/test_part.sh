#!/bin/bash
# Builds and runs one file of tests on the emulator, after tools/test.sh has run once. Further arguments go to
# GoogleTest or pytest.
#
#   tools/test_part.sh test/kernel/types_test.cu --gtest_filter='*Bf16*'
set -euo pipefail
if [[ ! -f ${1:-} ]]; then
  echo "usage: $0 FILE [FLAG...], where FILE is one of those under test/" >&2
  exit 2
fi
part=$(realpath "$1")
shift
cd "$(dirname "$0")/.."
source tools/setup.sh

need_cuda_toolkit
cmake --preset default --log-level=WARNING -DKUKRI_PART="$part" >/dev/null
cmake --build --preset default --target kukri_part
mapfile -t environment <build/test/environment.txt
if [[ $part == *.py ]]; then
  env "${environment[@]}" python -m pytest -q -p no:cacheprovider "$part" "$@"
else
  # The suites that several files share are empty if this file is not one of them.
  env "${environment[@]}" GTEST_FILTER='-GoogleTestVerification.*' build/bin/kukri_part "$@"
fi

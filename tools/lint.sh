#!/bin/bash
# Checks the format of all code and runs the linters. It needs the build folder that tools/test.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_debian_packages clang-format-19 clang-tidy-19 git jq shellcheck
need_python_packages matplotlib==3.10.7 mypy==1.18.2 ruff==0.14.0 types-tqdm==4.70.0.20261227

git ls-files -z '*.h' '*.c' '*.cpp' '*.cu' | xargs -0 clang-format-19 --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
ruff format --check .
ruff check .
mypy

# clang-tidy sees kernels as the emulator does, through the host compiler's commands. The bundles in build/ go first.
mkdir -p build/tidy
jq '[.[] | select(.command | test("nvcc") | not) | select(.file | endswith("_headers.cpp") | not)] | unique_by(.file)' \
  build/compile_commands.json >build/tidy/compile_commands.json
jq --raw-output '[.[].file] | sort_by(test("/build/") | not)[]' build/tidy/compile_commands.json |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-19 -p build/tidy --quiet \
    --extra-arg=-fno-caret-diagnostics --extra-arg=-Wno-unknown-warning-option
echo "The linters found nothing."

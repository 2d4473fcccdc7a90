#!/bin/bash
# Runs the benchmarks of docs/performance.md into docs/results, and redraws the plots. It needs an H100 and what
# tools/test.sh has built. Arguments name some of the benchmarks; --list lists them. One that fails keeps its old results.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup.sh
export KUKRI_LIBRARY=$PWD/build/lib/libkukri.so PYTHONPATH=$PWD/tools/python

profiler=build/bin/cutlass_profiler
# The profiler writes a CSV file. Of any other command, the output is kept.
declare -A benchmarks=(
  [workloads]="$profiler --workloads=tools/profiler/workloads.csv"
  [serving]="$profiler --workloads=tools/profiler/serving.csv"
  [degenerate]="python tools/fit/problems.py degenerate 100 77 | $profiler --workloads=/dev/stdin"
  [random]="python tools/fit/problems.py uniform 200 1 | $profiler --workloads=/dev/stdin"
  [fusions]="$profiler --workloads=tools/profiler/fusions.csv"
  [other_kernels]="$profiler --workloads=tools/profiler/other_kernels.csv"
  [convolutions]="$profiler --operation=conv2d --workloads=tools/profiler/convolutions.csv"
  [sparse]="$profiler --operation=spgemm --workloads=tools/profiler/sparse.csv"
  [depthwise]="$profiler --operation=conv2d --n=128 --h=28 --w=28 --c=192 --k=192 --g=192"
  [list_16]="$profiler --batching=list --batch_count=16 --m=4096 --n=4096 --k=4096"
  [list_256]="$profiler --batching=list --batch_count=256 --m=4096 --n=4096 --k=4096 --verification-enabled=false"
  [autotune]="$profiler --m=4096 --n=4096 --k=4096 --autotune --budget=20"
  [ladder]=build/bin/12_ladder
  [host_time]=build/bin/kukri_host_time
)
for size in 4096 8192; do
  for operation in rank_k rank_2k; do
    benchmarks[${operation}_$size]="$profiler --operation=$operation --A=f32,f64 --n=$size --k=$size"
  done
  for operation in trmm symm; do
    benchmarks[${operation}_$size]="$profiler --operation=$operation --A=f32,f64 --m=$size --n=$size"
  done
done
for script in against_pytorch cold_model cold_sweep compile_time fused_jobs header_speed pytorch_models; do
  benchmarks[$script]="python tools/benchmarks/$script.py"
done
benchmarks[compile_time]+=" --runs 4"

mapfile -t names < <(printf '%s\n' "${!benchmarks[@]}" | sort)
if [[ ${1:-} == --list ]]; then
  for name in "${names[@]}"; do printf '%-22s%s\n' "$name" "${benchmarks[$name]}"; done
  exit
fi
(($# == 0)) || names=("$@")
for name in "${names[@]}"; do
  [[ -n ${benchmarks[$name]:-} ]] || { echo "There is no benchmark named $name; --list has them." >&2 && exit 2; }
done
nvidia-smi -L || { echo "There is no GPU, and the emulator gives no speeds." >&2 && exit 1; }

drafts=$(mktemp -d)
trap 'rm -r "$drafts"' EXIT
failed=()
for name in "${names[@]}"; do
  echo "== $name"
  command=${benchmarks[$name]}
  mkdir -p "$drafts/$name"
  if [[ $command == *$profiler* ]]; then
    command+=" --brief --output=$drafts/$name/$name"
  else
    command+=" | tee $drafts/$name/$name.$([[ $name == ladder ]] && echo csv || echo txt)"
  fi
  if bash -o pipefail -c "$command"; then mv "$drafts/$name"/* docs/results; else failed+=("$name"); fi
done
((${#failed[@]} == 0)) || echo "These failed: ${failed[*]}" >&2
need_python_packages matplotlib==3.10.7
python tools/figures/plots.py docs/results media
((${#failed[@]} == 0))

# shellcheck shell=bash
# Functions that install what is missing on Debian or Ubuntu, and say so. Sourced from the repository's root.
# Whatever does not come from apt goes into .deps/.

export PATH="$PWD/.deps/venv/bin:$PATH"

need_debian_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes pinned requirements, such as pytest==8.4.2.
need_python_packages() {
  if [[ ! -x .deps/venv/bin/pip ]]; then
    need_debian_packages python3 python3-venv
    python3 -m venv .deps/venv
  fi
  pip install --quiet --no-index --dry-run "$@" &>/dev/null && return 0
  echo "Installing with pip into .deps/venv: $*"
  pip install --quiet --disable-pip-version-check "$@"
}

# With no nvcc, takes the toolkit from NVIDIA's wheels.
need_cuda_toolkit() {
  command -v nvcc >/dev/null || PATH="$PATH:/usr/local/cuda/bin"
  command -v nvcc >/dev/null && return 0
  need_python_packages nvidia-cuda-nvcc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-nvvm==13.0.88 \
    nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-culibos==13.0.85 \
    nvidia-cublas==13.1.0.3 nvidia-nvtx==13.0.85
  local toolkit library
  toolkit=$(echo "$PWD"/.deps/venv/lib/python3*/site-packages/nvidia/cu13)
  # Wheels cannot hold the links that nvcc and CMake look for.
  ln -sfn lib "$toolkit/lib64"
  for library in "$toolkit"/lib/*.so.13; do ln -sf "${library##*/}" "${library%.13}"; done
  PATH="$toolkit/bin:$PATH"
}

need_build_tools() {
  need_debian_packages g++ cmake ninja-build libboost-context-dev libcli11-dev libcsv-dev libfmt-dev libutfcpp-dev \
    libxxhash-dev nlohmann-json3-dev
  need_cuda_toolkit
}

need_test_tools() {
  need_debian_packages chromium doxygen doxygen-awesome-css fonts-dejavu-core git libgmock-dev libgtest-dev librapidcheck-dev python3-dev time
  need_python_packages pytest==8.4.2
  command -v nvdisasm >/dev/null && return 0
  need_python_packages nvidia-cuda-nvdisasm==13.2.86
  ln -sf "$PWD"/.deps/venv/lib/python3*/site-packages/nvidia/cu13/bin/nvdisasm .deps/venv/bin/
}

# Takes a name and pinned requirements. The folder goes before .deps/venv on PYTHONPATH. Such a PyTorch only runs on the
# emulator, so it gets just the libraries that it links, and borrows the largest from the other PyTorch.
need_other_torch() {
  local folder=.deps/$1-torch library
  shift
  [[ -f $folder/installed && $(<"$folder/installed") == "$*" ]] && return 0
  echo "Installing with pip into $folder: $*"
  rm -rf "$folder"
  pip install --quiet --disable-pip-version-check --no-deps --no-compile --target "$folder" "$@"
  mkdir -p "$folder/nvidia"
  for library in .deps/venv/lib/python3*/site-packages/nvidia/{cu13,cudnn,cusparselt,nccl,nvshmem}; do
    [[ -e $folder/nvidia/${library##*/} ]] || ln -sr "$library" "$folder/nvidia/"
  done
  echo "$*" >"$folder/installed"
}

# What only the running tests need. It includes the oldest and the newest PyTorch that docs/python.md names.
need_test_packages() {
  need_python_packages auditwheel==6.8.2 numpy==2.4.6 patchelf==0.19.3.0 peft==0.22.0 safetensors==0.8.0 scipy==1.17.1 \
    torch==2.11.0 tqdm==4.70.2 transformers==5.27.1
  need_other_torch oldest torch==2.5.0 sympy==1.13.1 nvidia-cublas-cu12==12.4.5.8 nvidia-cuda-cupti-cu12==12.4.127 \
    nvidia-cuda-runtime-cu12==12.4.127 nvidia-cufft-cu12==11.2.1.3 nvidia-curand-cu12==10.3.5.147 \
    nvidia-cusparse-cu12==12.3.1.170 nvidia-nvjitlink-cu12==12.4.127
  need_other_torch newest torch==2.16.0 nvidia-nccl-cu13==2.32.3 nvidia-nvshmem-cu13==3.8.0
}

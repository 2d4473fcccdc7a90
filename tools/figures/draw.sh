#!/bin/bash
# Redraws media/: the diagrams from the library, and the plots from docs/results. It needs a configured build folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup.sh

need_python_packages matplotlib==3.10.7
cmake --build build --target kukri_diagrams
build/bin/kukri_diagrams media
python tools/figures/plots.py docs/results media

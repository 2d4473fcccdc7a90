#!/bin/sh
# Runs an nvcc command, and fails if a kernel spills registers or has its wgmma instructions serialised.
# The assembler only mentions these, although either can halve a kernel's speed.
output=$("$@" -Xptxas=--warn-on-spills 2>&1)
status=$?
[ -z "$output" ] || printf '%s\n' "$output" >&2
case $output in
  *"Potential Performance Loss"* | *"spilled to local memory"*) exit 1 ;;
esac
exit "$status"

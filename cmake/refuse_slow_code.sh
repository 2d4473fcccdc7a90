#!/bin/sh
# Runs an nvcc command, and fails if a kernel uses local memory or has its wgmma instructions serialised.
# The assembler only mentions these, although either can halve a kernel's speed.
output=$("$@" -Xptxas=--warn-on-spills,--warn-on-local-memory-usage 2>&1)
status=$?
[ -z "$output" ] || printf '%s\n' "$output" >&2
case $output in
  *"Potential Performance Loss"* | *"spilled to local memory"* | *"Local memory used"*) exit 1 ;;
esac
exit "$status"

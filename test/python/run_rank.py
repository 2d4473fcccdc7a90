"""Runs the script that the first argument names, as one rank of torchrun."""

import os
import runpy
import sys

import python_setup  # noqa: F401

del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
# gloo's threads outlive destroy_process_group(), and abort the process if they free a tensor while Python shuts down.
sys.stdout.flush()
os._exit(0)

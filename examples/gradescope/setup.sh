#!/usr/bin/env bash
# Gradescope runs this once, to build the image. Zip it with run_autograder, context.toml and derive's wheel.
set -euo pipefail
apt-get update
apt-get install -y python3-pip python3-venv
# derive needs Python 3.11, which the base image may not have; uv fetches one if so.
python3 -m venv /autograder/tools
/autograder/tools/bin/pip install uv
/autograder/tools/bin/uv venv --python '>=3.11' /autograder/venv
/autograder/tools/bin/uv pip install --python /autograder/venv --compile-bytecode /autograder/source/*.whl

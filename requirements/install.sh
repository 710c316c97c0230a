#!/bin/sh
# Make a virtual environment: install.sh PYTHON FOLDER REQUIREMENTS [CONSTRAINTS]
set -eu
"$1" -m venv "$2"
pip="$2/bin/python -m pip install --quiet --disable-pip-version-check --no-compile"
torch=$(grep '^torch==' requirements/pins.txt)

# On Linux the usual torch brings gigabytes of CUDA, so take the CPU build if pip can see one.
if [ "$(uname)" = Linux ] && ! $pip --no-deps "$torch+cpu" 2>/dev/null; then
    echo "pip sees no CPU build of torch, so the usual one is installed." >&2
    echo "For the smaller one, set PIP_EXTRA_INDEX_URL to PyTorch's CPU index." >&2
fi
$pip --constraint "${4:-requirements/pins.txt}" --requirement "$3"
touch "$2/ready"

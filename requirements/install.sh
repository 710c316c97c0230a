#!/bin/sh
# Make a virtual environment: install.sh PYTHON FOLDER REQUIREMENTS
set -eu
"$1" -m venv "$2"
pip="$2/bin/python -m pip install --quiet --disable-pip-version-check --no-compile"
torch=$(grep '^torch==' requirements/pins.txt)

# torch comes first, or another package would ask for the newest, with gigabytes of CUDA.
# On Linux the CPU build is a wheel that pip can already see, or else one in PyTorch's own index.
if [ "$(uname)" = Linux ]; then
    $pip --no-deps "$torch+cpu" 2>/dev/null ||
        $pip --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu "$torch" ||
        echo "No CPU build of torch was found, so the usual one is installed." >&2
fi
$pip --constraint requirements/pins.txt --requirement "$3"
touch "$2/ready"

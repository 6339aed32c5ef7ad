#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail
source="${AUTOGRADER_ROOT:-/autograder}/source"
# Outside /autograder, because students' code may run as a user who can read nothing in there.
venv="${AUTOGRADER_VENV:-/opt/grader}"
export DEBIAN_FRONTEND=noninteractive
umask 022

apt-get update
apt-get install -y libseccomp2
# The new Python goes beside python3, which Gradescope's own harness needs as it is.
if [ "$(python3 -c 'import sys; print("python3.%d" % sys.version_info.minor)')" != @PYTHON@ ]; then
    apt-get install -y software-properties-common
    add-apt-repository -y ppa:deadsnakes/ppa
fi
apt-get install -y @PYTHON@ @PYTHON@-venv
@PYTHON@ -m venv "$venv"

"$venv/bin/python" -m pip install --no-cache-dir "@TORCH@" --index-url https://download.pytorch.org/whl/cpu
"$venv/bin/python" -m pip install --no-cache-dir -r "$source/requirements.txt"
# A broken image should fail now, and not at the first student.
PYTHONPATH="$source/kit" "$venv/bin/python" -P -c "import grader.platforms.gradescope.run, grader.grading.grader"

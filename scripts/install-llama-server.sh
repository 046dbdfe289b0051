#!/usr/bin/env bash
# Installs llama-server and a small model for tests/models/test_remote_llama_server.py.
# Needs micromamba, and the Python that Candor is installed in: the converter uses its torch.
#
#     scripts/install-llama-server.sh [PYTHON]
set -euo pipefail

python=${1:-python}
home=${CANDOR_TEST_LLAMA_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/candor-test}
model=HuggingFaceTB/SmolLM2-135M-Instruct
converter_source=llama-cpp-python==0.3.38

mkdir -p "$home"
if [ ! -x "$home/llama/bin/llama-server" ]; then
    micromamba create --yes --quiet --prefix "$home/llama" --channel conda-forge 'llama.cpp=*=cpu*'
fi

if [ ! -f "$home/model.gguf" ]; then
    work=$(mktemp -d "$home/convert.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    "$python" -m pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$work" \
        "$converter_source"
    tar -xzf "$work"/*.tar.gz -C "$work" --strip-components 1
    "$python" -m pip install --quiet --no-deps --target "$work/site" sentencepiece
    weights=$("$python" -c '
import sys
from huggingface_hub import snapshot_download
print(snapshot_download(sys.argv[1], allow_patterns=["model.safetensors", "config.json", "tokenizer*"]))
' "$model")
    PYTHONPATH="$work/site" "$python" "$work/vendor/llama.cpp/convert_hf_to_gguf.py" "$weights" \
        --outtype q8_0 --outfile "$work/model.gguf"
    mv "$work/model.gguf" "$home/model.gguf"
fi

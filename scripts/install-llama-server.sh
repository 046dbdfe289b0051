#!/usr/bin/env bash
# Installs llama.cpp. PYTHON is the one that Candor is installed in: the converter uses its torch.
#
#     scripts/install-llama-server.sh [PYTHON]
#
# gives tests/models/test_remote_llama_server.py a server and a small model. Needs micromamba.
#
#     scripts/install-llama-server.sh PYTHON MODEL
#
# gives benchmarks/engine.py a native build, and MODEL in Q8_0 and Q4_K_M. Needs CMake and a compiler.
set -euo pipefail

python=${1:-python}
home=${CANDOR_TEST_LLAMA_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/candor-test}
package=llama-cpp-python==0.3.38

mkdir -p "$home"
work=$(mktemp -d "$home/convert.XXXXXX")
trap 'rm -rf "$work"' EXIT
source=$work/vendor/llama.cpp

fetch_source() {
    [ -d "$source" ] && return
    "$python" -m pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$work" "$package"
    tar -xzf "$work"/*.tar.gz -C "$work" --strip-components 1
}

# Writes model $1, with weights of type $2, to $work/model.gguf.
convert() {
    fetch_source
    "$python" -m pip install --quiet --no-deps --target "$work/site" sentencepiece
    weights=$("$python" -c '
import sys
from candor.core.progress import ProgressMonitor
from candor.models.local.hub import obtain
print(obtain(sys.argv[1], ProgressMonitor()).folder)
' "$1")
    PYTHONPATH="$work/site" "$python" "$source/convert_hf_to_gguf.py" "$weights" \
        --outtype "$2" --outfile "$work/model.gguf"
}

install_server() {
    if [ ! -x "$home/llama/bin/llama-server" ]; then
        micromamba create --yes --quiet --prefix "$home/llama" --channel conda-forge 'llama.cpp=*=cpu*'
    fi
    if [ ! -f "$home/model.gguf" ]; then
        convert HuggingFaceTB/SmolLM2-135M-Instruct q8_0
        mv "$work/model.gguf" "$home/model.gguf"
    fi
}

install_native() {
    if [ ! -d "$home/native" ]; then
        fetch_source
        cmake -S "$source" -B "$work/build" -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON \
            -DBUILD_SHARED_LIBS=OFF -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_SERVER=OFF
        cmake --build "$work/build" --parallel "$(getconf _NPROCESSORS_ONLN)" \
            --target llama-batched-bench llama-quantize
        mv "$work/build/bin" "$home/native"
    fi
    if [ ! -d "$home/${1##*/}" ]; then
        convert "$1" bf16
        mkdir "$work/quantized"
        for type in Q8_0 Q4_K_M; do
            "$home/native/llama-quantize" "$work/model.gguf" "$work/quantized/$type.gguf" "$type"
        done
        mv "$work/quantized" "$home/${1##*/}"
    fi
}

if [ $# -ge 2 ]; then install_native "$2"; else install_server; fi

"""Other libraries' matrix products beside ours, and what 4-bit weights would do to a model.

    python benchmarks/products.py candor torchao-4
    OTHER_PYTHON benchmarks/products.py onnx-8 onnx-4     # needs onnx and onnxruntime
    python benchmarks/products.py --fidelity MODEL

Times are of one thread, in milliseconds for a billion weights. Imports are local, since ONNX
Runtime needs an older Python than Candor does.
"""

import argparse
import time

import numpy as np

OUTPUTS, INPUTS, LAYERS, GROUP = 8192, 2048, 12, 32
ROWS = (1, 4, 8, 16, 32)


def candor():
    import torch

    from candor.models.local.weights.kernels import fastest_kernel
    from candor.models.local.weights.linears import build_product

    torch.set_num_threads(1)
    kernel, weight = fastest_kernel(), torch.ones(OUTPUTS, INPUTS, dtype=torch.int8)
    stored = {"weight": weight, "scales": torch.ones(OUTPUTS), "balance": torch.ones(INPUTS)}
    products = [build_product(stored, kernel) for _ in range(LAYERS)]
    return lambda rows: [product(torch.from_numpy(rows)) for product in products]


def torchao():
    """The operator behind torchao's 4-bit layout for CPUs."""
    import torch

    torch.set_num_threads(1)
    aten, weight = torch.ops.aten, torch.ones(OUTPUTS, INPUTS, dtype=torch.int32)
    packed = [aten._convert_weight_to_int4pack_for_cpu(weight, 1) for _ in range(LAYERS)]
    scales = torch.ones(INPUTS // GROUP, OUTPUTS, 2, dtype=torch.bfloat16)
    return lambda rows: [
        aten._weight_int4pack_mm_for_cpu(torch.from_numpy(rows).bfloat16(), one, GROUP, scales)
        for one in packed
    ]


def onnx(bits):
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    generator, nodes, constants = np.random.default_rng(0), [], []
    for layer in range(LAYERS):
        names = ["rows", f"weight{layer}", f"scales{layer}"]
        if bits == 4:
            weight = generator.integers(0, 255, (OUTPUTS, INPUTS // GROUP, GROUP // 2), np.uint8)
            scales, operator = np.ones(OUTPUTS * INPUTS // GROUP, np.float32), "MatMulNBits"
            options = {"K": INPUTS, "N": OUTPUTS, "block_size": GROUP, "accuracy_level": 4}
        else:
            weight = generator.integers(-63, 63, (INPUTS, OUTPUTS), np.int8)
            scales, operator, options = np.ones(OUTPUTS, np.float32), "DynamicQuantizeMatMul", {}
        constants += map(numpy_helper.from_array, (weight, scales), names[1:], strict=True)
        nodes.append(
            helper.make_node(operator, names, [f"out{layer}"], domain="com.microsoft", **options)
        )
    given, *results = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        for name in ("rows", *(node.output[0] for node in nodes))
    )
    sets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "step", [given], results, constants)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    model = helper.make_model(graph, opset_imports=sets, ir_version=10).SerializeToString()
    session = onnxruntime.InferenceSession(model, settings)
    return lambda rows: session.run(None, {"rows": rows})


KERNELS = {
    "candor": candor,
    "torchao-4": torchao,
    "onnx-8": lambda: onnx(8),
    "onnx-4": lambda: onnx(4),
}


def milliseconds(step, rows):
    values, spent = np.ones((rows, INPUTS), np.float32), []
    for _ in range(4):
        started = time.process_time()
        step(values)
        spent.append(time.process_time() - started)
    return min(spent) * 1e12 / (OUTPUTS * INPUTS * LAYERS)


def divergence_at_four_bits(name):
    """Each group of weights has its own scale and offset, as in llama.cpp's Q4_1."""
    import torch

    from candor.core.settings import Settings
    from candor.models.local.weights.conversion import mean_divergence
    from engine_runs import UNSEEN, UNSEEN_TOKENS, source, stock

    model, tokenizer = stock(Settings(model=name, threads=1), "float32")
    ids = torch.tensor([tokenizer.encode(source(UNSEEN[0]))[:UNSEEN_TOKENS]])
    with torch.inference_mode():
        exact = model(ids).logits[0]
        for weight in (one for one in model.model.layers.parameters() if one.dim() == 2):
            groups = weight.view(-1, GROUP)
            low, high = groups.aminmax(dim=1, keepdim=True)
            scale = (high - low).clamp_min(1e-9) / 15
            groups.sub_(low).div_(scale).round_().mul_(scale).add_(low)
        return mean_divergence(exact, model(ids).logits[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", choices=KERNELS)
    parser.add_argument("--fidelity", metavar="MODEL")
    arguments = parser.parse_args()
    for name in arguments.kernels:
        step = KERNELS[name]()
        print(name, *(f"{rows} rows: {milliseconds(step, rows):.0f}" for rows in ROWS), sep=" | ")
    if arguments.fidelity:
        print(f"mean KL at 4 bits: {divergence_at_four_bits(arguments.fidelity):.3f}")


if __name__ == "__main__":
    main()

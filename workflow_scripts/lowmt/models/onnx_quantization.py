"""Quantize the linear layers of an ONNX graph to int8.

The scale of each layer's input is fixed, from sample inputs. ONNX Runtime's dynamic quantization takes it from the
whole batch, so a translation would depend on the other sentences of its batch.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, ValueInfoProto, helper, numpy_helper

type Inputs = Sequence[NDArray[Any]]

RUNTIME_DOMAIN = "com.microsoft"
MAX_WEIGHT = 63  # 7 bits: without VNNI, a CPU adds two products in 16 bits, which 8-bit weights would overflow
MAX_ACTIVATION = 255
RANGE_MARGIN = 1.25  # for inputs beyond those of the samples


def quantize_graph(model: ModelProto, samples: Iterable[Inputs]) -> None:
    """Replace each product with a constant matrix, and the addition of its bias, by an integer product."""
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    products = [node for node in graph.node if node.op_type in {"MatMul", "Gemm"} and node.input[1] in constants]
    ranges = _measure_ranges(model, [*dict.fromkeys(node.input[0] for node in products)], samples)
    for product in products:
        _merge_bias(product, graph.node, constants)
    nodes = [
        replacement
        for node in graph.node
        for replacement in (_quantize_product(node, ranges[node.input[0]], constants) if node in products else [node])
    ]
    used_names = {name for node in nodes for name in node.input}
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend(numpy_helper.from_array(constants[name], name) for name in constants if name in used_names)
    model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))


def _measure_ranges(model: ModelProto, names: list[str], samples: Iterable[Inputs]) -> dict[str, NDArray[Any]]:
    """Return the minimum and the maximum of each value in `names` over `samples`, extended to include zero."""
    probe, options = ModelProto(), onnxruntime.SessionOptions()
    probe.CopyFrom(model)
    probe.graph.output.extend(ValueInfoProto(name=name) for name in names)
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(probe.SerializeToString(), options, ["CPUExecutionProvider"])
    input_names, ranges = [node.name for node in session.get_inputs()], dict.fromkeys(names, np.zeros(2))
    for inputs in samples:
        for name, value in zip(names, session.run(names, dict(zip(input_names, inputs, strict=True))), strict=True):
            ranges[name] = np.array([value.min(initial=ranges[name][0]), value.max(initial=ranges[name][1])])
    return ranges


def _merge_bias(product: NodeProto, nodes: Any, constants: dict[str, NDArray[Any]]) -> None:
    """If the only consumer of `product` adds a constant vector, remove it from `nodes` and make that a third input."""
    match [node for node in nodes if product.output[0] in node.input]:
        case [node] if (
            node.op_type == "Add" and len(product.input) == 2 and np.ndim(constants.get(node.input[1], 0)) == 1
        ):
            product.input.append(node.input[1])
            product.output[0] = node.output[0]
            nodes.remove(node)


def _quantize_product(
    product: NodeProto, input_range: NDArray[Any], constants: dict[str, NDArray[Any]]
) -> list[NodeProto]:
    """Return the nodes that replace `product`, and add their weights to `constants`."""
    (activations, weight_name, *bias), (output,) = product.input, product.output
    is_transposed = any(attribute.name == "transB" and attribute.i for attribute in product.attribute)
    weights = constants[weight_name].T if is_transposed else constants[weight_name]  # (input width, output width)
    weight_scales = (np.abs(weights).max(axis=0) / MAX_WEIGHT).clip(min=np.finfo(np.float32).tiny)
    minimum, maximum = input_range
    extent = maximum - minimum or 1
    values = {
        f"{output}.weights": (weights / weight_scales).round().astype(np.int8),
        f"{output}.input_scale": np.array(RANGE_MARGIN * extent / MAX_ACTIVATION, np.float32),
        f"{output}.weight_scales": weight_scales,
        f"{output}.input_zero": np.array(round(-minimum / extent * MAX_ACTIVATION), np.uint8),
    }
    constants |= values
    _, input_scale, _, input_zero = values
    return [
        helper.make_node("QuantizeLinear", [activations, input_scale, input_zero], [f"{output}.input"]),
        helper.make_node(
            "MatMulIntegerToFloat", [f"{output}.input", *values, "", *bias], [output], domain=RUNTIME_DOMAIN
        ),
    ]

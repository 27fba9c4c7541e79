"""BERT layers as an int8 ONNX graph, built from plain arrays so that torch is never needed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ugcmill.classify.features.encoder_files import HEADS, WIDTH

Array = NDArray[np.float32]
Layer = Mapping[str, Array]  # by the names that transformers gives within a layer

_FUSED = "com.microsoft"  # the domain of onnxruntime's own operators


def trunk_graph(layers: Sequence[Layer], fork: int) -> bytes:
    """Build the frozen encoder. It gives its last states, and those after `fork` layers."""
    graph, states = _Graph(), ["embedded"]
    for layer in layers:
        states.append(graph.layer(states[-1], layer))
    return graph.serialised(["embedded"], [states[-1], states[fork]])


def branch_graph(layers: Sequence[Layer], weight: Array, bias: Array) -> bytes:
    """Build tuned layers that start at the fork, with a linear head that also sees the top."""
    graph, states = _Graph(), "fork"
    for layer in layers:
        states = graph.layer(states, layer)
    both = graph.node("Concat", states, "top", axis=-1)
    scores = graph.node("Add", graph.node("MatMul", both, np.ascontiguousarray(weight.T)), bias)
    return graph.serialised(["fork", "top"], [scores])


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def layer(self, states: str, layer: Layer) -> str:
        parts = [f"attention.self.{part}" for part in ("query", "key", "value")]
        weight, bias = (
            np.concatenate([layer[f"{part}.{kind}"] for part in parts])
            for kind in ("weight", "bias")
        )
        joined = self._product(states, weight)
        thirds = [f"{joined}.{part}" for part in parts]
        self._nodes.append(helper.make_node("Split", [joined], thirds, axis=-1, num_outputs=3))
        attended = self.node("MultiHeadAttention", *thirds, bias, domain=_FUSED, num_heads=HEADS)
        states = self._residual(attended, states, layer, "attention.output")
        inner = self._product(states, layer["intermediate.dense.weight"])
        inner = self.node("BiasGelu", inner, layer["intermediate.dense.bias"], domain=_FUSED)
        return self._residual(inner, states, layer, "output")

    def _residual(self, inputs: str, skipped: str, layer: Layer, name: str) -> str:
        """Add a dense layer, its skip and its norm. The fused operator takes five times as long."""
        product = self._product(inputs, layer[f"{name}.dense.weight"])
        total = self.node("Add", self.node("Add", product, layer[f"{name}.dense.bias"]), skipped)
        norm = layer[f"{name}.LayerNorm.weight"], layer[f"{name}.LayerNorm.bias"]
        return self.node("LayerNormalization", total, *norm, epsilon=1e-12)

    def _product(self, inputs: str, weight: Array) -> str:
        """Multiply in integers, with one scale for each token and one for each output.

        The usual one scale a batch would let a text's neighbours shift its result. Weights get
        seven bits, since eight overflow on processors without VNNI.
        """
        steps = np.abs(weight).max(axis=1) / 63
        whole = np.ascontiguousarray(np.rint(weight.T / steps).astype(np.int8))
        peak = self.node("ReduceMax", self.node("Abs", inputs), np.array([-1], np.int64))
        step, zero = np.array(1 / 127, np.float32), np.array(128, np.uint8)
        rounded = self.node("QuantizeLinear", self.node("Div", inputs, peak), step, zero)
        operands = (rounded, whole, step, steps, zero)
        return self.node("Mul", self.node("MatMulIntegerToFloat", *operands, domain=_FUSED), peak)

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add an operation on earlier outputs and constants, and give the name of its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def serialised(self, inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
        def declared(names: Sequence[str], width: int | None) -> list[Any]:
            shape = ["texts", "tokens", width]
            return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]

        ends = declared(inputs, WIDTH), declared(outputs, None)
        graph = helper.make_graph(self._nodes, "encoder", *ends, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=9)
        return bytes(model.SerializeToString())

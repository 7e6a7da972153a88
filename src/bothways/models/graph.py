"""Build a fused ONNX graph for a BERT-like model from its weights.

The graph takes one unpadded text as summed token embeddings, [1, tokens, width]. The embedding
tables stay outside it, memory-mapped, so a session loads quickly and only used rows are resident.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

Weights = dict[str, NDArray[Any]]

# AVX2 multiplies bytes into saturating 16-bit pairs, which the full int8 range would overflow.
WEIGHT_RANGE = 63
BERT_ATTENTION = ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm")
MPNET_ATTENTION = ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm")
FUSED_OPERATORS = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}


def build_graph(config: dict[str, Any], weights: Weights, head: str, in_fp32: str) -> ModelProto:
    """`head` is "mean" or "cls" for a pooled vector, or "score" for a cross-encoder's logit.

    Products are in int8, apart from those whose weights' name matches the pattern `in_fp32`.
    """
    graph = _Graph(config, weights, in_fp32)
    layers = config["num_hidden_layers"]
    scale, shift = graph.affine("embeddings.LayerNorm")
    state = graph.node("LayerNormalization", "tokens", scale, shift, epsilon=graph.epsilon)
    bias = graph.relative_bias() if config["model_type"] == "mpnet" else ""
    for layer in range(layers):
        first_row_only = head != "mean" and layer == layers - 1
        state = graph.layer(state, f"encoder.layer.{layer}", bias, first_row_only)
    if head == "score":
        bert = "pooler.dense.weight" in weights and "classifier.weight" in weights
        dense, last = ("pooler.dense", "classifier") if bert else ("classifier.dense", "classifier.out_proj")
        state = graph.linear(graph.node("Tanh", graph.linear(state, dense, exact=True)), last, exact=True)
    return graph.model(graph.node("ReduceMean", state, axes=[1], keepdims=0))


class _Graph:
    def __init__(self, config: dict[str, Any], weights: Weights, in_fp32: str) -> None:
        self.config, self.weights, self.in_fp32 = config, weights, in_fp32
        self.epsilon = float(config.get("layer_norm_eps", 1e-12))
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        domain = "com.microsoft" if operator in FUSED_OPERATORS else ""
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def affine(self, name: str) -> tuple[str, str]:
        return self.constant(self.weights[f"{name}.weight"]), self.constant(self.weights[f"{name}.bias"])

    def linear(self, state: str, *names: str, exact: bool = False) -> str:
        """One product for all of `names`, their outputs side by side."""
        matrix = np.concatenate([self.weights[f"{name}.weight"] for name in names]).T
        bias = self.constant(np.concatenate([self.weights[f"{name}.bias"] for name in names]))
        if exact or re.search(self.in_fp32, names[0]):
            return self.node("Add", self.node("MatMul", state, self.constant(matrix)), bias)
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / np.float32(WEIGHT_RANGE)
        codes = self.constant(np.rint(matrix / scales).astype(np.int8))
        return self.node("DynamicQuantizeMatMul", state, codes, self.constant(scales), "", bias)

    def add_and_normalize(self, state: str, residual: str, name: str) -> str:
        # Two operators, because the fused SkipLayerNormalization takes five times as long on a CPU.
        total = self.node("Add", state, residual)
        return self.node("LayerNormalization", total, *self.affine(name), epsilon=self.epsilon)

    def first_row(self, state: str, axis: int = 1) -> str:
        return self.node("Gather", state, self.integers(0), axis=axis)

    def layer(self, state: str, prefix: str, bias: str, first_row_only: bool) -> str:
        names = MPNET_ATTENTION if self.config["model_type"] == "mpnet" else BERT_ATTENTION
        *projections, output, norm = (f"{prefix}.attention.{name}" for name in names)
        query, key, value = (f"{prefix}.{part}" for part in "qkv")
        fused = self.linear(state, *projections)
        self.nodes.append(helper.make_node("Split", [fused], [query, key, value], axis=2))
        if first_row_only:
            query, state = self.first_row(query), self.first_row(state)
            bias = bias and self.first_row(bias, axis=2)
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", query, key, value, "", "", bias, num_heads=heads)
        state = self.add_and_normalize(self.linear(attended, output), state, norm)
        inner = self.node("Gelu", self.linear(state, f"{prefix}.intermediate.dense"))
        outer = self.linear(inner, f"{prefix}.output.dense")
        return self.add_and_normalize(outer, state, f"{prefix}.output.LayerNorm")

    def relative_bias(self) -> str:
        """MPNet's attention bias: one bucket per distance below 8, then logarithmic up to 128."""
        positions = np.arange(self.config["max_position_embeddings"])
        offsets = positions[None, :] - positions[:, None]
        distances = np.abs(offsets)
        far = 8 + (np.log2(np.maximum(distances, 8) / 8) * 2).astype(np.int64)
        buckets = np.where(distances < 8, distances, np.minimum(far, 15)) + 16 * (offsets > 0)
        table = self.weights["encoder.relative_attention_bias.weight"][buckets].transpose(2, 0, 1)
        ends = self.node("Gather", self.node("Shape", "tokens"), self.integers(1, 1))
        return self.node("Slice", self.constant(table[None]), self.integers(0, 0), ends, self.integers(2, 3))

    def model(self, output: str) -> ModelProto:
        shape: list[Any] = [1, "length", self.config["hidden_size"]]
        graph = helper.make_graph(
            self.nodes,
            "transformer",
            [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, None])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

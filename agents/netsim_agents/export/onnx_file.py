"""An actor as one ONNX file: a graph for each of its networks, and its card as metadata."""

import logging
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim_agents.actors.features import joined
from netsim_agents.actors.mind import Mind, mind_of
from netsim_agents.actors.perceptron import Layers
from netsim_agents.checkpoint import PolicyCard, parse_card

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
try:
    import onnx
    import onnxruntime
    from google.protobuf.message import DecodeError
    from onnx import helper, numpy_helper
except ImportError:
    raise InputError('ONNX needs an extra. In the project\'s folder: python -m pip install -e ".[export]"') from None

_CARD_KEY = "netsim"


def to_onnx(networks: Mapping[str, Layers], card: PolicyCard) -> onnx.ModelProto:
    """Network `name` maps the input `name_features`, (batch, features), to the output `name`."""
    nodes, weights, inputs, outputs = [], [], [], []
    for name, layers in networks.items():
        flowing = f"{name}_features"
        inputs.append(helper.make_tensor_value_info(flowing, onnx.TensorProto.FLOAT, [f"{name}_n", len(layers[0][0])]))
        outputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [f"{name}_n", len(layers[-1][1])]))
        for depth, (weight, bias) in enumerate(layers):
            stem, last = f"{name}{depth}", depth == len(layers) - 1
            weights.append(numpy_helper.from_array(weight.astype(np.float32), f"{stem}w"))
            weights.append(numpy_helper.from_array(bias.astype(np.float32), f"{stem}b"))
            nodes.append(helper.make_node("MatMul", [flowing, f"{stem}w"], [f"{stem}m"], f"{stem}m"))
            nodes.append(helper.make_node("Add", [f"{stem}m", f"{stem}b"], [name if last else f"{stem}s"]))
            if not last:
                nodes.append(helper.make_node("Relu", [f"{stem}s"], [flowing := f"{stem}r"]))
    graph = helper.make_graph(nodes, "actor", inputs, outputs, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {_CARD_KEY: card.model_dump_json()})
    return model


def to_int8(model: onnx.ModelProto, inputs: Mapping[str, Array]) -> onnx.ModelProto:
    """Ranges are fixed from sample inputs. Ranges found at run time would tie each lane to the others."""
    from onnxruntime import quantization

    feeds = iter([{f"{name}_features": rows for name, rows in inputs.items()}])
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    logging.disable(logging.WARNING)  # Its advice to pre-process does not apply to so plain a graph.
    try:
        with tempfile.TemporaryDirectory() as scratch:
            whole, small = Path(scratch, "whole.onnx"), Path(scratch, "int8.onnx")
            onnx.save(model, whole)
            quantization.quantize_static(
                whole,
                small,
                reader,
                quant_format=quantization.QuantFormat.QOperator,
                op_types_to_quantize=["MatMul"],
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # Processors without VNNI would saturate otherwise.
            )
            return onnx.load(small)
    finally:
        logging.disable(logging.NOTSET)


def network_names(card: PolicyCard) -> dict[str, list[str]]:
    """For each of the actor's networks, the graph's name for each copy of that network."""
    if card.preset.name == "paper":
        return {"bid": [f"relay{number + 1}" for number in range(card.helpers)]}
    return {role: [role] for role in card.sizes()}


class OnnxModel:
    """A session cannot be pickled, so a worker gets the file's bytes and opens its own."""

    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._content = content
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self._no_rows = {entry.name: np.zeros((0, entry.shape[1]), np.float32) for entry in self._session.get_inputs()}

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxModel, (self._content,)

    def run(self, name: str, rows: Array) -> Array:
        """A network of version 1 reads only the first features."""
        read = np.ascontiguousarray(rows[:, : self._no_rows[f"{name}_features"].shape[1]])
        return np.asarray(self._session.run([name], {**self._no_rows, f"{name}_features": read})[0])


@dataclass(frozen=True)
class OnnxNet:
    model: OnnxModel
    names: Sequence[str]

    def __call__(self, own: Array, shared: Array | None = None) -> Array:
        return np.stack([self.model.run(name, rows.T).T for name, rows in zip(cycle(self.names), joined(own, shared))])


def read_onnx(path: Path) -> tuple[PolicyCard, Mind]:
    try:
        content = path.read_bytes()
        text = {entry.key: entry.value for entry in onnx.load_from_string(content).metadata_props}[_CARD_KEY]
    except (OSError, DecodeError, KeyError):
        raise InputError(f"{path} is missing, damaged, or not from `netsim export`. Export it again.") from None
    card: PolicyCard = parse_card(text, path, PolicyCard)
    try:
        model = OnnxModel(content)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise InputError(f"{path} is damaged ({error}). Export it again.") from None
    return card, mind_of({role: OnnxNet(model, names) for role, names in network_names(card).items()}, card.by_hop)

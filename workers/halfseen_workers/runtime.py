"""ONNX networks on one thread of ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from halfseen_workers.arrays import Array
from halfseen_workers.errors import InputError


class Network:
    def __init__(self, path: Path, *, any_size: bool = False) -> None:
        """With `any_size`, the picture's size that the file declares is ignored."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            model = onnx.load_model_from_string(path.read_bytes())
            if any_size:
                _free_size(model.graph)
            _unfold_prelu(model.graph)
            self._session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except Exception:  # protobuf and the runtime share no narrower base class
            raise InputError(f"{path}: not an ONNX model that can be run") from None
        self._input = self._session.get_inputs()[0].name
        self.input_shape: list[int | str | None] = self._session.get_inputs()[0].shape
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]

    def run(self, batch: Array) -> dict[str, Array]:
        return dict(zip(self.outputs, self._session.run(None, {self._input: batch}), strict=True))


def _free_size(graph: onnx.GraphProto) -> None:
    for axis, name in zip(graph.input[0].type.tensor_type.shape.dim[2:], ("rows", "columns"), strict=False):
        axis.dim_param = name
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    graph.ClearField("value_info")


def _unfold_prelu(graph: onnx.GraphProto) -> None:
    """Write PRelu(x) as a x + (1 - a) Relu(x), in depthwise convolutions.

    The runtime has no PRelu for its blocked memory layout and would convert the layout around each
    one, which makes face embedders three times slower.
    """
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for position, node in reversed(list(enumerate(graph.node))):
        slopes = constants.get(node.input[1]) if node.op_type == "PRelu" else None
        if slopes is None or slopes.dims[-2:] != [1, 1] or np.prod(slopes.dims) == 1:
            continue
        slope = numpy_helper.to_array(slopes).reshape(-1, 1, 1, 1)
        source, result = node.input[0], node.output[0]
        low, high, positive, leak, rest = (f"{result}/{part}" for part in ("low", "high", "positive", "leak", "rest"))
        graph.initializer.extend([numpy_helper.from_array(slope, low), numpy_helper.from_array(1 - slope, high)])
        del graph.node[position]
        for step in (
            helper.make_node("Add", [leak, rest], [result]),
            helper.make_node("Conv", [source, low], [leak], group=len(slope), kernel_shape=[1, 1]),
            helper.make_node("Conv", [positive, high], [rest], group=len(slope), kernel_shape=[1, 1]),
            helper.make_node("Relu", [source], [positive]),
        ):
            graph.node.insert(position, step)

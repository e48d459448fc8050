"""This module declares the fields of XLA's `hlo.proto` that we read, and has protobuf decode them.

JAX ships no Python classes for these messages. A field that is not declared here is passed over.
"""

import importlib
import math
import re
from functools import cache
from typing import Any

# By message and field: its number, and its type. A `*` marks a repeated field.
_SCHEMA: dict[str, dict[str, tuple[int, str]]] = {
    "Module": {
        "computations": (3, "*Computation"),
        "entry_computation_id": (6, "int64"),
        "schedule": (7, "Schedule"),
        "stack_frame_index": (17, "StackFrameIndex"),
    },
    "Schedule": {"sequences": (1, "*Sequence")},
    "Sequence": {"computation_id": (1, "int64"), "order": (2, "Order")},
    "Order": {"instruction_ids": (1, "*int64")},
    "Computation": {
        "instructions": (2, "*Instruction"),
        "id": (5, "int64"),
        "root_id": (6, "int64"),
    },
    "Instruction": {
        "opcode": (2, "string"),
        "shape": (3, "Shape"),
        "metadata": (7, "Metadata"),
        "parameter_number": (9, "int64"),
        "tuple_index": (13, "int64"),
        "id": (35, "int64"),
        "operand_ids": (36, "*int64"),
        "called_computation_ids": (38, "*int64"),
    },
    "Shape": {"element_type": (2, "int64"), "dimensions": (3, "*int64"), "items": (4, "*Shape")},
    "Metadata": {
        "op_name": (2, "string"),
        "source_file": (3, "string"),
        "source_line": (4, "int64"),
        "stack_frame_id": (15, "int64"),
    },
    "StackFrameIndex": {
        "file_names": (1, "*string"),
        "function_names": (2, "*string"),
        "file_locations": (3, "*FileLocation"),
        "stack_frames": (4, "*StackFrame"),
    },
    "FileLocation": {
        "file_name_id": (1, "int64"),
        "function_name_id": (2, "int64"),
        "line": (3, "int64"),
    },
    "StackFrame": {"file_location_id": (1, "int64"), "parent_frame_id": (2, "int64")},
    "BufferAssignment": {
        "logical_buffers": (1, "*LogicalBuffer"),
        "allocations": (3, "*Allocation"),
    },
    "LogicalBuffer": {"id": (1, "int64"), "size": (2, "int64"), "defined_at": (3, "Location")},
    "Location": {"shape_index": (3, "*int64"), "instruction_id": (4, "int64")},
    "Allocation": {
        "is_thread_local": (3, "bool"),
        "is_parameter": (5, "bool"),
        "maybe_live_out": (7, "bool"),
        "color": (8, "int64"),
        "assigned": (9, "*Assigned"),
        "is_constant": (12, "bool"),
    },
    "Assigned": {"buffer_id": (1, "int64"), "offset": (2, "int64"), "size": (3, "int64")},
}
_DTYPES = {
    **{1: "bool", 2: "int8", 3: "int16", 4: "int32", 5: "int64", 21: "int4", 22: "uint4"},
    **{6: "uint8", 7: "uint16", 8: "uint32", 9: "uint64", 15: "complex64", 18: "complex128"},
    **{10: "float16", 11: "float32", 12: "float64", 16: "bfloat16", 32: "float4_e2m1fn"},
    **{19: "float8_e5m2", 20: "float8_e4m3fn", 24: "float8_e5m2fnuz", 25: "float8_e4m3fnuz"},
}


def decode(message: str, data: bytes) -> Any:
    return _classes()[f"xla.{message}"].FromString(data)


def dtype_of(shape: Any) -> str | None:
    """Returns JAX's name for a shape's element type. None for a tuple, a token or a rare type."""
    return _DTYPES.get(shape.element_type)


def bytes_of(shape: Any) -> int:
    bits = re.search(r"\d+", dtype_of(shape) or "")
    return math.prod(shape.dimensions) * (int(bits[0]) if bits else 8) // 8


@cache
def _classes() -> dict[str, Any]:
    """They get a pool of their own, so TensorFlow's classes of the same names are not touched."""
    descriptors = importlib.import_module("google.protobuf.descriptor_pb2")
    factory = importlib.import_module("google.protobuf.message_factory")
    kinds = descriptors.FieldDescriptorProto
    file = descriptors.FileDescriptorProto(name="hlo.proto", package="xla", syntax="proto3")
    for message, fields in _SCHEMA.items():
        declared = file.message_type.add(name=message)
        for name, (number, spelled) in fields.items():
            label = kinds.LABEL_REPEATED if spelled[0] == "*" else kinds.LABEL_OPTIONAL
            field = declared.field.add(name=name, number=number, label=label)
            if (kind := spelled.lstrip("*")) in _SCHEMA:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".xla.{kind}"
            else:
                field.type = kinds.Type.Value(f"TYPE_{kind.upper()}")
    return dict(factory.GetMessages([file]))

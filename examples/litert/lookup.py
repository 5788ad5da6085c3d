"""Write a vocabulary with SQL, put it in a model unchanged, and look up tokens with LiteRT.

pip install ai-edge-litert
python examples/litert/lookup.py target/debug/ragged
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

HERE = Path(__file__).resolve().parent


def write_vocabulary(shell: str) -> tuple[bytes, list[str]]:
    """Return the packed file, and its strings as SQL reads them."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(HERE.parent / "data" / "packages.parquet", folder)
        command = [str(Path(shell).resolve()), "-q", "--format", "nd-json", "-f", str(HERE / "vocabulary.sql")]
        _count, *rows = subprocess.check_output(command, cwd=folder).splitlines()
        return Path(folder, "vocabulary.packed").read_bytes(), [json.loads(row)["value"] for row in rows]


def lookup_model(packed: bytes, size: int) -> bytes:
    """Return a model that gathers `size` ids from the constant string tensor `packed`."""
    string, int32, gather = schema.TensorType.STRING, schema.TensorType.INT32, schema.BuiltinOperator.GATHER
    tensors = [
        schema.TensorT(name="vocabulary", type=string, shape=[size], buffer=1),
        schema.TensorT(name="ids", type=int32, shape=[size]),
        schema.TensorT(name="tokens", type=string, shape=[size]),
    ]
    operator = schema.OperatorT(inputs=[0, 1], outputs=[2])
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=gather, builtinCode=gather)],
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=[1], outputs=[2], operators=[operator])],
        buffers=[schema.BufferT(), schema.BufferT(data=np.frombuffer(packed, np.uint8))],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit("pass the path of the ragged shell")
    packed, vocabulary = write_vocabulary(sys.argv[1])
    interpreter = Interpreter(model_content=lookup_model(packed, len(vocabulary)))
    interpreter.allocate_tensors()
    interpreter.set_tensor(1, np.arange(len(vocabulary), dtype=np.int32))
    interpreter.invoke()
    tokens = [token.decode() for token in interpreter.get_tensor(2)]
    if tokens != vocabulary or tokens[:3] != ["", "pad\0ding", "naïve 日本語"]:
        raise SystemExit(f"LiteRT read {tokens}, but SQL wrote {vocabulary}")
    print(f"LiteRT read all {len(tokens)} tokens: {tokens[:5]} ...")


if __name__ == "__main__":
    main()

"""Turning SmolLM2's safetensors into a quantised GGUF file, with numpy alone."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from schematize_dagster.errors import InputError
from schematize_dagster.llm.embedded.quantise import Kind, quantise
from schematize_dagster.llm.embedded.reporting import in_fifths
from schematize_dagster.progress import Progress

# Below this width, four bits a weight ruin a model, and eight are fast enough.
NARROWEST_FOR_FOUR_BITS = 2048
ROWS_AT_ONCE = 256
SMALL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
SMOLLM_PRE_TOKENIZERS = ["Digits", "ByteLevel"]
STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


@dataclass(frozen=True)
class Checkpoint:
    """The small files of a model in Hugging Face's layout."""

    config: dict[str, Any]
    tokenizer: dict[str, Any]
    chat_template: str

    @classmethod
    def read(cls, folder: Path, name: str) -> "Checkpoint":
        """Raises InputError for a model that this converter would get wrong."""
        config, tokenizer, settings = (json.loads((folder / f).read_bytes()) for f in SMALL_FILES)
        steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
        if (
            config.get("model_type") != "llama"
            or config.get("rope_scaling")
            or [step["type"] for step in steps] != SMOLLM_PRE_TOKENIZERS
            or not settings.get("chat_template")
        ):
            raise InputError(
                f"{name} can't be converted: only SmolLM2 Instruct models are. For another "
                "model, name a .gguf file, or a repository that holds one."
            )
        return cls(config, tokenizer, settings["chat_template"])


def convert(folder: Path, target: Path, name: str, progress: Progress) -> int:
    """Writes `target`, and returns the model's context length."""
    checkpoint = Checkpoint.read(folder, name)
    config = checkpoint.config
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, checkpoint)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = dict(_stored_tensors(folder))
    report = in_fifths(progress, f"Converting {name}")
    for done, (stored_name, stored) in enumerate(tensors.items(), start=1):
        gguf_name = names.get_name(stored_name, try_suffixes=(".weight",)) or stored_name
        kind = _kind(gguf_name, stored, config)
        data = _in_blocks(_in_rotary_order(gguf_name, stored, config), kind)
        writer.add_tensor(gguf_name, data, raw_dtype=kind)
        report(done / len(tensors))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
    return int(config["max_position_embeddings"])


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Checkpoint) -> None:
    model, added = checkpoint.tokenizer["model"], checkpoint.tokenizer["added_tokens"]
    texts = {number: text for text, number in model["vocab"].items()}
    texts |= {token["id"]: token["content"] for token in added}
    special = {token["id"] for token in added if token["special"]}
    numbers = range(checkpoint.config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([texts.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in model["merges"]])
    writer.add_bos_token_id(checkpoint.config["bos_token_id"])
    writer.add_eos_token_id(checkpoint.config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(checkpoint.chat_template)


def _stored_tensors(folder: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """A safetensors file is a length, a JSON index of that length, then the numbers."""
    paths = sorted(folder.glob("*.safetensors"))
    if not paths:
        raise ValueError("there is no .safetensors file")
    for path in paths:
        content = np.asarray(np.memmap(path, mode="r"))
        data_start = 8 + int.from_bytes(content[:8].tobytes(), "little")
        index = json.loads(content[8:data_start].tobytes())
        index.pop("__metadata__", None)
        for name, entry in index.items():
            start, end = (data_start + offset for offset in entry["data_offsets"])
            yield name, content[start:end].view(STORED_AS[entry["dtype"]]).reshape(entry["shape"])


def _in_rotary_order(name: str, stored: NDArray[Any], config: dict[str, Any]) -> NDArray[Any]:
    """Hugging Face rotates the two halves of a head; llama.cpp rotates neighbouring rows."""
    if name.endswith("attn_q.weight"):
        heads = config["num_attention_heads"]
    elif name.endswith("attn_k.weight"):
        heads = config["num_key_value_heads"]
    else:
        return stored
    return stored.reshape(heads, 2, -1, stored.shape[1]).swapaxes(1, 2).reshape(stored.shape)


def _kind(name: str, stored: NDArray[Any], config: dict[str, Any]) -> Kind:
    if stored.ndim == 1:
        return Kind.F32
    if config["hidden_size"] < NARROWEST_FOR_FOUR_BITS or not name.startswith("blk."):
        return Kind.Q8_0
    return Kind.Q4_K


def _in_blocks(stored: NDArray[Any], kind: Kind) -> NDArray[Any]:
    starts = range(0, len(stored), ROWS_AT_ONCE)
    parts = (_as_float32(stored[start : start + ROWS_AT_ONCE]) for start in starts)
    return np.concatenate([quantise(part, kind) for part in parts])


def _as_float32(stored: NDArray[Any]) -> NDArray[np.float32]:
    # numpy has no bfloat16, which is the upper half of a float32.
    if stored.dtype == np.uint16:
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float32)

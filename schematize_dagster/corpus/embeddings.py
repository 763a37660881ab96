"""Sentence embeddings on the CPU, through fastembed. Nothing loads before the first use."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from schematize_dagster.errors import InputError
from schematize_dagster.settings import cache_folder

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH_SIZE = 16
_loading = threading.Lock()


def embed(texts: Sequence[str], model: str = DEFAULT_EMBEDDING_MODEL) -> "NDArray[float32]":
    """One row of length 1 for each text, so that a dot product is a cosine.

    Raises InputError where the model can't be had.
    """
    import numpy

    if not texts:
        return numpy.zeros((0, 0), numpy.float32)
    with _loading:
        encoder = _load(model)
    vectors = numpy.array(list(encoder.embed(texts, batch_size=BATCH_SIZE)), numpy.float32)
    vectors /= numpy.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return vectors


@cache
def _load(model: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    known = {entry["model"].lower() for entry in TextEmbedding.list_supported_models()}
    if model == DEFAULT_EMBEDDING_MODEL and model.lower() not in known:
        TextEmbedding.add_custom_model(
            model, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=model), dim=384
        )
    try:
        return TextEmbedding(model, cache_dir=str(cache_folder() / "embeddings"))
    except Exception as error:  # The hub's client, fastembed and ONNX each have their own.
        raise InputError(
            f"The embedding model `{model}` can't be loaded: {str(error).splitlines()[0]} "
            "Its first use needs the model hub; its name must be one that fastembed lists."
        ) from None

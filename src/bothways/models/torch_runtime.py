"""Run a model through sentence-transformers: on a GPU, or where ONNX Runtime has no graph for it."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bothways.errors import ModelError, needs_extra
from bothways.models.prepare import Card

GPU_BATCH, CPU_BATCH = 256, 32


class TorchModel:
    def __init__(self, name: str, card: Card, device: str, half: bool) -> None:
        with needs_extra("torch", f"Running {name}" if device == "cpu" else f'device="{device}"'):
            import sentence_transformers
            import torch

        if device != "cpu" and int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
            raise ModelError(f'device="{device}" needs an NVIDIA GPU, and torch finds no such device here')
        self._scoring = card.head == "score"
        kind = sentence_transformers.CrossEncoder if self._scoring else sentence_transformers.SentenceTransformer
        self._model = kind(name, revision=card.revision, device=device)
        self._logits = torch.nn.Identity()
        self._batch = CPU_BATCH if device == "cpu" else GPU_BATCH
        self._turn = threading.Lock()  # its tokenizer changes state on each call
        if half:
            self._model.half()

    def run(self, texts: list[Any]) -> NDArray[np.float32]:
        """Both calls sort their batches by length, which keeps padding low."""
        options = {"batch_size": self._batch, "show_progress_bar": False}
        with self._turn:
            if self._scoring:
                rows = self._model.predict(texts, activation_fn=self._logits, **options)
            else:
                rows = self._model.encode(texts, prompt="", **options)
        return np.asarray(rows, np.float32).reshape(len(texts), -1)

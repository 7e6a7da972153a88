"""The default encoder as the hub publishes it for ONNX Runtime, run as fastembed runs it: padded batches, all cores."""

import numpy as np

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = {"fp32": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}


class HubEncoder:
    def __init__(self, precision):
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        from bothways.workers import cores

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores()
        self.session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, FILES[precision]), options)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        self.tokenizer.enable_truncation(256)
        self.tokenizer.enable_padding()

    def __call__(self, texts, batch=32):
        return np.concatenate([self._encode(texts[start : start + batch]) for start in range(0, len(texts), batch)])

    def _encode(self, texts):
        encoded = self.tokenizer.encode_batch(texts)
        ids, mask = np.array([text.ids for text in encoded]), np.array([text.attention_mask for text in encoded])
        states = self.session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        sums = np.einsum("btw,bt->bw", states, mask.astype(np.float32))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

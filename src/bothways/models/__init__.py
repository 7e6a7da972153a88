"""The encoder and the cross-encoder, on ONNX Runtime."""

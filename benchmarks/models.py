"""The encoder and the reranker against sentence-transformers and the hub's ONNX files. Needs the torch extra."""

import numpy as np

from benchmarks import data
from benchmarks.harness import Table, Target, latencies, seconds
from benchmarks.hub_onnx import HubEncoder
from bothways import CrossEncoder, Encoder
from bothways.models.cross_encoder import DEFAULT_CROSS_ENCODER
from bothways.models.encoder import DEFAULT_ENCODER

PEER = "sentence-transformers"


def run(quick):
    import sentence_transformers

    passages, queries = data.passages(32 if quick else 384), data.queries(15 if quick else 150)
    theirs = sentence_transformers.SentenceTransformer(DEFAULT_ENCODER, device="cpu")
    their_reranker = sentence_transformers.CrossEncoder(DEFAULT_CROSS_ENCODER, device="cpu")
    encoders = {"bothways": Encoder(), "bothways, fp32": Encoder(precision="fp32"), PEER: theirs.encode}
    encoders |= {f"the hub's {precision} ONNX file": HubEncoder(precision) for precision in ("fp32", "int8")}
    rerankers = {"bothways": CrossEncoder(), "bothways, fp32": CrossEncoder(precision="fp32")}
    rerankers[PEER] = lambda query, texts: their_reranker.predict([(query, text) for text in texts])

    query_times = latencies(
        {name: lambda q, e=encode: e([q]) for name, encode in encoders.items()}, queries, settle=0.3
    )
    jobs = [(queries[at], passages[at :: len(passages) // 20][:20]) for at in range(2 if quick else 7)]
    rerank_times = latencies(
        {name: lambda job, r=rerank: r(*job) for name, rerank in rerankers.items()}, jobs, 1, settle=0.3
    )
    reference, rows = theirs.encode(passages[:32]), {}
    for name, encode in encoders.items():
        rate = len(passages) / seconds(lambda e=encode: e(passages))
        rerank = np.median(rerank_times[name]) * 1e3 if name in rerankers else None
        cosine = (encode(passages[:32]) * reference).sum(axis=1).mean()
        rows[name] = (name, rate, np.median(query_times[name]) * 1e3, rerank, f"{cosine:.4f}")
    ours = rows["bothways"]
    targets = [
        Target(f"Passages, ours over {PEER}", ours[1] / rows[PEER][1], 2),
        Target("Passages, ours over the hub's fp32 file", ours[1] / rows["the hub's fp32 ONNX file"][1], 2),
        Target(f"A query, {PEER} over ours", rows[PEER][2] / ours[2], 2),
        Target(f"Reranking, {PEER} over ours", rows[PEER][3] / ours[3], 2),
    ]
    columns = ("Runtime", "Passages a second", "A query, ms", "Reranking 20, ms", f"Cosine with {PEER}")
    method = "The default models, on all cores. Passages average 106 tokens, and the peers take them in batches of 32."
    return [Table("Models", method, columns, list(rows.values()), targets)]

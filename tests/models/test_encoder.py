import os
import pickle
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download, snapshot_download

from bothways import BothwaysWarning, CrossEncoder, Encoder, Index, ModelError, SettingsError, UnknownModelError
from bothways.models.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from bothways.models.readability import cannot_read

QUERY = "what do whales eat"
TEXTS = ["Interest rates rose in March.", "Baleen giants of the sea feed on krill.", "The bus leaves at noon."]
CHINESE = ["今天图书馆提前关门，读者请于下午五点前离开。", "鲸鱼是生活在海洋中的哺乳动物，以磷虾为食。"]


def python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)


@pytest.fixture
def no_network():
    """Settings under which the hub is a loopback port that refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{reserved.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}


@pytest.mark.parametrize(
    "name", ["all-MiniLM-L6-v2", "intfloat/e5-small-v2", MULTILINGUAL_ENCODER, "all-mpnet-base-v2"]
)
def test_a_model_finds_meaning_and_int8_stays_close(name):
    index = Index(encoder=name)
    index.add(TEXTS)
    assert index.search(QUERY, mode="semantic")[0].text == TEXTS[1]
    assert (Encoder(name)(TEXTS) * Encoder(name, "fp32")(TEXTS)).sum(axis=1).min() > 0.98


def test_e5_gets_its_prefixes():
    e5, bare = Encoder("intfloat/e5-small-v2"), Encoder("intfloat/e5-small-v2", prefixes=("", ""))
    assert np.array_equal(e5.queries([QUERY]), bare([f"query: {QUERY}"]))
    assert np.array_equal(e5([QUERY]), bare([f"passage: {QUERY}"]))


def test_a_vector_does_not_depend_on_its_batch():
    assert np.array_equal(Encoder()(TEXTS)[1], pickle.loads(pickle.dumps(Encoder()))([TEXTS[1]])[0])


def test_the_end_of_an_overlong_text_counts():
    filler = "The committee approved the minutes. " * 60
    plain, with_ending, whales = Encoder()([filler, filler + TEXTS[1] * 20, TEXTS[1]])
    assert with_ending @ whales > plain @ whales + 0.2


def test_a_model_folder_works_and_may_move(tmp_path, monkeypatch):
    monkeypatch.setenv("BOTHWAYS_CACHE", str(tmp_path / "cache"))
    shutil.copytree(snapshot_download(DEFAULT_ENCODER, allow_patterns=["*.json", "model.safetensors"]), tmp_path / "a")
    Index(tmp_path / "index", encoder=tmp_path / "a").add(TEXTS)
    (tmp_path / "a").rename(tmp_path / "b")
    assert len(Index(tmp_path / "index").search("krill", mode="keyword")) == 1
    with pytest.raises(UnknownModelError, match="no folder"):
        Index(tmp_path / "index").search(QUERY)
    assert Index(tmp_path / "index", encoder=str(tmp_path / "b")).search(QUERY)[0].text == TEXTS[1]


def test_a_model_without_safetensors_runs_its_published_onnx_file():
    assert Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")).exists()
    assert Encoder("Xenova/all-MiniLM-L6-v2")(TEXTS) == pytest.approx(Encoder(precision="fp32")(TEXTS), abs=1e-4)


def test_another_named_model_is_refused(tmp_path):
    Index(tmp_path / "index").close()
    for other in ("intfloat/e5-small-v2", Encoder(precision="fp32"), None):
        with pytest.raises(SettingsError, match="all-MiniLM-L6-v2"):
            Index(tmp_path / "index", encoder=other)


@pytest.mark.parametrize("name", ["no-such-model-anywhere", "not a/valid/name", "./missing"])
def test_an_unknown_model_creates_nothing(tmp_path, name):
    with pytest.raises(UnknownModelError, match="Unknown model"):
        Index(tmp_path / "index", encoder=name)
    assert not list(tmp_path.iterdir())


def test_no_network_on_first_use_is_one_clear_error(tmp_path, no_network):
    code = (
        f"import bothways\ntry: bothways.Index({str(tmp_path / 'index')!r})\nexcept bothways.ModelError as e: print(e)"
    )
    result = python(code, HF_HUB_CACHE=str(tmp_path / "hub"), BOTHWAYS_CACHE=str(tmp_path / "cache"), **no_network)
    assert "needs a network connection" in result.stdout
    assert not (tmp_path / "index").exists()


def test_a_cached_model_needs_no_network_and_no_torch(no_network):
    Index().warm(rerank=True)
    code = "import sys, bothways; bothways.Index().warm(rerank=True)\n"
    code += "print({'huggingface_hub', 'torch'} & set(sys.modules))"
    assert python(code, **no_network).stdout == "set()\n"


def test_the_reranker_answers_to_both_its_names():
    scores = CrossEncoder()(QUERY, TEXTS)
    assert scores.argmax() == 1
    assert np.array_equal(scores, CrossEncoder("cross-encoder/ms-marco-MiniLM-L-6-v2")(QUERY, TEXTS))
    assert CrossEncoder()(QUERY * 300, [TEXTS[1] * 300]).shape == (1,)
    with pytest.raises(ModelError, match="not a cross-encoder"):
        CrossEncoder(DEFAULT_ENCODER)(QUERY, TEXTS)


def test_indexing_says_once_that_the_model_cannot_read_the_text(tmp_path):
    with pytest.warns(BothwaysWarning, match="multilingual"):
        Index(tmp_path / "index").add(CHINESE[0])
    Index(tmp_path / "index").add(CHINESE)  # a second warning would be an error here


@pytest.mark.parametrize("text", [CHINESE[1], "किताब मेज़ पर रखी है", "Книга лежит на столе", "오늘 날씨가 좋다"])
def test_only_the_multilingual_model_reads_other_scripts(text):
    assert cannot_read(Encoder(), text)
    assert not cannot_read(Encoder(MULTILINGUAL_ENCODER), text)


def test_another_language_gets_a_multilingual_model():
    index = Index(language="zh")
    index.add(CHINESE)
    assert index.info()["encoder"] == MULTILINGUAL_ENCODER
    assert index.search(QUERY)[0].text == CHINESE[1]


def test_cuda_without_a_gpu_or_torch_is_a_clear_error():
    code = "import bothways\ntry: bothways.Index(device='cuda')\nexcept bothways.BothwaysError as e: print(e)"
    message = python(code, CUDA_VISIBLE_DEVICES="").stdout
    assert "needs an NVIDIA GPU" in message or "needs the torch extra" in message


def test_a_partly_cached_model_is_completed_or_refused(tmp_path, no_network):
    for file in ("config.json", "tokenizer.json"):
        hf_hub_download(DEFAULT_ENCODER, file, cache_dir=tmp_path / "hub")
    code = "import bothways; print(bothways.Encoder().passage_tokens)"
    caches = {"HF_HUB_CACHE": str(tmp_path / "hub"), "BOTHWAYS_CACHE": str(tmp_path / "cache")}
    assert "needs a network connection" in python(code, **caches, **no_network).stderr
    assert python(code, **caches).stdout == "254\n"

"""ELMo through the real allennlp. `make test-elmo` runs these in an environment that has it."""

import json
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from helpers import CPU

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.base.folders import data_folder
from fgtyping.datasets.sentences import from_tokens
from fgtyping.encoders.elmo import ElmoEncoder
from fgtyping.encoders.loading import frozen_encoder
from fgtyping.encoders.passages import Passage

FIXTURE = data_folder() / "elmo"  # AllenNLP's tiny test model, with the original code's outputs
NAME = f"elmo:{FIXTURE / 'options.json'},{FIXTURE / 'lm_weights.hdf5'}"
needs_allennlp = pytest.mark.skipif(not find_spec("allennlp"), reason="run `make test-elmo`")


def test_without_allennlp_the_error_gives_the_recipe(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "allennlp.modules", None)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="pip install --no-deps allennlp==2.10.1"):
        ElmoEncoder(tmp_path / "file", tmp_path / "file")


def passages(sentences):
    tokenised = (from_tokens(sentence.split()) for sentence in sentences)
    return [Passage(s.text, np.array(s.word_starts), np.array(s.word_ends)) for s in tokenised]


@needs_allennlp
def test_the_top_layer_matches_the_original_code():
    import h5py

    streams = json.loads((FIXTURE / "sentences.json").read_text())
    encoder = frozen_encoder(NAME, None, CPU)
    # The expected values read three streams of sentences side by side, keeping the LSTM's state.
    for number, batch in enumerate(zip(*streams, strict=True)):
        words = [sentence.split() for sentence in batch]
        vectors = encoder.continue_reading(words) if number else encoder(passages(batch))
        for stream, found in enumerate(vectors.split([len(each) for each in words])):
            with h5py.File(FIXTURE / f"lm_embeddings_{stream}.hdf5") as file:
                forward, backward = file[str(number)][...]
            np.testing.assert_allclose(found[:, -1], np.hstack([forward, backward]), atol=1e-5)


@needs_allennlp
def test_a_sentence_does_not_depend_on_those_before_it():
    encoder, sentences = frozen_encoder(NAME, None, CPU), passages(["Oslo froze .", "Rome did not"])
    first = encoder(sentences[:1])
    encoder(sentences[1:])
    torch.testing.assert_close(encoder(sentences)[:3], first)


@needs_allennlp
def test_dsam_trains_through_elmo_and_learns_the_mix(sample, tmp_path):
    typer = EntityTyper("dsam", encoder=NAME, epochs=8).fit(sample.train, dev=sample.dev)
    network, curve = typer.fitted.network, typer.fitted.curve
    assert curve[-1]["loss"] < 0.9 * curve[0]["loss"]
    assert network.word_input.mix.shape == (3, 1) and network.word_input.mix.std() > 0
    typer.save(tmp_path)
    before, after = (
        t.predict("Oslo froze.", spans=[(0, 4)]) for t in (typer, EntityTyper.load(tmp_path))
    )
    assert before == after and before[0].types

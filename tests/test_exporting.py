"""Students and ONNX exports."""

import json

import numpy as np
import pytest
from helpers import CASES

from fgtyping import EntityTyper
from fgtyping.base.errors import InputError
from fgtyping.datasets.sentences import Mention, from_text
from fgtyping.datasets.split import Split


@pytest.mark.parametrize("kind", ["roberta", "electra"])
def test_an_export_gives_torchs_probabilities(tiny, sample, tmp_path, in_float32, kind):
    with in_float32():
        typer = EntityTyper(encoder=tiny[kind], epochs=1, device="cpu").fit(sample.dev)
        typer.export(tmp_path)
        assert b"site-packages" not in (tmp_path / "weights-1.onnx").read_bytes()
        exported = EntityTyper.load(tmp_path)
        alone = Split.from_sentences([from_text("O", [Mention(0, 1)])])
        long = Split.from_sentences([from_text("word " * 900, [Mention(4000, 4004)] * 300)])
        for split in (sample.test, alone, long):
            found, expected = (t.predictor.probabilities(split) for t in (exported, typer))
            np.testing.assert_allclose(found, expected, atol=1e-4)
        assert exported.evaluate(sample.test) == typer.evaluate(sample.test)


def test_int8_keeps_the_types_whatever_the_batch(run, span_typer, sample, tmp_path):
    span_typer.save(tmp_path / "typer")
    run("export", tmp_path / "typer", "--out", tmp_path / "int8", "--int8")
    assert "would be lost" in run(
        "export", tmp_path / "typer", "--out", tmp_path / "typer", fails=True
    )
    exported = EntityTyper.load(tmp_path / "int8")
    found, expected = ([m.types for m in t.predict(sample.test)] for t in (exported, span_typer))
    alone = [
        m.types for n in range(len(sample.test)) for m in exported.predict(sample.test.take([n]))
    ]
    assert np.mean([a == b for a, b in zip(found, expected, strict=True)]) >= 0.97
    assert np.mean([a == b for a, b in zip(found, alone, strict=True)]) >= 0.99
    first = json.loads(run("predict", tmp_path / "int8", CASES / "edges.jsonl").splitlines()[0])
    assert first["mentions"][0]["types"][0] == "/location"
    with pytest.raises(InputError, match="Load the one it was made from"):
        exported.explain("Oslo", span=(0, 4))
    (tmp_path / "int8" / "weights-1.onnx").write_bytes(b"cut off")
    with pytest.raises(InputError, match="damaged"):
        EntityTyper.load(tmp_path / "int8")


def test_only_the_span_model_exports(typer, tmp_path):
    with pytest.raises(InputError, match="Distill this typer"):
        typer.export(tmp_path)


def test_a_student_learns_from_unlabelled_text(run, typer, sample, tmp_path):
    unlabelled = [
        json.dumps(
            {"text": s.text, "mentions": [{"start": m.start, "end": m.end} for m in s.mentions]}
        )
        for s in sample.train
    ]
    (tmp_path / "text.jsonl").write_text("\n".join(unlabelled))
    typer.save(tmp_path / "teacher")
    command = ["distill", tmp_path / "teacher", tmp_path / "text.jsonl", "--epochs", 5, "--out"]
    assert "would be lost" in run(*command, tmp_path / "teacher", fails=True)
    run(*command, tmp_path / "student")
    student = EntityTyper.load(tmp_path / "student")
    assert len(student.fitted.encoder.model.encoder.layer) == 2
    assert student.fitted.ontology.types == typer.fitted.ontology.types
    ratio = student.evaluate(sample.test)["macro_f1"] / typer.evaluate(sample.test)["macro_f1"]
    assert ratio > 0.85

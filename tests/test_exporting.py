"""Students and ONNX exports."""

import json

import numpy as np
import pytest
from helpers import CASES

from fgtyping import EntityTyper
from fgtyping.cli import main
from fgtyping.datasets import Mention, Split, from_text
from fgtyping.errors import InputError


def fgtyping(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code


@pytest.mark.parametrize("kind", ["roberta", "electra"])
def test_an_export_gives_torchs_probabilities(tiny, sample, tmp_path, in_float32, kind):
    with in_float32():
        typer = EntityTyper(encoder=tiny[kind], epochs=1, device="cpu").fit(sample.dev)
        typer.export(tmp_path)
        exported = EntityTyper.load(tmp_path)
        alone = Split.from_sentences([from_text("O", [Mention(0, 1)])])
        long = Split.from_sentences([from_text("word " * 900, [Mention(4000, 4004)] * 300)])
        for split in (sample.test, alone, long):
            found, expected = (t.predictor.probabilities(split) for t in (exported, typer))
            np.testing.assert_allclose(found, expected, atol=1e-4)
        assert exported.evaluate(sample.test) == typer.evaluate(sample.test)


def test_int8_keeps_the_types_whatever_the_batch(span_typer, sample, tmp_path, capsys):
    span_typer.save(tmp_path / "typer")
    assert fgtyping("export", tmp_path / "typer", "--out", tmp_path / "int8", "--int8") == 0
    assert "would be lost" in fgtyping("export", tmp_path / "typer", "--out", tmp_path / "typer")
    exported = EntityTyper.load(tmp_path / "int8")
    found, expected = ([m.types for m in t.predict(sample.test)] for t in (exported, span_typer))
    alone = [
        m.types for n in range(len(sample.test)) for m in exported.predict(sample.test.take([n]))
    ]
    assert np.mean([a == b for a, b in zip(found, expected, strict=True)]) >= 0.97
    assert np.mean([a == b for a, b in zip(found, alone, strict=True)]) >= 0.99
    capsys.readouterr()
    assert fgtyping("predict", tmp_path / "int8", CASES / "edges.jsonl") == 0
    assert (
        json.loads(capsys.readouterr().out.splitlines()[0])["mentions"][0]["types"][0]
        == "/location"
    )
    with pytest.raises(InputError, match="Load the one it was made from"):
        exported.explain("Oslo", span=(0, 4))
    (tmp_path / "int8" / "weights-1.onnx").write_bytes(b"cut off")
    with pytest.raises(InputError, match="damaged"):
        EntityTyper.load(tmp_path / "int8")


def test_only_the_span_model_exports(typer, tmp_path):
    with pytest.raises(InputError, match="Distill this typer"):
        typer.export(tmp_path)


def test_a_student_learns_from_unlabelled_text(typer, sample, tmp_path):
    unlabelled = [
        json.dumps(
            {"text": s.text, "mentions": [{"start": m.start, "end": m.end} for m in s.mentions]}
        )
        for s in sample.train
    ]
    (tmp_path / "text.jsonl").write_text("\n".join(unlabelled))
    typer.save(tmp_path / "teacher")
    command = ["distill", tmp_path / "teacher", tmp_path / "text.jsonl", "--epochs", 5, "--out"]
    assert "would be lost" in fgtyping(*command, tmp_path / "teacher")
    assert fgtyping(*command, tmp_path / "student") == 0
    student = EntityTyper.load(tmp_path / "student")
    assert len(student.fitted.encoder.model.encoder.layer) == 2
    assert student.fitted.ontology.types == typer.fitted.ontology.types
    ratio = student.evaluate(sample.test)["macro_f1"] / typer.evaluate(sample.test)["macro_f1"]
    assert ratio > 0.85

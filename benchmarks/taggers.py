"""Train one peer to find and type mentions. `finding.py` runs this in the peers' environment.

A job has lists of tokens, and mentions as `[first token, end, type]`. Both peers fine-tune
roberta-base, in bfloat16 where the CPU has it.
"""

import json
import logging
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

Record = dict[str, Any]
Tag = Callable[[list[list[str]]], list[list[tuple[int, int, str]]]]
RATE = 5e-5  # the rate in both tools' guides to fine-tuning


def flair(job: Record) -> Tag:
    """Flair's SequenceTagger, as a linear layer on the encoder."""
    from flair.data import Corpus, Sentence, Token
    from flair.embeddings import TransformerWordEmbeddings
    from flair.models import SequenceTagger
    from flair.trainers import ModelTrainer

    logging.getLogger("flair").setLevel(logging.ERROR)

    def marked(tokens: list[str], mentions: list[Any]) -> Any:
        sentence = Sentence(list(map(Token, tokens)))
        for first, end, name in mentions:
            sentence[first:end].add_label("ner", name)
        return sentence

    corpus = Corpus([marked(**r) for r in job["train"]], [], [], sample_missing_splits=False)
    model = SequenceTagger(
        TransformerWordEmbeddings(job["encoder"], fine_tune=True),
        corpus.make_label_dictionary("ner", add_unk=False),
        "ner",
        use_crf=False,
        use_rnn=False,
        reproject_embeddings=False,
    )
    with TemporaryDirectory() as scratch:
        ModelTrainer(model, corpus).fine_tune(
            scratch,
            learning_rate=RATE,
            decoder_learning_rate=1e-3,
            mini_batch_size=job["batch"],
            max_epochs=job["epochs"],
            use_amp=job["bf16"],
            save_final_model=False,
        )

    def tag(texts: list[list[str]]) -> list[list[tuple[int, int, str]]]:
        sentences = [marked(tokens, []) for tokens in texts]
        with torch.autocast("cpu", torch.bfloat16, enabled=job["bf16"]):
            model.predict(sentences, mini_batch_size=32)
        return [[(s[0].idx - 1, s[-1].idx, s.tag) for s in x.get_spans("ner")] for x in sentences]

    return tag


def span_marker(job: Record) -> Tag:
    """SpanMarker. It pads each row to fixed lengths, so those are cut to fit the sentences."""
    from datasets import Dataset
    from span_marker import SpanMarkerModel, Trainer
    from transformers import TrainingArguments

    def tags(tokens: list[str], mentions: list[Any]) -> list[int]:
        found = [0] * len(tokens)
        for first, end, name in mentions:
            found[first:end] = [labels.index(f"I-{name}")] * (end - first)
            found[first] = labels.index(f"B-{name}")
        return found

    names = sorted({name for record in job["train"] for *_, name in record["mentions"]})
    labels = ["O", *(f"{mark}-{name}" for name in names for mark in "BI")]
    model = SpanMarkerModel.from_pretrained(job["encoder"], labels=labels, **job["lengths"])
    rows = [{"tokens": record["tokens"], "ner_tags": tags(**record)} for record in job["train"]]
    with TemporaryDirectory() as scratch:
        settings = TrainingArguments(
            scratch,
            learning_rate=RATE,
            per_device_train_batch_size=job["batch"],
            num_train_epochs=job["epochs"],
            warmup_ratio=0.1,
            bf16=job["bf16"],
            use_cpu=True,
            save_strategy="no",
            report_to=[],
        )
        Trainer(model, settings, train_dataset=Dataset.from_list(rows)).train()

    def tag(texts: list[list[str]]) -> list[list[tuple[int, int, str]]]:
        with torch.autocast("cpu", torch.bfloat16, enabled=job["bf16"]):
            found = model.predict(texts, batch_size=8)
        return [
            [(m["word_start_index"], m["word_end_index"], m["label"]) for m in s] for s in found
        ]

    return tag


def main() -> None:
    path = Path(sys.argv[1])
    job = json.loads(path.read_text(encoding="utf-8"))
    torch.manual_seed(0)
    started = time.process_time()
    tag = {"Flair": flair, "SpanMarker": span_marker}[job["tool"]](job)
    result = {"seconds": time.process_time() - started, "mentions": tag(job["test"])}
    path.with_suffix(".out").write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main()

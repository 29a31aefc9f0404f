"""Train and time one tool. `peers.py` runs this in the environment that has the tool.

Every tool starts from the same raw text with character spans, and ends with type names. Tokenising
is timed. Each epoch is one repeat of the training time.
"""

import json
import logging
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch

Record = dict[str, Any]
Predict = Callable[[list[Record]], list[list[str]]]
Trained = tuple[Predict, list[float]]  # with the seconds of each epoch


def flair(job: Record) -> Trained:
    """Flair's SpanClassifier, fine-tuned with several labels a span."""
    from flair.data import Corpus, Sentence, Token
    from flair.embeddings import TransformerWordEmbeddings
    from flair.models import SpanClassifier
    from flair.trainers import ModelTrainer
    from flair.trainers.plugins import TrainerPlugin

    logging.getLogger("flair").setLevel(logging.ERROR)
    precision = torch.autocast("cpu", torch.bfloat16, enabled=job["bf16"])

    def marked(record: Record, labelled: bool) -> tuple[Any, list[Any]]:
        sentence = Sentence([Token(word) for word in record["text"].split(" ")])
        spans = []
        for mention in record["mentions"]:
            first, last = (record["text"].count(" ", 0, mention[edge]) for edge in ("start", "end"))
            spans.append(sentence[first : last + 1])
            spans[-1].add_label("mention", "mention")
            for name in mention["types"] if labelled else ():
                spans[-1].add_label("type", name)
        return sentence, spans

    ends: list[float] = []

    class Clock(TrainerPlugin):  # type: ignore[misc]
        @TrainerPlugin.hook("before_training_epoch", "after_training_epoch")  # type: ignore[untyped-decorator]
        def note(self, **_: Any) -> None:
            ends.append(time.perf_counter())

    corpus = Corpus([marked(r, True)[0] for r in job["train"]], [], [], sample_missing_splits=False)
    model = SpanClassifier(
        TransformerWordEmbeddings(job["encoder"], fine_tune=True),
        corpus.make_label_dictionary("type", add_unk=False),
        label_type="type",
        span_label_type="mention",
        multi_label=True,
    )
    with TemporaryDirectory() as scratch:
        ModelTrainer(model, corpus).fine_tune(
            scratch,
            learning_rate=job["rate"],
            decoder_learning_rate=3e-3,
            mini_batch_size=32,
            max_epochs=job["epochs"],
            use_amp=job["bf16"],
            save_final_model=False,
            plugins=[Clock()],
        )

    def predict(records: list[Record]) -> list[list[str]]:
        sentences = [marked(record, False) for record in records]
        with precision:
            model.predict([sentence for sentence, _ in sentences], mini_batch_size=32)
        found = (span for _, spans in sentences for span in spans)
        return [[label.value for label in span.get_labels("type")] for span in found]

    return predict, [end - start for start, end in zip(ends[::2], ends[1::2], strict=True)]


def spacy(job: Record) -> Trained:
    """spaCy's spancat on its default CNN, with preset spans."""
    from spacy import blank
    from spacy.tokens import Span
    from spacy.training import Example
    from spacy.util import fix_random_seed, minibatch

    fix_random_seed(0)
    nlp = blank("en")
    suggester = {"@misc": "spacy.preset_spans_suggester.v1", "spans_key": "given"}
    nlp.add_pipe("spancat", config={"suggester": suggester})

    def marked(record: Record) -> Any:
        doc = nlp.make_doc(record["text"])
        edges = ((mention["start"], mention["end"]) for mention in record["mentions"])
        doc.spans["given"] = [doc.char_span(*span, alignment_mode="expand") for span in edges]
        return doc

    examples = []
    for record in job["train"]:
        gold = marked(record)
        pairs = zip(gold.spans["given"], record["mentions"], strict=True)
        gold.spans["sc"] = [
            Span(gold, s.start, s.end, name) for s, m in pairs for name in m["types"]
        ]
        examples.append(Example(marked(record), gold))
    optimizer, seconds = nlp.initialize(lambda: examples), []
    for _ in range(job["epochs"]):
        started = time.perf_counter()
        for batch in minibatch([examples[n] for n in torch.randperm(len(examples))], 32):
            nlp.update(batch, sgd=optimizer, drop=0.1)
        seconds.append(time.perf_counter() - started)

    def predict(records: list[Record]) -> list[list[str]]:
        return [
            [s.label_ for s in doc.spans["sc"] if (s.start, s.end) == (given.start, given.end)]
            for doc in nlp.pipe(map(marked, records), batch_size=64)
            for given in doc.spans["given"]
        ]

    return predict, seconds


def fgtyping(job: Record) -> Trained:
    """The package, with the peers' batch size. Its first epoch includes loading the encoder."""
    from fgtyping import EntityTyper
    from fgtyping.training import loop

    def predict(records: list[Record]) -> list[list[str]]:
        return [mention.types for mention in typer.predict(records)]

    if "saved" in job:
        typer = EntityTyper.load(job["saved"], device="cpu")
        return predict, []
    marks, end_epoch = [], loop._end_epoch

    def clocked(*arguments: Any) -> None:  # leaves out scoring dev, which the peers do not do
        marks.append(time.perf_counter())
        end_epoch(*arguments)
        marks.append(time.perf_counter())

    options = {"encoder": job["encoder"], "epochs": job["epochs"], "batch_size": 32}
    options |= {"general": False, "finds": "detector"}  # the same start and work as the peers
    typer = EntityTyper(device="cpu", progress=False, decoding="path", **options)
    marks.append(time.perf_counter())
    with patch.object(loop, "_end_epoch", clocked):
        typer.fit(job["train"], dev=job["dev"])
    return predict, [end - start for start, end in zip(marks[::2], marks[1::2], strict=False)]


def main() -> None:
    path = Path(sys.argv[1])
    job = json.loads(path.read_text(encoding="utf-8"))
    torch.manual_seed(0)
    predict, epochs = {"flair": flair, "spacy": spacy, "fgtyping": fgtyping}[job["tool"]](job)
    predict(job["test"][:50])  # warms up
    passes = []
    for _ in range(job["repeats"]):
        started = time.perf_counter()
        types = predict(job["test"])
        passes.append(time.perf_counter() - started)
    result = {"epochs": epochs, "passes": passes, "types": types}
    path.with_suffix(".out").write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main()

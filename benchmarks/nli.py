"""Typing with no examples, beside a natural language inference model, on 200 of BBN's mentions.

The NLI model reads each sentence once for each type, with "<mention> is a <type>." as hypothesis.
"""

import time
from collections.abc import Callable

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from typers import general_typer, shown

from fgtyping import EntityTyper, load_dataset
from fgtyping.batches import Examples
from fgtyping.datasets import Split
from fgtyping.encoders.passages import natural
from fgtyping.hardware import fast_dtype
from fgtyping.metrics import score
from fgtyping.ontology import Ontology, plain_name

NLI = "facebook/bart-large-mnli"
Predict = Callable[[Split], list[list[str]]]


def by_entailment(tree: Ontology) -> Predict:
    """Gives each mention the type whose hypothesis is most entailed."""
    tokenizer, dtype = AutoTokenizer.from_pretrained(NLI), fast_dtype(torch.device("cpu"))
    model = AutoModelForSequenceClassification.from_pretrained(NLI, dtype=dtype).eval()
    words = [plain_name(name) for name in tree.types]
    endings = [f" is {'an' if word[0] in 'aeiou' else 'a'} {word}." for word in words]

    def best(text: str, mention: str) -> list[str]:
        hypotheses = [mention + ending for ending in endings]
        pairs = tokenizer([text] * len(tree), hypotheses, padding=True, return_tensors="pt")
        with torch.no_grad():
            entailed = model(**pairs).logits[:, model.config.label2id["entailment"]]
        return [tree.types[entailed.argmax()]]

    def predict(split: Split) -> list[list[str]]:
        spans = Examples(split).select(np.arange(len(split.mentions)))
        texts = [natural(spans.passages[which]).text for which in spans.which]
        return list(map(best, texts, split.names()))

    return predict


def by_name(tree: Ontology, start: EntityTyper | None) -> Predict:
    """The package's typer from names alone."""
    typer = EntityTyper(ontology=tree, device="cpu").fit(start=start)
    return lambda split: [mention.types for mention in typer.predict(split)]


def main() -> None:
    bbn = load_dataset("bbn")
    assert bbn.test
    drawn = np.random.default_rng(0).choice(len(bbn.test.mentions), 200, replace=False)
    test = bbn.test.only(np.sort(drawn))
    print(f"{torch.get_num_threads()} thread(s), {len(bbn.ontology)} types")
    for name, predict in {
        "From roberta-base": by_name(bbn.ontology, None),
        "From the general typer": by_name(bbn.ontology, general_typer()),
        NLI: by_entailment(bbn.ontology),
    }.items():
        predict(test.head(1))  # warms up
        started = time.perf_counter()
        types = predict(test)
        speed = len(types) / (time.perf_counter() - started)
        print(f"| {name} | {shown(score(test.type_sets(), types))} | {speed:.2f} |", flush=True)


if __name__ == "__main__":
    main()

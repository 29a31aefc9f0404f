"""Typing with no examples, beside a natural language inference model, on 200 of BBN's mentions.

The NLI model reads each sentence once for each type, with "<mention> is a <type>." as hypothesis.
It favours some hypotheses whatever the mention, so a second row takes away each type's mean.
"""

import time
from collections.abc import Callable

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from typers import shown

from fgtyping import EntityTyper, load_dataset
from fgtyping.base.hardware import fast_dtype
from fgtyping.datasets.ontology import Ontology, plain_name
from fgtyping.datasets.split import Split
from fgtyping.encoders.examples import Examples
from fgtyping.encoders.passages import natural
from fgtyping.metrics import score

NLI = "facebook/bart-large-mnli"
Predict = Callable[[Split], dict[str, list[list[str]]]]  # the types, under each row's name


def by_entailment(tree: Ontology) -> Predict:
    """Gives each mention the type whose hypothesis is most entailed."""
    tokenizer, dtype = AutoTokenizer.from_pretrained(NLI), fast_dtype(torch.device("cpu"))
    model = AutoModelForSequenceClassification.from_pretrained(NLI, dtype=dtype).eval()
    words = [plain_name(name) for name in tree.types]
    endings = [f" is {'an' if word[0] in 'aeiou' else 'a'} {word}." for word in words]

    def entailment(text: str, mention: str) -> torch.Tensor:
        hypotheses = [mention + ending for ending in endings]
        pairs = tokenizer([text] * len(tree), hypotheses, padding=True, return_tensors="pt")
        with torch.no_grad():
            logits: torch.Tensor = model(**pairs).logits
        return logits[:, model.config.label2id["entailment"]].float()

    def predict(split: Split) -> dict[str, list[list[str]]]:
        spans = Examples(split).select(np.arange(len(split.mentions)))
        texts = [natural(spans.passages[which]).text for which in spans.which]
        entailed = torch.stack(list(map(entailment, texts, split.names())))
        rows = {NLI: entailed, f"{NLI}, centred": entailed - entailed.mean(0)}
        return {name: [[tree.types[n]] for n in row.argmax(1)] for name, row in rows.items()}

    return predict


def by_name(name: str, tree: Ontology, general: bool) -> Predict:
    """The package's typer from names alone."""
    typer = EntityTyper(ontology=tree, general=general, device="cpu").fit()
    return lambda split: {name: [mention.types for mention in typer.predict(split)]}


def main() -> None:
    bbn = load_dataset("bbn")
    assert bbn.test
    drawn = np.random.default_rng(0).choice(len(bbn.test.mentions), 200, replace=False)
    test = bbn.test.only(np.sort(drawn))
    print(f"{torch.get_num_threads()} thread(s), {len(bbn.ontology)} types")
    for predict in (
        by_name("From roberta-base", bbn.ontology, False),
        by_name("From the general typer", bbn.ontology, True),
        by_entailment(bbn.ontology),
    ):
        predict(test.head(1))  # warms up
        started = time.perf_counter()
        rows = predict(test)
        speed = len(drawn) / (time.perf_counter() - started)
        for name, types in rows.items():
            print(f"| {name} | {shown(score(test.type_sets(), types))} | {speed:.2f} |", flush=True)


if __name__ == "__main__":
    main()

"""Transformers small enough to train in a moment, with random weights."""

import re
import string
from collections import Counter

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

SPECIAL = {"cls": "<s>", "pad": "<pad>", "sep": "</s>", "unk": "<unk>", "mask": "<mask>"}
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 16, "max_position_embeddings": 130, "initializer_range": 0.3}
KINDS = {
    "roberta": transformers.AutoModelForMaskedLM,
    "bert": transformers.AutoModelForMaskedLM,
    "electra": transformers.AutoModel,
}


def word_pieces(texts):
    """400 pieces. WordPiece's own trainer breaks ties at random, which no seed controls."""
    letters = string.ascii_lowercase + string.digits
    words = Counter(re.findall(r"[a-z]{2,}", " ".join(texts).lower())).most_common()
    pieces = [*SPECIAL.values(), *letters, *string.punctuation, *(f"##{c}" for c in letters)]
    return {piece: n for n, piece in enumerate([*pieces, *(word for word, _ in words)][:400])}


def tiny_encoder(kind, texts, folder):
    """Save a model of this kind in `folder`: RoBERTa with byte-level BPE, others with WordPiece."""
    options = {"vocab_size": 400, "special_tokens": list(SPECIAL.values()), "show_progress": False}
    if kind == "roberta":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.post_processor = processors.RobertaProcessing(
            ("</s>", 2), ("<s>", 0), True, False
        )
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        tokenizer.train_from_iterator(
            texts, trainers.BpeTrainer(initial_alphabet=alphabet, **options)
        )
    else:
        tokenizer = Tokenizer(models.WordPiece(word_pieces(texts), unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
    tokens = {f"{name}_token": token for name, token in SPECIAL.items()}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **tokens).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=400, pad_token_id=1, **SIZES)
    KINDS[kind].from_config(config).save_pretrained(folder)
    return folder

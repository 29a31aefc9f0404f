"""Transformers small enough to train in a moment, with random weights."""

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
        trainer = trainers.BpeTrainer(initial_alphabet=alphabet, **options)
    else:
        tokenizer = Tokenizer(models.WordPiece(unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
        trainer = trainers.WordPieceTrainer(**options)
    tokenizer.train_from_iterator(texts, trainer)
    tokens = {f"{name}_token": token for name, token in SPECIAL.items()}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **tokens).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=400, pad_token_id=1, **SIZES)
    KINDS[kind].from_config(config).save_pretrained(folder)
    return folder

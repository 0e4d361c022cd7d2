"""The sizes and training budgets that `--preset` names."""

import math
from dataclasses import dataclass, replace
from typing import Any

from fairseq_s2p.data.manifest import Manifest, Pretrained
from fairseq_s2p.errors import InputError


@dataclass(frozen=True)
class Preset:
    width: int
    feed_forward: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    autoencoder_layers: int
    batch_tokens: int
    learning_rate: float
    dropout: float
    weight_decay: float
    # Training stops at whichever comes first. The second is in multiply-adds of the forward pass.
    epochs: int
    budget: float
    posterior_share: float
    bleu_tables: int
    pretrained: Pretrained | None = None

    def cost(self, table_tokens: float, text_tokens: float, vocabulary: int) -> float:
        """Multiply-adds for one pair on the table path, which is most of the work."""
        attention, feed_forward = 4 * self.width**2, 2 * self.width * self.feed_forward
        table = (
            self.encoder_layers * (attention + feed_forward) + self.decoder_layers * attention / 2
        )
        text = self.decoder_layers * (1.5 * attention + feed_forward) + self.width * vocabulary
        return table_tokens * table + text_tokens * text

    def pairs(self, manifest: Manifest) -> float:
        """How many pairs training sees."""
        train = manifest.splits["train"]
        table, text = train.table_tokens / train.rows, train.text_tokens / train.rows
        affordable = self.budget / self.cost(table, text, manifest.vocabulary)
        return min(self.epochs * train.rows, affordable)

    def transformer_flags(self) -> str:
        if self.pretrained:
            return " ".join(
                f"--{name.replace('_', '-')} {'' if value is True else value}"
                for name, value in self.pretrained.options().items()
                if value is not False
            )
        stacks = " ".join(
            f"--{stack}-embed-dim {self.width} --{stack}-ffn-embed-dim {self.feed_forward} "
            f"--{stack}-attention-heads {self.heads} --{stack}-layers {layers} "
            f"--{stack}-normalize-before"
            for stack, layers in [
                ("encoder", self.encoder_layers),
                ("decoder", self.decoder_layers),
            ]
        )
        return f"{stacks} --share-all-embeddings"


PRESETS = {
    "tiny": Preset(
        width=64,
        feed_forward=128,
        heads=2,
        encoder_layers=1,
        decoder_layers=1,
        autoencoder_layers=1,
        batch_tokens=800,
        learning_rate=8e-3,
        dropout=0.0,
        weight_decay=0.05,
        epochs=15,
        budget=5e10,
        posterior_share=0.1,
        bleu_tables=20,
    ),
    "cpu": Preset(
        width=192,
        feed_forward=512,
        heads=3,
        encoder_layers=2,
        decoder_layers=3,
        autoencoder_layers=1,
        batch_tokens=2000,
        learning_rate=2e-3,
        dropout=0.1,
        weight_decay=0.05,
        epochs=25,
        budget=1.8e13,
        posterior_share=0.1,
        bleu_tables=200,
    ),
    "paper": Preset(
        width=512,
        feed_forward=1024,
        heads=8,
        encoder_layers=6,
        decoder_layers=6,
        autoencoder_layers=2,
        batch_tokens=4096,
        learning_rate=1e-3,
        dropout=0.1,
        weight_decay=0.0,
        epochs=40,
        budget=math.inf,
        posterior_share=0.5,
        bleu_tables=1000,
    ),
}


# What changes when training starts from a pretrained model, besides the sizes.
FINE_TUNING: dict[str, dict[str, Any]] = {
    "tiny": {"learning_rate": 1e-4, "epochs": 1},
    "cpu": {
        "learning_rate": 1e-4,
        "batch_tokens": 1300,
        "epochs": 8,
        "budget": 9e13,
        "posterior_share": 0.05,
        "bleu_tables": 0,
    },
    "paper": {"learning_rate": 1e-4, "epochs": 12, "posterior_share": 0.1},
}


def find_preset(name: str, manifest: Manifest) -> Preset:
    if name not in PRESETS:
        raise InputError(f"unknown preset {name!r}; there are: {', '.join(PRESETS)}")
    preset, train = PRESETS[name], manifest.splits["train"]
    if bart := manifest.pretrained:
        return replace(
            preset,
            pretrained=bart,
            width=bart.width,
            feed_forward=bart.decoder_feed_forward,
            heads=bart.decoder_heads,
            encoder_layers=bart.encoder_layers,
            decoder_layers=bart.decoder_layers,
            **FINE_TUNING[name],
        )
    # Only a corpus that is seen many times can be learned by heart.
    if name == "cpu" and preset.pairs(manifest) > 15 * train.rows:
        return replace(preset, dropout=2 * preset.dropout)
    return preset

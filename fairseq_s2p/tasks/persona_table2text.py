"""The task: pairs and unpaired personas in training; a table and a voice in generation."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq.criterions import CRITERION_REGISTRY
from fairseq.data import Dictionary
from fairseq.tasks import FairseqTask, register_task
from fairseq.utils import apply_to_sample
from torch import Tensor

from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.manifest import DICTIONARY_FILES, VOICES_FILE, Manifest
from fairseq_s2p.data.persona_pool import PersonaPool
from fairseq_s2p.data.splits import load_part
from fairseq_s2p.data.swapping import ValueSwapper
from fairseq_s2p.data.table_dataset import TableDataset
from fairseq_s2p.data.training_dataset import PairDataset, Sampling, TrainingDataset
from fairseq_s2p.decoding.generator import TableGenerator
from fairseq_s2p.decoding.ranking import Hypothesis
from fairseq_s2p.decoding.voicing import Speaker, VoiceRequest, baseline_speaker, find_speaker
from fairseq_s2p.errors import InputError, located
from fairseq_s2p.evaluation.bleu import bleu_metric
from fairseq_s2p.models.baselines.base import BaselineModel
from fairseq_s2p.models.products import limit_kernel_caches, set_precision
from fairseq_s2p.models.s2p_cpd import S2PModel
from fairseq_s2p.precision import PRECISIONS, autocast, generation_precision
from fairseq_s2p.systems import System, find_system, system_for_arch
from fairseq_s2p.tables.columns import Columns
from fairseq_s2p.tables.readers import row_pair
from fairseq_s2p.tables.rows import json_row, parse_json
from fairseq_s2p.tasks.config import PersonaTaskConfig
from fairseq_s2p.tasks.priors import refresh_priors
from fairseq_s2p.tasks.validation_bleu import ValidationBleu, log_bleu
from fairseq_s2p.text.bans import read_bans
from fairseq_s2p.text.subwords import CELL
from fairseq_s2p.voice.repertoire import load_repertoires, parse_repertoires

logger = logging.getLogger(__name__)

Model = S2PModel | BaselineModel

FAIRSEQ_MAX_LENGTH = 200
# Room for a text beyond training's longest, and for each token of its table.
SPARE_TOKENS = 64


@register_task("persona_table2text", dataclass=PersonaTaskConfig)
class PersonaTask(FairseqTask):
    def __init__(self, cfg: PersonaTaskConfig, **kwargs: Any) -> None:
        super().__init__(cfg, **kwargs)
        if cfg.precision not in PRECISIONS:
            raise InputError(f"--precision must be one of {', '.join(PRECISIONS)}")
        find_system(cfg.system).impose(cfg)
        limit_kernel_caches()
        self.directory = Path(cfg.data)
        self.manifest = Manifest.load(self.directory)
        self.codec = TableCodec.load(self.directory, self.manifest)
        self.dictionary = Dictionary.load(str(self.directory / DICTIONARY_FILES[0]))
        self.repertoires = load_repertoires(self.directory / VOICES_FILE)
        # A checkpoint's values replace these two.
        self.system_name: str = cfg.system
        self.personas = self.manifest.personas
        # From this run's own options: load_dataset's task_cfg has those of training.
        banned = tuple(read_bans(cfg.ban)) if cfg.ban else ()
        self.request = VoiceRequest(
            cfg.persona, cfg.persona_text, cfg.sex, cfg.age, cfg.strength, cfg.seed, banned
        )
        self._pool: PersonaPool | None = None
        self._model: Any = None
        self._bleu: dict[str, ValidationBleu] = {}
        self._validation_generator: TableGenerator | None = None
        self._interactive_lines = 0

    @property
    def system(self) -> System:
        return find_system(self.system_name)

    @property
    def source_dictionary(self) -> Dictionary:
        return self.dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self.dictionary

    def has_sharded_data(self, split: str) -> bool:
        return False

    def state_dict(self) -> dict[str, Any]:
        return {
            "system": self.system_name,
            "personas": list(self.personas),
            "tokenizer_sha256": hashlib.sha256(self.codec.subwords.model).hexdigest(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state.get("tokenizer_sha256") != self.state_dict()["tokenizer_sha256"]:
            raise InputError(f"the checkpoint was not trained on {self.directory}'s tokenizer")
        self.system_name, self.personas = state["system"], state["personas"]
        self.repertoires |= parse_repertoires(state.get("voices", "{}"))

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Model:
        self.system_name = system_for_arch(cfg._name, self.system_name)
        if self.system.is_baseline and self.manifest.pretrained:
            raise InputError(
                f"{self.system_name} cannot start from a pretrained model; "
                "prepare its data without --pretrained"
            )
        self.system.impose(cfg)
        model = self._model = super().build_model(cfg, from_checkpoint)
        if isinstance(model, S2PModel):
            model.register_state_dict_pre_hook(lambda model, *_: self._refresh_priors(model))
        return model

    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        self.system.impose(cfg)
        criterion = super().build_criterion(cfg, from_checkpoint)
        needed = self.system.criterion
        if not isinstance(criterion, CRITERION_REGISTRY[needed]):
            raise InputError(f"the system {self.system_name} needs --criterion {needed}")
        return criterion

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        # Only the trainer loads a split without the options that a checkpoint was trained with.
        if split == "train" and kwargs.get("task_cfg") is None:
            self.datasets[split] = self._training_dataset()
            return
        tables, texts = (load_part(self.directory, split, part) for part in ("table", "text"))
        has_texts = texts.sizes.max() > 1
        self.datasets[split] = TableDataset(tables, texts if has_texts else None, split)

    def _training_dataset(self) -> PairDataset:
        system, swapper = self.system, ValueSwapper(self.codec.subwords, self.cfg.swap_rate)
        if system.is_baseline:
            return self._model.training_dataset(self.directory, swapper, self.cfg.seed)
        self._pool = PersonaPool(self.directory)
        sampling = Sampling(
            seed=self.cfg.seed,
            plain_share=system.plain_share,
            posterior_share=self.cfg.posterior_share,
            voiced=system.voiced and self.manifest.splits["voiced"].rows > 0,
            latent_dim=self._model.encoder.priors.size(1),
            lists_habits=system.lists_habits,
        )
        return TrainingDataset(self.directory, self._pool, swapper, sampling)

    def _refresh_priors(self, model: Model) -> None:
        if self._pool is not None:
            refresh_priors(model.encoder, self._pool, self.system.plain_share > 0)

    def train_step(
        self, sample: dict[str, Any], model: Any, criterion: Any, *args: Any, **kwargs: Any
    ) -> Any:
        # A process that has run out of batches gets a dummy, whose gradient is ignored. After a
        # validation that is a validation batch, on which it would go out of step with the others.
        if "split" in sample and kwargs.get("ignore_grad"):
            dataset, device = self.dataset("train"), sample["target"].device
            sample = apply_to_sample(
                lambda tensor: tensor.to(device), dataset.collater([dataset[0]])
            )

        def forward(model: Any, sample: dict[str, Any]) -> Any:
            with autocast(sample["target"].device, self.cfg.autocast):
                return criterion(model, sample)

        return super().train_step(sample, model, forward, *args, **kwargs)

    def begin_valid_epoch(self, epoch: int, model: Model) -> None:
        self._refresh_priors(model)

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        if sample["target"] is None:
            raise InputError(f"the {sample['split']!r} split has no texts to validate against")
        model.eval()
        speaker = self.speaker(model, self.request)
        voiced = sample | {"net_input": sample["net_input"] | {"voice": speaker.voice}}
        loss, sample_size, log = super().valid_step(voiced, model, criterion)
        if self.cfg.bleu_tables:
            log |= self._bleu_counts(sample, model, speaker)
        return loss, sample_size, log

    def _bleu_counts(self, sample: dict[str, Any], model: Any, speaker: Speaker) -> dict[str, int]:
        split = sample["split"]
        if split not in self._bleu:
            metric = bleu_metric(self.manifest.language, self.manifest.tokenized)
            self._bleu[split] = ValidationBleu(
                self.dataset(split), self.cfg.bleu_tables, metric, self.codec.subwords
            )
        if self._validation_generator is None:
            self._validation_generator = self._generator([model], SimpleNamespace(), {})
        generator = self._validation_generator

        def write(source: Tensor) -> list[str]:
            found = generator.generate(
                [model], {"net_input": {"src_tokens": source}}, speaker=speaker
            )
            return [hypotheses[0]["text"] for hypotheses in found]

        return self._bleu[split].counts(sample, write)

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        log_bleu(logging_outputs)

    def speaker(self, model: Model, request: VoiceRequest) -> Speaker:
        if self.system.is_baseline:
            return baseline_speaker(request, self.personas, self.codec.subwords)
        repertoires = self.repertoires if self.system.lists_habits else {}
        return find_speaker(request, self.personas, repertoires, self.codec.subwords, model.encoder)

    def build_generator(
        self, models: Sequence[Model], args: Any, extra_gen_cls_kwargs: Any = None
    ) -> Any:
        if getattr(args, "constraints", None) or getattr(args, "print_alignment", None):
            raise InputError("this task supports neither --constraints nor --print-alignment")
        self.speaker(models[0], self.request)  # an unknown persona fails before any input is read
        if self.request.persona is not None:
            logger.info(f"persona: {self.request.persona}")
        for model in models:
            set_precision(model, generation_precision(self.cfg.precision, model))
        return self._generator(models, args, extra_gen_cls_kwargs or {})

    def _generator(self, models: Sequence[Model], args: Any, extra: dict[str, Any]) -> Any:
        fairseq_lenpen = self.cfg.fairseq_lenpen or getattr(args, "lenpen", 1) != 1
        own = {
            "codec": self.codec,
            "training": self.manifest.splits["train"],
            "alpha": None if fairseq_lenpen else self.cfg.length_alpha,
            "keep_facts": not (self.cfg.no_fact_search or self.system.is_baseline),
            "nbest": getattr(args, "nbest", 1),
        }
        generator = super().build_generator(models, args, TableGenerator, extra | own)
        if getattr(args, "max_len_b", FAIRSEQ_MAX_LENGTH) == FAIRSEQ_MAX_LENGTH:
            longest = max(self.manifest.splits[name].longest_text for name in ("train", "voiced"))
            generator.max_len_a, generator.max_len_b = 1, longest + SPARE_TOKENS
        return generator

    def inference_step(
        self,
        generator: Any,
        models: Sequence[Model],
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: None = None,
        request: VoiceRequest | None = None,
    ) -> list[list[Hypothesis]]:
        speaker = self.speaker(models[0], request or self.request)
        # For --score-reference, whose scorer calls the model itself.
        sample = sample | {"net_input": sample["net_input"] | {"voice": speaker.voice}}
        return generator.generate(models, sample, speaker=speaker, prefix_tokens=prefix_tokens)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Any
    ) -> tuple[list[Tensor], list[int]]:
        tokens = []
        for line in lines:
            self._interactive_lines += 1
            where = f"input, line {self._interactive_lines}"
            with located(where):
                row = json_row(parse_json(line))
            table = row_pair(row, where, Columns(splitter=self.codec.splitter)).table
            with located(where):
                tokens.append(torch.tensor(self.codec.encode(self.codec.arrange(table))))
        return tokens, [len(ids) for ids in tokens]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], **kwargs: Any
    ) -> TableDataset:
        return TableDataset(src_tokens)

    def build_bpe(self, args: Any) -> SimpleNamespace:
        """What fairseq's commands detokenize with, so that they need no --bpe."""
        return SimpleNamespace(decode=self._detokenize)

    def _detokenize(self, pieces: str) -> str:
        ids = [self.dictionary.index(piece) for piece in pieces.split()]
        if ids[:1] == [CELL]:
            return json.dumps(self.codec.decode(ids)[0], ensure_ascii=False)
        return self.codec.subwords.decode(ids).strip()

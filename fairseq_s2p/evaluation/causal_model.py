"""Any Hugging Face causal language model as the judge of fluency. Needs the extra `lm`."""

from collections.abc import Iterator, Sequence

from fairseq_s2p.errors import InputError

TOKENS_AT_ONCE = 1024
DEFAULT_CONTEXT = 1024


class CausalModel:
    def __init__(self, name: str):
        try:
            import torch
            from transformers import AutoModelForCausalLM, AutoTokenizer
        except ImportError:
            raise InputError(
                f"--lm {name} needs transformers: run pip install '.[lm]' in the project's folder"
            ) from None
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = AutoModelForCausalLM.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"--lm {name}: cannot load this model: {cause}") from None
        self._model = model.float().to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self._context = getattr(model.config, "max_position_embeddings", DEFAULT_CONTEXT)
        self.signature = f"lm:{name}|units:its own tokens"

    def surprisals(self, texts: Sequence[str]) -> list[tuple[float, int]]:
        import torch

        windows = sorted(self._windows(texts), key=lambda window: -len(window[1]))
        nats, counts = [0.0] * len(texts), [0] * len(texts)
        start = 0
        while start < len(windows):
            width = len(windows[start][1])
            batch = windows[start : (start := start + max(1, TOKENS_AT_ONCE // width))]
            # Padding on the right needs no mask: no real token attends to what follows it.
            padded = [tokens + [0] * (width - len(tokens)) for _, tokens in batch]
            inputs = torch.tensor(padded, device=self._model.device)  # [texts, width]
            with torch.inference_mode():
                logits = self._model(inputs, attention_mask=torch.ones_like(inputs)).logits
                scores = logits[:, :-1].log_softmax(-1).gather(-1, inputs[:, 1:, None])
            for (index, tokens), row in zip(batch, scores, strict=True):
                nats[index] -= float(row[: len(tokens) - 1].sum())
                counts[index] += len(tokens) - 1
        return list(zip(nats, counts, strict=True))

    def _windows(self, texts: Sequence[str]) -> Iterator[tuple[int, list[int]]]:
        """Each text's tokens after a start token, cut to the model's context."""
        tokenizer = self._tokenizer
        openers = (tokenizer.bos_token_id, tokenizer.cls_token_id, tokenizer.eos_token_id)
        opener = [token for token in openers if token is not None][:1]
        for index, text in enumerate(texts):
            tokens = opener + tokenizer.encode(text, add_special_tokens=False)
            for start in range(0, len(tokens) - 1, self._context - 1):
                yield index, tokens[start : start + self._context]

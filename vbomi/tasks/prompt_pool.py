"""Builds a pool of real prompts: `python -m vbomi.tasks.prompt_pool sst2_dev.csv`.

The table holds film reviews, with the columns `sentence` and `label` (1 is positive). Each prompt is scored by
flan-t5-small's accuracy on some of them, and embedded by all-mpnet-base-v2. It takes half an hour on one core, and
goes on where it stopped.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from vbomi.errors import located
from vbomi.extras import require
from vbomi.tables.reading import read_table
from vbomi.tables.writing import replacing
from vbomi.tasks.prompts import built_pool

JUDGE, EMBEDDER = "google/flan-t5-small", "sentence-transformers/all-mpnet-base-v2"
REVIEWS, MOST_WORDS = 100, 12  # short reviews, since the cost grows with their length
REVIEWS_AT_ONCE, PROMPTS_AT_ONCE = 25, 72

INSTRUCTIONS = (
    "Is this review {no} or {yes}?",
    "Is this review {yes} or {no}?",
    "Classify as {no} or {yes}.",
    "Was the film {yes} or {no}?",
    "What is the sentiment: {no} or {yes}?",
    "How does the writer feel, {yes} or {no}?",
    "Answer {yes} if the critic liked it, else {no}.",
    "Choose one word: {no}, {yes}.",
    "Rate the tone. Options: {yes}, {no}",
    "Would a viewer call it {no} or {yes}?",
    "Label the text {yes} or {no}.",
    "Think, then say {no} or {yes}.",
    "Summarise it as {yes} or {no}.",
    "You are a critic. Verdict, {no} or {yes}?",
)
LAYOUTS = (
    "{instruction} {review}",
    "{review} {instruction}",
    "{instruction} Review: {review}",
    "Review: {review} Question: {instruction}",
    '"{review}" {instruction} Answer:',
    "Q: {instruction} {review} A:",
    "Task: {instruction} Input: {review} Output:",
    "{review} - {instruction} It is",
)
ANSWERS = (
    ("negative", "positive"),
    ("bad", "good"),
    ("terrible", "great"),
    ("poor", "excellent"),
    ("sad", "happy"),
    ("no", "yes"),
    ("boring", "fun"),
    ("weak", "strong"),
    ("cold", "warm"),
)


def prompts() -> Iterator[tuple[str, tuple[str, str]]]:
    for instruction, layout, (no, yes) in itertools.product(INSTRUCTIONS, LAYOUTS, ANSWERS):
        yield layout.replace("{instruction}", instruction.format(no=no, yes=yes)), (no, yes)


def read_reviews(path: Path) -> list[tuple[str, int]]:
    with located(str(path)):
        table = read_table(path, ["sentence", "label"])
        sentence, label = table.required("sentence"), table.required("label")
        rows = [(str(row.cells[sentence]).strip(), int(table.required_number(row.cells[label]))) for row in table.rows]
    short = [row for row in rows if len(row[0].split()) <= MOST_WORDS]
    chosen = [short[row] for row in np.random.default_rng(0).permutation(len(short))[:REVIEWS]]
    return sorted(chosen, key=lambda row: len(row[0]))  # so that a batch needs little padding


def accuracy(
    model: Any, tokenizer: Any, prompt: str, answers: tuple[str, str], reviews: list[tuple[str, int]]
) -> float:
    """The answer is whichever of the two words is likelier to come first."""
    tokens, right = [tokenizer(word).input_ids[0] for word in answers], 0
    for start in range(0, len(reviews), REVIEWS_AT_ONCE):
        sentences, labels = zip(*reviews[start : start + REVIEWS_AT_ONCE], strict=True)
        batch = tokenizer([prompt.replace("{review}", text) for text in sentences], padding=True, return_tensors="pt")
        logits = model(**batch, decoder_input_ids=torch.zeros(len(labels), 1, dtype=torch.long), use_cache=False).logits
        right += int((logits[:, 0, tokens].argmax(1) == torch.tensor(labels)).sum())
    return right / len(reviews)


def embed(model: Any, tokenizer: Any, texts: list[str]) -> torch.Tensor:
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    summed = (model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)
    return torch.nn.functional.normalize(summed)


@torch.inference_mode()
def build(table: Path) -> None:
    require("prompts", "transformers", "pyarrow")
    import pyarrow
    import pyarrow.parquet
    from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

    reviews, listed, progress = read_reviews(table), list(prompts()), built_pool().with_suffix(".scores.json")
    scores = json.loads(progress.read_text()) if progress.exists() else {}
    judge = AutoModelForSeq2SeqLM.from_pretrained(JUDGE), AutoTokenizer.from_pretrained(JUDGE)
    for prompt, answers in tqdm([entry for entry in listed if entry[0] not in scores]):
        scores[prompt] = accuracy(*judge, prompt, answers, reviews)
        with replacing(progress) as draft:
            draft.write_text(json.dumps(scores))

    texts = [text for text, _ in listed]
    embedder = AutoModel.from_pretrained(EMBEDDER), AutoTokenizer.from_pretrained(EMBEDDER)
    batches = (texts[start : start + PROMPTS_AT_ONCE] for start in range(0, len(texts), PROMPTS_AT_ONCE))
    embeddings = torch.cat([embed(*embedder, batch) for batch in batches])
    columns = {"prompt": texts, "embedding": embeddings.tolist(), "score": [scores[text] for text in texts]}
    with replacing(built_pool()) as draft:
        pyarrow.parquet.write_table(pyarrow.table(columns), draft)
    progress.unlink()


if __name__ == "__main__":
    build(Path(sys.argv[1]))

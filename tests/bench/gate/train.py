"""A training loop with a pinning loader, set up as the manual says. The benchmark edits copies."""

import os
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

WARM_UP, STEPS = 10, 30
BATCH, LENGTH, WORDS, WIDTH = int(os.environ.get("BATCH", "64")), 256, 1000, 512
LOAD_S = float(os.environ.get("LOAD_S", "0"))


class Batches(Dataset):
    def __len__(self):
        return WARM_UP + STEPS

    def __getitem__(self, index):
        time.sleep(LOAD_S)
        return torch.zeros(BATCH, LENGTH, dtype=torch.long)


def train_step(model, optimizer, words):
    words = words.cuda(non_blocking=True)
    scores = model(words)
    loss = nn.functional.cross_entropy(scores.flatten(0, 1), words.flatten())
    loss.backward()
    norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    log = {"loss": loss.item()}
    log["norm"] = norm.item()
    return log


def main():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(WIDTH, 4, batch_first=True), 1)
    model = nn.Sequential(nn.Embedding(WORDS, WIDTH), encoder, nn.Linear(WIDTH, WORDS)).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    loader = DataLoader(Batches(), batch_size=None, num_workers=2, pin_memory=True)
    for step, words in enumerate(loader):
        if step == WARM_UP:
            torch.cuda.profiler.start()
            start = time.monotonic()
        with torch.cuda.nvtx.range(f"step {step}"):
            train_step(model, optimizer, words)
        if step == WARM_UP + STEPS - 1:
            torch.cuda.profiler.stop()
            print((time.monotonic() - start) / STEPS)


if __name__ == "__main__":
    main()

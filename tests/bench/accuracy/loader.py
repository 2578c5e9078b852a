"""Trains from a slow loader, once for each line "MODE SEED" of input, and answers with the pid.

Importing PyTorch takes ten times as long as a run. So each run is a child, forked after the import
and before CUDA starts, with a context, a log and a profile of its own.
"""

import os
import random
import sys
import time
import traceback

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

STEPS, BATCH, LENGTH, WORDS, WIDTH = 24, 48, 128, 1000, 256


class Batches(Dataset):
    def __len__(self):
        return STEPS

    def __getitem__(self, index):
        time.sleep(random.uniform(0.005, 0.011))
        return torch.zeros(BATCH, LENGTH, dtype=torch.long)


def train(model, syncs):
    optimizer = torch.optim.AdamW(model.cuda().parameters())
    for words in DataLoader(Batches(), batch_size=None, pin_memory=True):
        words = words.cuda(non_blocking=True)
        loss = nn.functional.cross_entropy(model(words).flatten(0, 1), words.flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if syncs:
            loss.item()
    torch.cuda.synchronize()


def main():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(WIDTH, 4, batch_first=True), 1)
    model = nn.Sequential(nn.Embedding(WORDS, WIDTH), encoder, nn.Linear(WIDTH, WORDS))
    torch.optim.AdamW(model.parameters())  # the first one imports much more
    for mode, seed in map(str.split, sys.stdin):
        if not (pid := os.fork()):
            try:
                random.seed(seed)
                train(model, mode == "syncs")
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        if os.waitpid(pid, 0)[1]:
            sys.exit("a run failed")
        print(pid, flush=True)


if __name__ == "__main__":
    main()

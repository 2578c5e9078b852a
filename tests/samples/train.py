"""The README's PyTorch program. Its loader is slow, and it reads each gradient's norm."""

import time

import gpuprof
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Sentences(Dataset):
    def __len__(self):
        return 30 * 32

    def __getitem__(self, index):
        time.sleep(0.003)  # as if it read a file
        return (torch.arange(257) + index) % 1000


def main():
    layer = nn.TransformerEncoderLayer(512, 8, batch_first=True)
    model = nn.Sequential(nn.Embedding(1000, 512), layer, nn.Linear(512, 1000)).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    gpuprof.window_start()
    for words in DataLoader(Sentences(), batch_size=32, pin_memory=True):
        with gpuprof.region("step"):
            words = words.cuda(non_blocking=True)
            with torch.autocast("cuda", torch.bfloat16):
                loss = nn.functional.cross_entropy(model(words[:, :-1]).mT, words[:, 1:])
            loss.backward()
            norms = [each.grad.norm().item() for each in model.parameters()]
            optimizer.step()
            optimizer.zero_grad()
    return max(norms)


main()

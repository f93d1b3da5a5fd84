"""Trains a small network: with_torch.py eager|compiled|captured|profiled|interrupted"""

import os
import signal
import sys

import torch

mode = sys.argv[1]
torch.manual_seed(1)
torch.backends.cudnn.deterministic = True
layers = [torch.nn.Conv2d(3, 16, 3), torch.nn.GELU(), torch.nn.Flatten(), torch.nn.Linear(16 * 14 * 14, 4)]
model = torch.nn.Sequential(*layers).cuda()
images = torch.randn(32, 3, 16, 16).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
forward = torch.compile(model) if mode == "compiled" else model


def step():
    optimizer.zero_grad()
    loss = forward(images).square().mean()
    loss.backward()
    optimizer.step()
    return loss.detach()


# A capture must come after a few steps on a stream that is not the default.
with torch.cuda.stream(torch.cuda.Stream()):
    losses = [step() for _ in range(10)]
torch.cuda.synchronize()

if mode == "captured":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        losses.append(step())
    for _ in range(20):
        graph.replay()
elif mode == "profiled":
    for _ in range(2):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            losses += [step() for _ in range(5)]
            torch.cuda.synchronize()
        on_device = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
        print(len(on_device), "profiled;", "all timed:", all(0 < event.device_time < 10_000 for event in on_device))
elif mode == "interrupted":
    os.kill(os.getpid(), signal.SIGINT)
    signal.pause()

print(losses[-1].item().hex())

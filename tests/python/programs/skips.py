"""Rank 1 leaves out a collective if it is told to."""
import sys, time
import torch
import torch.distributed as dist

dist.init_process_group("gloo")
for step in range(40):
    if step == 5 and dist.get_rank() == 1 and sys.argv[1] == "skip":
        open("stuck", "w").close()
        time.sleep(1000)  # skip
    time.sleep(0.1 * (dist.get_rank() == step % 2))
    dist.all_reduce(torch.ones(4))  # reduce
dist.destroy_process_group()

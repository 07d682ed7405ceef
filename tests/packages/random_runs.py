"""Seeded runs of every model, engine and command, for comparing one build with another."""

import random

MACHINES = {
    "cpu": ["textbook-cpu", "epyc-7742", "xeon-8167m"],
    "gpu": ["textbook-gpu", "a100-sxm-40gb", "h100-sxm", "t4", "gtx-1080-ti"],
    "tpu": ["textbook-tpu", "tpu-v1", "tpu-v4", "tpu-v6e"],
    "spatial": ["textbook-spatial", "eyeriss", "gemmini", "nvdla"],
}
FIXED = [
    "--machine textbook-tpu --trace tiny --engine rtl --verify --dtype fp16",
    "--machine textbook-gpu --trace gpu_by_hand --engine rtl",
    "--machine t4 --trace cuda_scan",
    "--machine t4 --trace cuda_attention --define tiles=2",
    "--machine dgx-a100 --set nodes=4 --model gpt2 --phase train",
    "compare --trace cube --vary n=8..512:x4",
    "sweep --arch tpu --trace mlp --vary array.dataflow=ws,os,is --pareto energy_j,seconds",
    "serve --trace mlp --max-batch 8 --max-p99-us 3000 --requests 5000",
    "serve --machine t4 --model gpt2 --phase generate --requests 200 --seq lognormal:99:50",
]


def random_op(chance, most):
    def size(limit=most):
        return round(2 ** chance.uniform(0, limit.bit_length() - 1))

    dtype = chance.choice(["fp16", "int8", "fp32"])
    side = 3 + size(32)
    return chance.choice(
        [
            f"gemm m={size()} n={size()} k={size()} batch={size(4)} trans_b={chance.randrange(2)}",
            f"gemm m={size()} n={size()} k={size()} dtype={dtype}",
            f"conv h={side} w={side} c={size(32)} filters={size(32)} r=3 s=3 stride={size(2)}",
            f"attention heads={size(4)} queries={side} keys={side + size()} head_dim=32 causal=1",
            f"vector kind={chance.choice(['softmax', 'layernorm'])} rows={size()} cols={size()}",
        ]
    )


def random_runs(seed, each):
    """Pairs of a trace's text and the words that run it as run.trace."""
    chance = random.Random(seed)
    for arch, machines in MACHINES.items():
        for number in range(each):
            options = [[], ["--verify"], [], ["--engine", "step" if arch == "spatial" else "full"]]
            more = options[number % len(options)]
            trace = "\n".join(random_op(chance, 64 if more else 2048) for _ in range(3))
            words = ["--machine", chance.choice(machines), "--trace", "run.trace", *more]
            words += ["--set", f"dram.gb_per_s={chance.uniform(10, 2000):.3f}"]
            yield trace + "\n", words
    yield from (("", command.split()) for command in FIXED)

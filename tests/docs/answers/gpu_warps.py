import re

from .tools import KIB, ceil_div, near, size, table, time

X_BYTES = 1024 * KIB
LOADS = X_BYTES // 128
MACS = 4096**3
TENSOR_CYCLES = MACS / (108 * 1024)


def hiding_arithmetic(step):
    assert step.replays("warps.html")
    for row in step.rows:
        rule = 24_000 * max(1, row["sm.fma_latency"] / row["sm.max_warps"])
        assert row["cycles"] == near(rule, 1)
        assert row["utilization"] == near(24_000 / rule, 1)
    rows = [
        (warps, *(step.row(sm__max_warps=warps, sm__fma_latency=n)["cycles"] for n in (4, 8)))
        for warps in (1, 2, 3, 4, 8)
    ]
    return f"""
    With latency L, a warp issues once in L cycles, so W warps fill W of every L. The time is
    24,000~x~max(1,~L/W) cycles, and a few more to start and to check. The utilization is W/L, up
    to 100%.

    {table("warps | cycles, L = 4 | cycles, L = 8", rows)}

    It takes L warps to fill the pipeline, and more gain nothing. No warp finishes its chain in less
    than 1,000~L cycles: the latency is hidden, and not shortened."""


def more_registers(step):
    one, two, four = (row["cycles"] for row in step.rows)
    assert [one, two, four] == near([48_000, 24_000, 24_000], 1)
    return f"""
    Two warps are enough: one takes {one:,} cycles, two take {two:,} and four take {four:,}.

    The pipeline needs 4 independent instructions, and it does not matter whose they are. Either
    way, each one in flight needs its own registers. That is why a GPU's register file is so
    large."""


def hiding_memory(step):
    config = step.settings("sm.toml")
    assert (config["dram.gb_per_s"], config["l2.bytes_per_cycle"]) == (16, 64)
    floor = X_BYTES / 16
    for row in step.rows:
        waiting = X_BYTES / 128 * (row["dram.latency_ns"] + 8) / row["sm.max_warps"]
        assert row["cycles"] == near(max(floor, waiting), 4)
    rows = [
        (warps, *(step.row(sm__max_warps=warps, dram__latency_ns=n)["cycles"] for n in (100, 200)))
        for warps in (1, 2, 4, 8, 16, 32, 64)
    ]
    return f"""
    Bandwidth allows no less than {floor:,.0f} cycles. By Little's law, the bytes in flight must be
    the bandwidth times the latency. A load takes 100 cycles and 8 for its own bytes, so that is
    16~x~108 bytes, or 13.5 warps. At a latency of 200 it is 26 warps.

    {table("warps | cycles, latency 100 | cycles, latency 200", rows)}

    With fewer warps than that, the time is {LOADS:,} loads x the time of one / W: it follows the
    latency. With more, it is bound by bandwidth, and the latency no longer shows."""


def coalescing(step):
    rows, columns = step.totals
    assert [total["memory"]["l1"]["b"]["reads"] for total in step.totals] == [LOADS * 4, LOADS * 32]
    assert rows["memory"]["dram"]["b"] == columns["memory"]["dram"]["b"]
    assert 32 * LOADS < columns["cycles"] < 32 * LOADS + rows["cycles"]
    assert rows["verify"]["ok"]
    assert columns["verify"]["ok"]
    return f"""
    By rows, 32 neighbouring elements fill 4 sectors. By columns, each thread touches a sector of
    its own and uses 4 bytes of it. L1 then reads {size(8 * X_BYTES)} and not {size(X_BYTES)}. With
    all
    32 words in one bank, each of the {LOADS:,} loads takes 32 cycles, which is {32 * LOADS:,} in
    all. The run goes from {rows["cycles"]:,} cycles to {columns["cycles"]:,}, as some waits for
    DRAM are no longer hidden.

    The rest of each sector is wanted in the next seven steps, which find it in the caches, so DRAM
    still reads B once. More warps would not help: they hide latency, and this limit is a rate."""


def tensor_cores(step):
    config = step.reports[1]["machine"]["config"]
    stated = {"cores": 108, "clock_mhz": 1410, "sm.fma_lanes": 64, "tensor.fp16_macs": 1024}
    assert config["sm.fp16_pack"] == 4
    assert (stated | {"l2.bytes_per_cycle": 3200, "sm.max_warps": 64}).items() <= config.items()
    cuda, tensor = step.totals
    gain = cuda["seconds"] / tensor["seconds"]
    assert 3 < gain < 4
    lost = {cause: n / tensor["cycles"] for cause, n in tensor["breakdown"].items()}
    assert set(sorted(lost, key=lost.get)[-3:]) == {"compute", "memory", "throttle"}
    assert cuda["breakdown"]["throttle"] == 0
    assert cuda["breakdown"]["memory"] < 0.01 * cuda["cycles"]
    rows = [
        (
            name,
            time(MACS / (108 * macs * 1.41e9)),
            time(run["seconds"]),
            f"{run['utilization']:.1%}",
        )
        for name, macs, run in (("CUDA cores", 256, cuda), ("tensor cores", 1024, tensor))
    ]
    return f"""
    {table("on | least time | time | utilization", rows)}

    The peaks differ by 4x, and the times by {gain:.1f}x. Only the arithmetic got faster. Waits for
    memory, which were under 1% of the time, are now {lost["memory"]:.1%} of it. Tensor cores also
    reach the chip's power limit, and the lower clock (`throttle`) takes {lost["throttle"]:.1%}."""


def feeding_them(step):
    resident = re.findall(r"up to (\d+) blocks? of (\d+) warps?", step.screen)
    warps = [int(blocks) * int(each) for blocks, each in resident]
    assert warps[2] < min(warps[:2])
    rows = []
    for side, total, count in zip((32, 64, 128), step.totals, warps, strict=True):
        read = sum(total["memory"]["l2"][operand]["read_bytes"] for operand in "ab")
        assert read == 4 * MACS // side
        if side < 128:
            assert total["cycles"] == near(read / 3200, 5)
        assert (read / 3200 < 1.1 * TENSOR_CYCLES) == (side == 128)
        cells = (size(read), round(read / 3200), total["cycles"], f"{total['utilization']:.1%}")
        rows.append((side, *cells, count))
    assert step.totals[2]["cycles"] < 0.7 * step.totals[1]["cycles"]
    return f"""
    A block does T~x~T MACs for 4T bytes, so all blocks read 4/T bytes for each MAC. The tensor
    cores need {TENSOR_CYCLES:,.0f} cycles, and only at T~=~128 does L2 come near to that pace.

    {table("T | read from L2 | cycles for that | cycles | utilization | resident warps", rows)}

    Warps hide latency, but cannot add bandwidth. A large tile needs less bandwidth, and it hides
    latency as in question 2: each warp has many independent sums, and copies the next tiles to
    shared memory while it multiplies these. Full occupancy is a means, and not the aim."""


def one_block_too_many(step):
    full, over, larger = step.rows
    for row in step.rows:
        assert row["blocks"] == ceil_div(row["m"], 128) * 12
        assert row["waves"] == ceil_div(row["blocks"], 216)
    assert over["seconds"] == near(1.5 * full["seconds"], 8)
    assert larger["seconds"] == near(over["seconds"], 10)
    rows = [(row["m"], row["blocks"], row["waves"], time(row["seconds"])) for row in step.rows]
    return f"""
    A wave has room for 216 blocks.

    {table("m | blocks | waves | time", rows)}

    One more row of A adds 12 blocks, and {over["seconds"] / full["seconds"] - 1:.0%} to the time.
    Twelve SMs each run a third block while 96 stand idle. The time does not double, since that
    block has its SM's tensor cores to itself. The idle SMs could take all the work up to m~=~3,456
    for only {larger["seconds"] / over["seconds"] - 1:.0%} more.

    Choose sizes that just fill a wave. A library can pick another tile, or split k among blocks, to
    make the number of blocks fit the chip."""


ANSWERS = [
    hiding_arithmetic,
    more_registers,
    hiding_memory,
    coalescing,
    tensor_cores,
    feeding_them,
    one_block_too_many,
]

from .tools import near, rising, scaled, table, time

CPU, GPU, TPU = "epyc-7742", "a100-sxm-40gb", "tpu-v1"
NAMES = {CPU: "CPU", GPU: "GPU", TPU: "TPU"}
STATED = {CPU: (3.48, 204.8, 0.24), GPU: (156, 1555, 2.8), TPU: (45.9, 34, 1)}


def ranking(rows):
    return [row["machine"] for row in sorted(rows, key=lambda row: row["seconds"])]


def share(row, cause):
    return row[f"breakdown.{cause}"] / row["cycles"]


def peak(row):
    return row["macs_per_s"] / row["utilization"]


def rate(per_second):
    return scaled(per_second, "/s")


def small_job(step):
    for row, run in zip(step.rows, step.reports[0]["runs"], strict=True):
        config = run["machine"]["config"]
        shown = (peak(row) / 1e12, config["dram.gb_per_s"], config["launch_us"])
        assert shown == near(STATED[row["machine"]], 0.2)
    assert ranking(step.rows) == [CPU, TPU, GPU]
    assert all(row["utilization"] < 0.001 for row in step.rows)
    tpu = step.row(machine=TPU)
    array = sum(tpu[f"breakdown.{cause}"] for cause in ("weight_load", "compute", "fill_drain"))
    assert array == near(774, 2)
    rows = [
        (NAMES[row["machine"]], time(row["seconds"]), f"{share(row, 'launch'):.0%}")
        for row in step.rows
    ]
    return f"""
    {table("machine | latency | of that, launch", rows)}

    The CPU is first and the GPU last, in the order of their launches. The peak plays no part: each
    uses under 0.1% of it. The TPU's array needs 2~x~256~+~256~+~8~-~2 = 774 cycles, or 1.1~us,
    however little of it is filled. What makes a machine wide also makes it slow to start."""


def large_job(step):
    usual, fp32 = (report["rows"] for report in step.reports)
    assert ranking(usual) == [GPU, TPU, CPU]
    assert all(row["utilization"] > 0.7 for row in usual + fp32)
    lead, fair_lead = (rows[0]["seconds"] / rows[1]["seconds"] for rows in (usual, fp32))
    assert lead > 30
    assert 2 < fair_lead < 5
    rows = [
        (NAMES[row["machine"]], row["dtypes"], time(row["seconds"]), f"{row['utilization']:.0%}")
        for row in [*usual, fp32[1]]
    ]
    return f"""
    {table("machine | type | latency | utilization", rows)}

    Now the order is that of the peaks, and their ratios are a fair estimate. But each machine ran
    in its own type, and so solved a different problem. The GPU's lead over the CPU is {lead:.0f}x
    in fp16, and {fair_lead:.1f}x in fp32. TPU v1 has no floats at all."""


def where_they_cross(step):
    config = step.settings(CPU)
    assert config["core.fma_ports"] * config["core.simd_bits"] // 32 == 16
    assert (config["clock_mhz"], config["fork_us"]) == (3400, 3)
    fastest = dict(sorted((row["n"], row["machine"]) for row in step.rows if row["fastest"]))
    assert list(fastest.values()) == [CPU] * 3 + [TPU] * 2 + [GPU] * 3
    estimate = (2.8e-6 * 16 * 3.4e9) ** (1 / 3)
    behind = [n for n in fastest if ranking(r for r in step.rows if r["n"] == n)[-1] == CPU]
    assert behind[0] / 2 < estimate < behind[0] == 64
    rows = [
        (n, *(time(step.row(machine=name, n=n)["seconds"]) for name in NAMES), NAMES[winner])
        for n, winner in fastest.items()
    ]
    return f"""
    In 2.8~us one core does about {estimate:.0f} cubed MACs, and the GPU does overtake it between 32
    and 64. The TPU starts sooner than the GPU and has far more MACs than the CPU, so it wins in
    between.

    {table("n | CPU | GPU | TPU | fastest", rows)}

    Waking the other cores takes 3~us, which is longer than the GPU's launch. Going wide has a fixed
    cost on a CPU too."""


def batches(step):
    def seconds(machine, batch):
        return step.row(machine=machine, batch=batch)["seconds"]

    assert step.row(machine=TPU, batch=1)["macs"] == near(16.7e6, 0.3)
    assert seconds(TPU, 1) == near(16.7e6 / 34e9, 5)
    assert seconds(TPU, 256) < 1.1 * seconds(TPU, 1)
    assert seconds(GPU, 1) < seconds(CPU, 1) < seconds(TPU, 1)
    assert seconds(CPU, 1024) > 10 * seconds(TPU, 1024)
    assert rising(seconds(name, 256) / seconds(name, 1) for name in (TPU, GPU, CPU))
    cpu = step.row(machine=CPU, batch=1)
    assert cpu["seconds"] == near(cpu["bytes.dram"] / (204.8e9 * 0.84), 10)
    assert step.row(machine=CPU, batch=1024)["utilization"] > 0.5
    rows = [
        (n, *(f"{time(seconds(name, n))}, {rate(n / seconds(name, n))}" for name in NAMES))
        for n in (1, 4, 16, 64, 256, 1024)
    ]
    return f"""
    16.7~MB at 34~GB/s takes {time(16.7e6 / 34e9)}, and 256 requests take hardly longer than one.
    The curve rises straight up while bandwidth is the limit, and bends to the right once arithmetic
    is.

    {table("batch | CPU | GPU | TPU", rows)}

    At batch 1 all three only read weights. The CPU has 4 times the bytes to read, but 6 times the
    TPU's peak bandwidth. At 1,024 the CPU is bound by arithmetic, of which it has the least. Its
    batches stop being free first, since it has the fewest MACs for each weight that it can read."""


def waiting_in_line(step):
    (service,) = step.reports[0]["service"][0]["batch_seconds"]
    rows = []
    for row in step.rows:
        load = row["rate"] * service
        theory = service + service * load / (2 * (1 - load))
        assert row["mean_seconds"] == near(theory, 5)
        measured = (time(row["mean_seconds"]), time(row["p99_seconds"]))
        rows.append((round(row["rate"]), f"{load:.2f}", time(theory), *measured))
    _, half, high = (row["p99_seconds"] / service for row in step.rows)
    assert 3 < half < 10 < high
    return f"""
    S is {time(service)}, so the most is {1 / service:,.0f} requests a second.

    {table("rate | p | mean, in theory | mean | p99", rows)}

    Random arrivals come in bunches. At half load the p99 is already {half:.1f}~S, and at four
    fifths it is {high:.0f}~S. A deadline forces a machine to stand partly idle."""


def a_deadline(step):
    loose, tight = step.reports
    rows, kept = [], {}
    for (machine, name), service in zip(NAMES.items(), loose["service"], strict=True):
        single, batched = (row for row in loose["rows"] if row["machine"] == machine)
        (hurried,) = (row for row in tight["rows"] if row["machine"] == machine)
        bound = 64 / service["batch_seconds"][-1]
        assert batched["rate"] == near(0.96 * bound, 4)
        for row, limit in ((single, 2e-3), (batched, 2e-3), (hurried, 9e-4)):
            call = f"serve --machine {machine} --trace mlp.trace --max-batch {row['max_batch']}"
            longer = step.report([*call.split(), "--rate", str(row["rate"]), "--seed", "2"])
            assert longer["requests"] == 1_000_000
            assert longer["rows"][0]["p99_seconds"] <= limit
        assert single["busy"] > 0.85 if machine == GPU else single["busy"] < 0.6
        kept[machine] = hurried["rate"] / batched["rate"]
        one = f"{rate(single['rate'])}, {single['busy']:.0%} busy"
        rows.append((name, one, rate(bound), rate(batched["rate"]), rate(hurried["rate"])))
    assert kept[TPU] < 0.01 < kept[CPU] < 0.3 < 0.99 < kept[GPU]
    times = loose["service"][2]["batch_seconds"]
    assert times[0] < 900e-6 < 2 * times[0]
    return f"""
    {table("machine | limit 1 | 64 / a batch's time | limit 64 | limit 64, 0.9 ms", rows)}

    One at a time, only the GPU can run nearly full, as the deadline has room for a long queue of
    its short jobs. With batches, all three come close to 64 requests for each batch's time. The
    search
    leaves a margin, as 50,000 requests are only a sample: each rate also meets its deadline over a
    million.

    A request that just misses a batch waits for that one, and then for its own. So a busy server
    needs a deadline of two batches. The TPU's shortest takes {time(times[0])}, and two do not fit
    in 0.9~ms: it must be idle whenever a request comes, and its rate collapses. The CPU falls back
    on small batches. The GPU does not notice."""


def holding_the_door(step):
    (low, high), (held_low, held_high) = (report["rows"] for report in step.reports)
    assert held_low["mean_batch"] == near(1 + 1000 * 5e-3, 3)
    assert held_low["mean_seconds"] > 4 * low["mean_seconds"]
    assert held_low["busy"] < low["busy"] / 4
    assert high["mean_batch"] == near(
        100_000 * step.reports[0]["service"][0]["batch_seconds"][51], 3
    )
    rows = [
        (
            round(row["rate"]),
            wait,
            f"{row['mean_batch']:.1f}",
            time(row["mean_seconds"]),
            time(row["p99_seconds"]),
            f"{row['busy']:.0%}",
        )
        for row, wait in ((low, 0), (held_low, "5 ms"), (high, 0), (held_high, "5 ms"))
    ]
    return f"""
    {table("rate | waits up to | mean batch | mean | p99 | busy", rows)}

    At the low rate, waiting gathers about 6 requests. The machine works much less, but it had time
    to spare, and the latency is {held_low["mean_seconds"] / low["mean_seconds"]:.1f} times as long.

    At the high rate, some 50 requests arrive while the last batch runs. Batches grow by themselves
    when they are needed."""


def electricity(step):
    config = step.reports[1]["machine"]["config"]
    prices = [config[f"energy.{name}_pj"] for name in ("fp32", "fp16", "int8", "instruction")]
    assert prices == near([1.7, 0.7, 0.1, 25], 3)
    cpu, gpu, tpu = step.totals
    assert cpu["macs"] / cpu["instructions"]["fma"] == near(8, 1)
    assert gpu["macs"] / gpu["instructions"]["mma"] == 2048
    assert tpu["macs"] / tpu["instructions"]["matmul"] > 2e6
    assert rising(total["energy_j"] for total in (tpu, gpu, cpu))
    parts = ("arithmetic", "control", "static")
    shares = [
        [total["energy"][part] / total["energy_j"] for part in parts] for total in step.totals
    ]
    assert shares[0][0] < 0.05 < min(shares[1][0], shares[2][0])
    assert shares[0][1] > 0.25 > 0.02 > max(shares[1][1], shares[2][1])
    rows = [
        (name, scaled(total["energy_j"], "J"), *(f"{part:.0%}" for part in each))
        for name, total, each in zip(NAMES.values(), step.totals, shares, strict=True)
    ]
    single, batched = (
        {name: step.earlier[3].row(machine=name, batch=batch)["energy_j"] for name in NAMES}
        for batch in (1, 1024)
    )
    assert (min(single, key=single.get), min(batched, key=batched.get)) == (GPU, TPU)
    assert step.earlier[3].row(machine=TPU, batch=1)["energy.static"] > 0.7 * single[TPU]
    return f"""
    {table("machine | energy | arithmetic | control | static", rows)}

    The TPU is the most frugal, though the GPU is faster. The CPU spends far more on deciding what
    to do than on doing it. The other two spread each instruction over so many MACs that control all
    but vanishes.

    For one request the GPU takes the least: {scaled(single[GPU], "J")} against the TPU's
    {scaled(single[TPU], "J")}, most of which is static power while it waits for weights. For 1,024
    the TPU does: {scaled(batched[TPU], "J")} against {scaled(batched[GPU], "J")}. A specialised
    chip is efficient only while it is kept busy."""


ANSWERS = [
    small_job,
    large_job,
    where_they_cross,
    batches,
    waiting_in_line,
    a_deadline,
    holding_the_door,
    electricity,
]

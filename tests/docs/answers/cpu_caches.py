from itertools import pairwise

from .tools import near, rising, table, time

N = 80
MACS = N**3


def l1_misses(total):
    return [total["memory"]["l1"][operand]["misses"] for operand in "abc"]


def before_any_cache(step):
    config = step.settings("core.toml")
    stated = {"core.issue_width": 2, "core.fma_ports": 1, "core.fma_latency": 4, "l1.latency": 1}
    stated |= {"l2.latency": 10, "l1.ways": 8, "cache.line_bytes": 64, "core.registers": 16}
    assert stated.items() <= config.items()
    inner = step.screen.split("loop k in")[1].split("}")[0].strip().splitlines()[1:]
    assert [line.split()[0] for line in inner] == ["load", "load", "fma", "branch"]
    assert step.replays("pipeline.html")
    in_order, out_of_order = (report["rows"] for report in step.reports)
    assert all(row["cycles"] == near(MACS * row["core.fma_latency"], 2) for row in in_order)
    ijk_4, ijk_8, ikj_4, ikj_8 = (row["cycles"] for row in out_of_order)
    assert ijk_8 > 1.8 * ijk_4
    assert ikj_4 == near(ikj_8, 0.1)
    assert ikj_4 == near(2.5 * MACS, 2)
    return f"""
    Two loads, an FMA and a branch issue in 2 cycles. But each FMA needs the sum that the last one
    made, so an iteration takes the FMA's latency: {4 * MACS:,} cycles in all, or {8 * MACS:,}. The
    runs take {in_order[0]["cycles"]:,} and {in_order[1]["cycles"]:,}; the rest is the outer loops.

    Out of order, `ijk` takes {ijk_4:,} and {ijk_8:,} cycles. It can start the next dot product a
    little early, but no hardware shortens a chain of true dependences. In `ikj`, each iteration
    adds to a different element of C, so the FMAs are independent. It takes {ikj_4:,} cycles at
    either latency: five instructions (a store too), at two a cycle."""


def counting_misses(step):
    ijk, ikj, jki = step.totals
    assert l1_misses(ijk) == [MACS // 16, MACS, N * N]
    assert l1_misses(ikj)[1] == MACS // 16
    assert sum(l1_misses(ikj)) == near(MACS / 16, 5)
    assert l1_misses(jki) == near([MACS, N * N, MACS], 0.1)
    assert rising(total["cycles"] for total in (ikj, ijk, jki))
    estimate = MACS * (4 + 9 * 17 / 16)
    assert ijk["cycles"] == near(estimate, 3)
    each = [total["cycles"] / MACS for total in step.totals]
    assert ikj["cycles"] - ikj["breakdown"]["memory"] == near(6 * MACS, 1)
    assert each[1] == near(6 + 9 / 16, 5)
    assert 6 + 9 < each[2] < 6 + 18
    assert "49.7%" in step.screen
    assert jki["memory"]["l1"]["c"]["hits"] == near(jki["memory"]["l1"]["c"]["writes"], 0.1)
    rows = [
        ("`ijk`", "row, column, register", "1/16 + 1", *l1_misses(ijk), ijk["cycles"]),
        ("`ikj`", "register, row, row", "1/16", *l1_misses(ikj), ikj["cycles"]),
        ("`jki`", "column, register, column", "1 + 1", *l1_misses(jki), jki["cycles"]),
    ]
    return f"""
    A line has 16 elements, and L1 has 64 lines. A walk along a row misses once in 16. A walk down a
    column touches 80 lines, which do not fit, so it always misses.

    {table("order | A, B, C | misses a MAC | misses of A | of B | of C | cycles", rows)}

    `ikj` is best and `jki` is worst. In `ikj` the row of C stays in L1, and only B streams. In
    `ijk` the column of B pushes out everything else, the row of A included.

    In `jki` every load of C misses, and the store that follows it hits the line that has just come.
    So half of C's accesses miss. It is 49.7% since the 6,400 stores that first zero C mostly hit.

    `ijk` takes {each[0]:.1f} cycles a MAC, against an estimate of 4~+~9~x~17/16 =
    {estimate / MACS:.1f}.
    With no misses the other two would take 6: one for each load, and 4 for the FMA that the store
    waits for. `ikj` adds a miss in 16, and takes {each[1]:.1f}. `jki` adds two misses, but takes
    {each[2]:.1f} and not 24, since the second load starts before the first has ended."""


def the_cliff(step):
    short, long = (total["memory"]["l1"]["b"] for total in step.totals)
    assert (short["misses"] * 16, long["misses"]) == (short["reads"], long["reads"])
    return """
    A column takes a line for each element, so it must be shorter than L1's 64 lines, less a few for
    the row of A. At k~=~48, B misses once in 16 (6.2%). At k~=~80, each line is evicted just before
    it is needed again, and the rate is 100%.

    Nothing gives warning of the cliff. On small matrices, `ijk` misses no more often than an order
    that walks along rows."""


def blocking(step):
    (total,) = step.totals
    assert "ii/16 jj/16 kk/16" in step.screen
    assert l1_misses(total)[:2] == [5**3 * 16] * 2
    assert total["bottleneck"].startswith("dependency")
    assert 4 < total["cycles"] / MACS < 4.6
    naive = step.earlier[1].totals[0]
    return f"""
    Three blocks of side 16 take 3~KiB; at 32 they would take 12. There are 5~x~5~x~5 products of
    blocks, and a block is 16 lines, so A and B miss 2,000 times each. With C there are
    {sum(l1_misses(total)):,} misses, {sum(l1_misses(naive)) / sum(l1_misses(total)):.0f} times
    fewer.

    The run takes {total["cycles"]:,} cycles, which is only {naive["cycles"] / total["cycles"]:.1f}
    times fewer. Blocking removes the waits for memory, and leaves the 4 cycles a MAC of question 1.
    The bottleneck is `dependency` again."""


def unlucky_size(step):
    def per_mac(ways, n):
        row = step.row(l1__ways=ways, n=n)
        return row["cycles"] / row["macs"]

    assert per_mac(8, 128) > 2.5 * max(per_mac(8, 112), per_mac(8, 144))
    assert per_mac(64, 128) == near(per_mac(8, 112), 3)
    rows = [
        (n, n // 16, *(step.row(l1__ways=ways, n=n)["cycles"] for ways in (8, 64)))
        for n in (112, 128, 144)
    ]
    return f"""
    L1 has 8 sets. Rows that are 7 or 9 lines apart spread evenly over them. Rows that are 8 lines
    apart all fall in one set, and its 8 ways cannot hold 16.

    {table("n | lines in a row | cycles, 8 ways | cycles, 64 ways", rows)}

    These are conflict misses: a fully associative cache of the same size (64 ways) has none of
    them. Pad each row by a line, or copy each block to consecutive addresses before using it.
    Libraries do the second, and call it packing."""


def a_library(step):
    assert "fma sums[ir,jr], A[ir,k], b_reg[k,jr]" in step.screen
    assert "buffer sums in=registers role=c shape=6x16" in step.screen
    at = {row["core.fma_latency"]: row for row in step.rows}
    assert at[4]["instructions.fma"] * 8 == at[4]["macs"]
    assert at[12]["cycles"] == near(at[4]["cycles"], 3)
    assert at[24]["cycles"] == near(24 * at[24]["macs"] / 96, 6)
    rows = [(latency, row["cycles"], f"{row['utilization']:.1%}") for latency, row in at.items()]
    return f"""
    The tile of C is 6~x~16, which is 12 registers. One k takes 12 FMAs of 8 lanes, 2 loads of B and
    6 of A: 96 MACs for 8 loads, where the naive loop had 1 for 2. Eleven FMAs come between two that
    add to the same register.

    {table("FMA latency | cycles | utilization", rows)}

    Twelve independent sums hide a latency of up to 12 cycles. At 24, each k takes 24 cycles for its
    12 FMAs, and the pipeline is half empty."""


def the_ladder(step):
    config = step.settings("epyc-7742")
    assert (config["cores"], config["core.fma_ports"], config["core.simd_bits"]) == (64, 2, 256)
    seconds = [row["seconds"] for row in step.rows]
    gains = [before / after for before, after in pairwise(seconds)]
    order, blocks, tuning, cores = gains
    assert 1 < order < tuning < cores < 64
    assert blocks == near(1, 3)
    _, ikj, _, tuned, _ = step.rows
    assert ikj["breakdown.memory"] < 0.05 * ikj["cycles"]
    assert ikj["cycles"] == near(ikj["macs"], 2)
    assert config["core.store_ports"] == 1
    names = ["naive `ijk`", "naive `ikj`", "blocked", "tuned", "tuned, 64 cores"]
    rows = [
        (name, time(row["seconds"]), f"{row['utilization']:.1%}", f"{gain:.1f}x" if gain else "")
        for name, row, gain in zip(names, step.rows, [None, *gains], strict=True)
    ]
    return f"""
    {table("kernel | time | utilization | gain", rows)}

    The cores gain the most. But software alone gains {seconds[0] / tuned["seconds"]:.0f}x on one
    core.

    Blocking gains nothing, because `ikj` walks along rows and the prefetcher has already hidden its
    misses. It does one MAC a cycle, which is all that the one store port allows. A scalar kernel
    uses one lane in 8, so it can never pass 12.5%. Blocking pays once SIMD has made the arithmetic
    fast enough to outrun the caches."""


ANSWERS = [
    before_any_cache,
    counting_misses,
    the_cliff,
    blocking,
    unlucky_size,
    a_library,
    the_ladder,
]

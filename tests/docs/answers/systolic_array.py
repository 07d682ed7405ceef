import re
from itertools import product

from .tools import ceil_div, near, rising, table


def pass_cycles(rows, cols, streamed):
    return 2 * rows + cols + streamed - 2


def frames(screen):
    """For each cycle of an array view: its PEs as (operand, factor, sum), and what leaves."""
    return [
        (
            [tuple(map(int, pe)) for pe in re.findall(r"(-?\d+) x +(-?\d+) > +(-?\d+)", text)],
            [int(word) for line in re.findall(r"out (.*)", text) for word in line.split()],
        )
        for text in re.findall(r"^cycle \d+:.*?\n\n", screen, re.M | re.S)
    ]


def three_rows(step):
    view = frames(step.screen)
    assert step.replays("array.html")
    assert len(view) == 7
    a = [[view[2 + i + r][0][2 * r][0] for r in range(2)] for i in range(3)]
    b = [[view[2 + r + c][0][2 * r + c][1] for c in range(2)] for r in range(2)]
    result = [[a[i][0] * b[0][j] + a[i][1] * b[1][j] for j in range(2)] for i in range(3)]
    assert [out for _, out in view] == [[]] * 4 + result
    schedule = [[cycle, "", "", "", ""] for cycle in range(2, 7)]
    for i, r, c in product(range(3), range(2), range(2)):
        assert view[2 + i + r + c][0][2 * r + c][:2] == (a[i][r], b[r][c])
        schedule[i + r + c][1 + 2 * r + c] = f"A[{i},{r}]"
    assert [row[0] for row in schedule if all(row[1:])] == [4]
    return f"""
    Cycles 0 and 1 shift the weights down, B's last row first. Then PE (r, c) multiplies A[i,r] in
    cycle 2~+~i~+~r~+~c:

    {table("cycle | PE (0,0) | PE (0,1) | PE (1,0) | PE (1,1)", schedule)}

    The last result is finished in cycle 6, which makes 7 cycles. All four PEs work only in cycle 4.

    Row by row, A is `{a}` and B is `{b}`, so C is `{result}`. Its rows leave in cycles 4, 5 and 6:
    column 0 is ready a cycle earlier, and is held so that a row leaves together.

    A sum takes a cycle to move down one PE. Without the skew, A[i,1] would be gone by the time that
    A[i,0]'s product came down, and the lower PE would add a product from the next row of A."""


def a_formula(step):
    square, sweep = step.reports
    causes = {name: cycles for name, cycles in square["total"]["breakdown"].items() if cycles}
    assert causes == {"weight_load": 4, "compute": 4, "fill_drain": 4 + 4 - 2}
    rows = [(4, 4, square["total"]["cycles"])]
    rows += [(row["array.rows"], row["array.cols"], row["cycles"]) for row in sweep["rows"]]
    assert all(cycles == pass_cycles(r, c, 4) for r, c, cycles in rows)
    return f"""
    Loading takes R cycles (`weight_load`) and feeding takes m (`compute`). The last row then needs
    R~-~1 steps down and C~-~1 across (`fill_drain`). That is **2R~+~C~+~m~-~2**.

    {table("R | C | cycles", rows)}

    A row is paid for twice: once to load its weights, and once for the sums to pass through it."""


def paying_for_the_fill(step):
    assert all(row["utilization"] == near(row["m"] / (row["m"] + 10), 1e-6) for row in step.rows)
    rows = [(row["m"], row["cycles"], f"{row['utilization']:.1%}") for row in step.rows]
    fixed = pass_cycles(256, 256, 0)
    return f"""
    Utilization is m~/~(m~+~10), so 50% needs m~=~10 and 90% needs m~=~90.

    {table("m | cycles | utilization", rows)}

    For 90%, m must be 9 times the fixed cost. On 256~x~256 that cost is {fixed} cycles, so the
    batch must be {9 * fixed:,}."""


def more_weights(step):
    even, ragged = step.rows
    assert (even["cycles"], ragged["cycles"]) == (3 * 2 * 26, 4 * 3 * 26)
    assert "loop ni in 0:8 by 4" in step.screen
    assert "loop ki in 0:12 by 4" in step.screen
    return f"""
    There are ceil(k~/~R) x ceil(n~/~C) tiles, and each takes 26 cycles. Loops `ki` and `ni` walk
    over them. 3~x~2 tiles take {even["cycles"]} cycles, and 4~x~3 tiles take {ragged["cycles"]}.

    The work grew by {ragged["macs"] / even["macs"] - 1:.0%}, and the time doubled. A tile with one
    row or column of weights takes as long as a full one, so utilization falls from
    {even["utilization"]:.1%} to {ragged["utilization"]:.1%}."""


def why_this_way(step):
    rows = []
    for side, total in zip((4, 16, 64), step.totals, strict=True):
        edge = total["memory"]["array"]
        counts = (edge["a"]["reads"], edge["b"]["reads"], edge["c"]["writes"])
        assert counts == (64**3 // side, 64**2, 64**3 // side)
        rows.append((side, *counts, f"{sum(counts) / total['macs']:.3f}"))
    return f"""
    A enters once for each column of tiles: mk~x~n/C. B enters once: kn. Sums leave once for each
    row of tiles: mn~x~k/R.

    {table("side | A in | B in | sums out | for each MAC", rows)}

    For each MAC that is 1/C~+~1/m~+~1/R, against 3 for the lone multiplier. An activation is used
    by C PEs, and a sum gathers R products, on the short wires between neighbours. The work grows
    with the array's area, and the accesses only with its edge."""


def larger_array(step):
    for row in step.rows:
        side = row["array.rows"]
        assert row["cycles"] == ceil_div(64, side) ** 2 * pass_cycles(side, side, 64)
    assert min(step.rows, key=lambda row: row["cycles"])["array.rows"] == 64
    assert rising(row["utilization"] for row in reversed(step.rows))
    rows = [(row["array.rows"], row["cycles"], f"{row['utilization']:.1%}") for row in step.rows]
    return f"""
    {table("side | cycles | utilization", rows)}

    The array of side 64 is the fastest, and the smallest is the best used. From 64 on there is one
    tile. More PEs then get no work, but loading and crossing still take time for every row and
    column."""


def second_register(step):
    rows = []
    for m in (1, 4, 16):
        plain, shadowed = (step.row(m=m, array__overlap=on)["cycles"] for on in (False, True))
        assert plain == 4 * pass_cycles(4, 4, m)
        assert shadowed == 3 * max(m, 4) + pass_cycles(4, 4, m)
        rows.append((m, plain, shadowed))
    return f"""
    A tile now follows the last after max(m,~R) cycles, and only one pays in full:
    (tiles~-~1)~x~max(m,~R)~+~2R~+~C~+~m~-~2.

    {table("m | without | with", rows)}

    From m~=~R on, all loading but the first is hidden. Below that, the array waits for weights."""


def the_real_thing(step):
    ideal, real = step.totals
    config = step.reports[1]["machine"]["config"]
    assert (config["clock_mhz"], config["dram.gb_per_s"]) == (700, 34)
    assert ideal["cycles"] == 15 * 1024 + pass_cycles(256, 256, 1024)
    fetch = 256 * 256 / 34e9 * 700e6
    assert 16 * fetch < real["cycles"] < 16 * fetch + 4000
    assert real["bottleneck"].startswith("memory bandwidth")
    assert (ideal["breakdown"]["weight_load"], real["breakdown"]["weight_load"]) == (256, 16 * 256)
    return f"""
    With 16 tiles, the formula gives 15~x~1,024~+~1,790 = {ideal["cycles"]:,} cycles. But a tile of
    65,536 bytes takes {fetch:,.0f} cycles to arrive, and only 1,024 to use. Fetching all 16 takes
    {16 * fetch:,.0f}. The run takes {real["cycles"]:,}: the launch comes before the first fetch,
    and the last tile must still be loaded, used and drained.

    DRAM's bandwidth is the limit. The array would be, once a tile is used for longer than the next
    takes to arrive: from m~=~{fetch + 1:,.0f}.

    A shift is hidden only while the array has the tile before to work on. Here it has finished that
    by the time the next arrives. So all 16 shifts of 256 cycles show, and 4,096 cycles are
    {4096 / real["cycles"]:.0%} of the run. They cost no time of their own, as DRAM is fetching the
    next tile meanwhile: a faster shift would only turn them into `memory`."""


ANSWERS = [
    three_rows,
    a_formula,
    paying_for_the_fill,
    more_weights,
    why_this_way,
    larger_array,
    second_register,
    the_real_thing,
]

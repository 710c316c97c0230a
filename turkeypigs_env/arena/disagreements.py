"""Where a tournament's cross-table and its ratings rank two policies differently, and why."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from turkeypigs_env.arena.evaluation import Evaluation

_Cells = Mapping[tuple[str, str], Evaluation]


def explain(
    ranked: Sequence[str], matches: Sequence[Evaluation], unsettled: Sequence[tuple[str, str]]
) -> tuple[str, ...]:
    cells = {(match.policy, match.opponents): match for match in matches}
    sentences, by_luck = [], []
    for higher, lower in combinations(ranked, 2):
        expected, upset = cells[higher, lower], cells[lower, higher]
        if upset.interval[0] > expected.interval[1]:
            is_unsettled = (higher, lower) in unsettled or (lower, higher) in unsettled
            why = _UNSETTLED if is_unsettled else _why(higher, lower, ranked, cells)
            sentences.append(
                f"{higher} is rated above {lower}, yet wins only {expected.win_share:.3f} against "
                f"a table of it, and {lower} wins {upset.win_share:.3f} the other way round. {why}"
            )
        elif upset.win_share > expected.win_share:
            by_luck.append(f"{lower} over {higher}")
    if by_luck:
        sentences.append(
            f"Unlike the ratings, the cross-table puts {'; '.join(by_luck)}. The intervals of "
            "those cells overlap, so that may be luck. More games would tell."
        )
    return tuple(sentences)


_UNSETTLED = "Their ratings are too close to settle their order, so luck may have swapped them."


def _why(higher: str, lower: str, ranked: Sequence[str], cells: _Cells) -> str:
    others = [name for name in ranked if name not in (higher, lower)]
    leads = {o: cells[higher, o].win_share - cells[lower, o].win_share for o in others}
    if leads and leads[best := max(leads, key=leads.__getitem__)] > 0:
        return (
            f"The ratings also count games with the other entries, and against {best}, {higher} "
            f"wins {cells[higher, best].win_share:.3f} where {lower} wins "
            f"{cells[lower, best].win_share:.3f}."
        )
    return (
        f"The ratings come from mixed tables. There {lower} does worse than it does alone among "
        f"copies of {higher}, as a style may pay only in some company."
    )

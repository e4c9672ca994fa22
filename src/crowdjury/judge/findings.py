"""What the engines noticed about annotators, in words for the lead. These are things to look into, never proof."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from crowdjury.kinds.engine import Fit
from crowdjury.model.judgement import ALIKE, DECLINED, Finding
from crowdjury.model.tasks import Id

MOST_TOLD = 3  # findings of one sort among the warnings; the rest are on the annotators' pages


def find(fits: Mapping[str, Fit], names: Mapping[Id, str]) -> Iterator[Finding]:
    for name, fit in fits.items():
        where = f" on {name!r}" if len(fits) > 1 else ""
        for pair in fit.copiers.to_dict("records"):
            both = (pair["worker"], pair["other"])
            text = (
                f"{' and '.join(str(names.get(each, each)) for each in both)} answer alike{where}: they agree on "
                f"{pair['agreement']:.0%} of {pair['tasks']:,} shared tasks, where {pair['expected']:.0%} is expected "
                "of people who work apart. Their equal answers count once. They may share a tool or a reading of the "
                "guidelines, or both be experts: a review tells which."
            )
            yield Finding(ALIKE, name, both, text)
        for worker, before, now in fit.worse_than_earlier.itertuples():
            if worker not in fit.changes.get("worker", pd.Series()).tolist():
                text = (
                    f"The accuracy of {names.get(worker, worker)}{where} is {now:.0%} here, and was {before:.0%} "
                    "before this project. Their votes are weighted by their accuracy here."
                )
                yield Finding(DECLINED, name, (worker,), text)
        for change in fit.changes.to_dict("records"):
            if change["accuracy_since"] < change["accuracy_before"]:
                worker, day = change["worker"], f"{change['since']:%Y-%m-%d}"
                text = (
                    f"The accuracy of {names.get(worker, worker)}{where} fell from {change['accuracy_before']:.0%} to "
                    f"{change['accuracy_since']:.0%} on {day}. Their {change['votes']:,} votes since then weigh less. "
                    "Set aside only those, and keep the earlier ones."
                )
                yield Finding(DECLINED, name, (worker,), text, day)


def finding_warnings(findings: Sequence[Finding]) -> Iterator[str]:
    for sort in (ALIKE, DECLINED):
        texts = [finding.text + _advice(finding) for finding in findings if finding.sort == sort]
        yield from texts[:MOST_TOLD]
        if more := texts[MOST_TOLD:]:
            yield f"The annotators' pages have {len(more):,} more marked {sort!r}."


def _advice(finding: Finding) -> str:
    entry = f'"{finding.workers[0]}" = {finding.since}'
    advice = f" To do so, use their page on the dashboard, or add exclude_since = {{{entry}}} to the policy."
    return advice if finding.since else ""

"""Where new rules ask less than the agreed commitments did. The log uses it, so no NumPy."""

from collections.abc import Iterator

from digline.runs.rules import Commitment, Concession, Rules


def find_concessions(agreed: Rules, new: Rules) -> Iterator[Concession]:
    """One for each agreed commitment that no new one holds as strictly."""
    for terms in agreed.commitments:
        heirs = [each for each in new.commitments if _is_heir(each, new, terms, agreed)]
        if not heirs:
            yield Concession(terms=terms, what="removed")
            continue
        # Among floors on both bases, that on the same basis is the one that stands for it.
        heirs = [each for each in heirs if bool(each.new_cases) == bool(terms.new_cases)] or heirs
        heirs = [each for each in heirs if each.new_cases == terms.new_cases] or heirs
        heir = max(heirs, key=lambda each: each.sign * each.limit)
        # On very many cases it is never measured, and on very few luck keeps it.
        if heir.new_cases != terms.new_cases:
            yield Concession(terms=terms, what="basis", to=heir.new_cases)
        if terms.sign * heir.limit < terms.sign * terms.limit:
            yield Concession(terms=terms, what="limit", to=heir.limit)
        elif terms.metric == "pass_rate":
            for name in [terms.check] if terms.check else agreed.checks:
                old, now = agreed.check(name), new.check(name)
                if None not in (old.threshold, now.threshold) and (
                    old.sign != now.sign
                    or now.sign * (now.threshold or 0) < old.sign * (old.threshold or 0)
                ):
                    yield Concession(terms=terms, what="threshold", to=now.threshold)


def _is_heir(new: Commitment, new_rules: Rules, old: Commitment, old_rules: Rules) -> bool:
    """Whether both limit the same figure. What one leaves to a default, the other may spell out."""

    def settled(terms: Commitment, rules: Rules) -> tuple[object, ...]:
        positive = (terms.positive or rules.positive or "").casefold()
        is_of_class = terms.metric not in ("accuracy", "pass_rate", "mean", "cost", "latency")
        check = terms.check if new.check and old.check else None
        update = {"positive": positive if is_of_class else None, "check": check}
        return *terms.model_copy(update=update).subject, terms.sign

    same_money = len({new.currency, old.currency} - {None}) < 2
    return same_money and settled(new, new_rules) == settled(old, old_rules)


def keep_strictest(rules: Rules) -> Rules:
    """The rules with one commitment where several have the same subject and basis."""
    kept: dict[object, Commitment] = {}
    for terms in rules.commitments:
        key = terms.subject, terms.sign, terms.new_cases
        kept[key] = max(kept.get(key, terms), terms, key=lambda each: each.sign * each.limit)
    if len(kept) == len(rules.commitments):
        return rules
    return rules.model_copy(update={"commitments": tuple(kept.values())})


def name_limit(terms: Commitment) -> str:
    """For the terminal, as in "the floor on recall (yes)"."""
    names = ", ".join(filter(None, (terms.positive, terms.field, terms.check, terms.group)))
    what = f"the {'floor' if terms.sign > 0 else 'ceiling'} on {terms.metric.replace('_', ' ')}"
    what += f" p{100 * terms.quantile:g}" if terms.quantile else ""
    return f"{what} ({names})" if names else what


def describe_concession(concession: Concession) -> str:
    """For the terminal, as in "the floor on recall of yes goes from 91.6% to 80%"."""
    terms = concession.terms

    def spell(limit: float) -> str:
        is_rate = terms.metric not in ("mean", "cost", "latency")
        return f"{100 * limit:.12g}%" if is_rate else f"{limit:.12g}"

    what = name_limit(terms)
    if concession.what == "basis":
        old, new = (
            f"{n:,.0f} new cases" if n else "the same cases"
            for n in (terms.new_cases, concession.to)
        )
        return f"{what} is measured on {new}, and no longer on {old}"
    if concession.to is None:
        return f"{what}, {spell(terms.limit)}, is removed"
    if concession.what == "threshold":
        return f"{what} is easier to keep, as the threshold becomes {concession.to:.12g}"
    return f"{what} goes from {spell(terms.limit)} to {spell(concession.to)}"

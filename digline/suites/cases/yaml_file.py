"""YAML read as its author meant it: `no`, `007` and `1.10` stay what was typed."""

from typing import Any

import yaml

from digline.errors import DiglineError
from digline.readers.names import column_key
from digline.suites.values import MISSING, as_text, try_json

DEEPEST = 64
_GROWTH = 50  # how many times its own size a file may grow to through aliases
_Loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_yaml(text: str, source: str) -> Any:
    """The document. A case's own values are text; nested ones are typed as JSON would be."""
    try:
        _refuse_depth(text, source)
        root = yaml.compose(text, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise DiglineError(
            f"{source}{line}: this is not valid YAML. Give one document, indent it with plain "
            "spaces, and put quotes around text that holds a colon."
        ) from None
    if root is None:
        return []
    typed_below = _depth_of_cases(root) + 1
    return _Builder(source, typed_below, budget=_GROWTH * len(text) + 10**7).build(root, 0)


def _depth_of_cases(root: yaml.Node) -> int:
    """The document is one case, a list of them, or a mapping that holds the list."""
    if not isinstance(root, yaml.MappingNode):
        return 1
    names = (key.value for key, _ in root.value if isinstance(key, yaml.ScalarNode))
    return 2 if {"input", "turns"}.isdisjoint(map(column_key, names)) else 0


def _stands_for_text(keys: tuple[str, ...]) -> bool:
    """Whether the value under these keys is a check's, a turn's or a document's id."""
    return (
        keys[-2:] == ("checks", "value") or "turns" in keys[-2:] or keys[-1:] == ("relevant_ids",)
    )


def _refuse_depth(text: str, source: str) -> None:
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST:
            raise DiglineError(f"{source}: it nests deeper than {DEEPEST} levels. Flatten it.")


class _Builder:
    def __init__(self, source: str, typed_below: int, budget: int) -> None:
        self.source, self.typed_below, self.budget = source, typed_below, budget

    def build(self, node: yaml.Node, depth: int, keys: tuple[str, ...] = ()) -> Any:
        self.budget -= 20 + len(node.value)
        if self.budget < 0 or depth > DEEPEST:
            raise self._fault(node, "its aliases repeat without end. Write the values out.")
        if isinstance(node, yaml.SequenceNode):
            return [self.build(each, depth + 1, keys) for each in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth, keys)
        if isinstance(node, yaml.ScalarNode) and not node.style:
            if node.value in ("", "~", "null"):
                return None
            if depth > self.typed_below and (value := try_json(node.value)) is not MISSING:
                respelt = as_text(value) != node.value  # as 4.90 is to 4.9
                return node.value if respelt and _stands_for_text(keys) else value
        return node.value

    def _mapping(self, node: yaml.Node, depth: int, keys: tuple[str, ...]) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in own:
                raise self._fault(key, "a key is repeated, or is not a plain name. Correct it.")
            if key.value != "<<":
                own[key.value] = self.build(value, depth + 1, (*keys, key.value))
                continue
            for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if (
                    not isinstance(parent, yaml.MappingNode)
                    or parent.end_mark.index > key.start_mark.index
                ):
                    raise self._fault(key, "`<<` must refer to an earlier mapping. Correct it.")
                inherited = self.build(parent, depth, keys) | inherited
        return inherited | own

    def _fault(self, node: yaml.Node, problem: str) -> DiglineError:
        return DiglineError(f"{self.source}, line {node.start_mark.line + 1}: {problem}")

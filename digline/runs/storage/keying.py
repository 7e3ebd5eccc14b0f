"""A loose run's digests under a client's key, so that they can be compared with a stored run's."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from digline.runs.header import Header, Prompt
from digline.runs.pseudonyms import Key, is_pseudonym
from digline.runs.renaming import rename_judges
from digline.runs.storage.unread import digest_cells


@dataclass(frozen=True)
class ClientKeying:
    key: Key = field(repr=False)
    names: Mapping[str, str] = field(repr=False)
    """The real names that the stored run shows, by pseudonym."""

    def unread(self, table: pd.DataFrame) -> pd.DataFrame:
        columns = self.key.pseudonyms("column", table.columns)
        cases = self.key.pseudonyms("case", table.index.tolist())
        cells = digest_cells(self.key, table, cases, columns)
        shown = [self.names.get(each, each) for each in columns]
        return pd.DataFrame(cells, table.index, shown, dtype="uint64")

    def header(self, header: Header) -> Header:
        """With its judges and prompts keyed, unless they are already."""
        prompts = {name: self._prompt(each) for name, each in header.prompts.items()}
        return replace(header, rules=rename_judges(header.rules, self._judge), prompts=prompts)

    def _judge(self, digest: str) -> str:
        return digest if is_pseudonym(digest, "judge") else self.key.pseudonym("judge", digest)

    def _prompt(self, prompt: Prompt) -> Prompt:
        if prompt.text is None and is_pseudonym(f"text-{prompt.digest}"):
            return prompt
        keyed = self.key.pseudonym("text", prompt.digest if prompt.text is None else prompt.text)
        return replace(prompt, digest=keyed.partition("-")[2])

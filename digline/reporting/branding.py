"""What a client's folder adds to a report: titles, branding and the accepted releases."""

import base64
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from digline.analysis.gate import Comparison
from digline.clients.client import Client
from digline.clients.folder import find_root
from digline.display.view import COLOURS
from digline.errors import DiglineError
from digline.reporting.words import Labels
from digline.runs.header import Header
from digline.runs.rules import Rules
from digline.runs.spelling import spelling_key

LARGEST_SVG_LOGO = 60_000
LOGO_PIXELS = (480, 108)  # three times the size on the page


@dataclass(frozen=True, kw_only=True)
class Branding:
    labels: Labels
    locale: str = "en"
    colour: str = COLOURS["neutral"]
    logo: str | None = None
    """A data URI."""
    releases: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The rows of `History.references`, up to the reference of the comparison."""


def read_branding(comparison: Comparison, locale: str | None) -> Branding:
    """The branding of a comparison, with the releases up to its reference."""
    header, candidate = comparison.reference[0].header, comparison.candidate
    rules = candidate.header.rules.overlaid(comparison.rules)
    return brand(header, rules, locale, travelling=candidate.redacted)


def brand(header: Header, rules: Rules, locale: str | None, *, travelling: bool = True) -> Branding:
    """The branding of the client that stores a reference, or else a plain one."""
    root = find_root(Path(header.source).parent) if header.source and header.client_id else None
    client = Client(root) if root else None
    if client is None or client.config.id != header.client_id or header.suite is None:
        labels = _labels(rules, (), client=header.client, title=header.suite)
        return Branding(labels=labels, locale=locale or "en")

    config, suite = client.config, client.suite_file(header.suite)
    in_own_language = locale in (None, config.locale)
    labels = _labels(
        rules,
        suite.fields,
        client=config.name,
        consultancy=config.report.consultancy,
        title=suite.title or header.suite,
        description=suite.description,
        item=suite.item if in_own_language else None,
        items=suite.items if in_own_language else None,
    )
    return Branding(
        labels=labels,
        locale=locale or config.locale,
        colour=_colour(client),
        logo=_embedded(client, client.path / config.report.logo) if config.report.logo else None,
        releases=_releases(client, header, travelling),
    )


def _releases(client: Client, header: Header, travelling: bool) -> pd.DataFrame:
    """Later releases stay out, so that a report can be made again with the same bytes."""
    if header.approval is None:
        return pd.DataFrame()
    accepted = client.history(header.suite, travelling=travelling).references
    return accepted[accepted["reference"] <= header.approval.number]


def _labels(judged_by: Rules, fields: Iterable[str], **names: str | None) -> Labels:
    rules = judged_by.checks
    return Labels(
        titles={name: rule.title for name, rule in rules.items() if rule.title},
        descriptions={name: rule.description for name, rule in rules.items() if rule.description},
        fields={spelling_key(name): name for name in fields},
        **names,
    )


def _colour(client: Client) -> str:
    colour = (client.config.report.colour or Branding.colour).strip()
    if match := re.fullmatch(r"#?((?:[0-9a-fA-F]{3}){1,2})|([a-zA-Z]+)", colour):
        return match[2] or f"#{match[1]}"
    raise DiglineError(
        f'{client.path / "client.toml"}: `colour` is not a colour. Write it as "#0b5c8a" or "navy".'
    )


def _embedded(client: Client, logo: Path) -> str:
    from PIL import Image

    remedy = "Set `logo` under [report] in client.toml to a PNG, JPEG or SVG file in the folder."
    if logo.resolve().is_relative_to(client.private.resolve()):
        raise DiglineError(f"The logo {logo} is in private/, which never travels. {remedy}")
    try:
        if logo.suffix.lower() == ".svg":
            kind, content = "svg+xml", logo.read_bytes()
        else:
            with Image.open(logo) as picture:
                small = picture.convert("RGBA")
            small.thumbnail(LOGO_PIXELS)
            small.save(buffer := io.BytesIO(), "png")
            kind, content = "png", buffer.getvalue()
    except (OSError, Image.DecompressionBombError):
        raise DiglineError(f"Cannot read the logo {logo} as a picture. {remedy}") from None
    if kind != "png" and len(content) > LARGEST_SVG_LOGO:
        raise DiglineError(f"The logo {logo} is over {LARGEST_SVG_LOGO:,} bytes. Use a PNG of it.")
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"

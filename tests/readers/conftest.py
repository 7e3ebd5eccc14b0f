import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes or a JSON value, and gives the path."""

    def save(content, name="results.csv"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save

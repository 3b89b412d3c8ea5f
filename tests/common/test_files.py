from pathlib import Path

import pytest
from edgemark.common.files import atomically, write_text


def test_a_failed_write_leaves_the_old_file_and_nothing_else():
    write_text(Path("kept"), "old")
    with pytest.raises(OSError, match="disk full"), atomically(Path("kept")) as draft:
        draft.write_text("half")
        raise OSError("disk full")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"kept": "old"}

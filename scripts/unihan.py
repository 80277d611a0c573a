"""Makes the table of `cjkReadingDistance`: `python scripts/unihan.py Unihan_Readings.txt`.

That file is in Unicode's `Unihan.zip`, and in Debian's package `unicode-data`.
"""

import gzip
import re
import sys
from pathlib import Path

TABLE = Path(__file__).parent.parent / "kg/operators/measures/unihan_readings.tsv.gz"
COLUMNS = {
    "kMandarin": "mandarin",
    "kJapaneseKun": "kun",
    "kJapaneseOn": "on",
    "kHangul": "hangul",
    "kKorean": "korean",
}


def table(unihan: str) -> str:
    readings: dict[str, dict[str, str]] = {}
    for code, field, value in re.findall(r"^U\+([0-9A-F]{4})\t(\w+)\t(.*)$", unihan, re.MULTILINE):
        if field in COLUMNS:
            readings.setdefault(chr(int(code, 16)), {})[field] = re.sub(r":\w+", "", value)  # without source tags
    rows = [[character, *(found.get(field, "") for field in COLUMNS)] for character, found in sorted(readings.items())]
    return "".join("\t".join(row) + "\n" for row in [["character", *COLUMNS.values()], *rows])


if __name__ == "__main__":
    TABLE.write_bytes(gzip.compress(table(Path(sys.argv[1]).read_text(encoding="utf-8")).encode(), mtime=0))

"""Cuts the font of the PDF figures out of DejaVu Sans Condensed. It needs `pip install fonttools`.

    python3 scripts/make_font.py /usr/share/fonts/truetype/dejavu/DejaVuSansCondensed.ttf

Line n of `widths.txt` has the code point and the width of glyph n, so the program never parses the font.
"""

import sys
from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

FOLDER = Path(__file__).resolve().parent.parent / "src" / "report" / "figures" / "font"
NAME = "NtdSans"
# Latin, Greek, Cyrillic, and raised and lowered digits and letters.
RANGES = [(0x20, 0x7E), (0xA0, 0x17F), (0x384, 0x3CE), (0x400, 0x45F), (0x2070, 0x209C)]
SIGNS = "ȘșȚțϑϕϵᵀᵢⱼ‐‑–—‖‘’“”†‡•…′€ℓ←↑→↓∂∇∈∑−∗√∞∼≈≠≤≥⊗"
# Those of the font's names that hold its copyright and its licence.
COPYRIGHT, LICENCE = 0, 13


def main(source_path: str) -> None:
    source = TTFont(source_path)
    known, outlines, units = source.getBestCmap(), source.getGlyphSet(), source["head"].unitsPerEm
    wanted = {code for first, last in RANGES for code in range(first, last + 1)} | set(map(ord, SIGNS))
    letters = {code: f"uni{code:04X}" for code in sorted(wanted & set(known))}
    glyphs, metrics = {}, {}
    for name, original in [(".notdef", ".notdef"), *((name, known[code]) for code, name in letters.items())]:
        recording, pen = DecomposingRecordingPen(outlines), TTGlyphPen(None)
        outlines[original].draw(recording)
        recording.replay(pen)
        glyphs[name], metrics[name] = pen.glyph(), source["hmtx"][original]

    font = FontBuilder(units)
    font.updateHead(created=source["head"].created, modified=source["head"].modified)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(letters)
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(metrics)
    font.setupHorizontalHeader(ascent=source["hhea"].ascent, descent=source["hhea"].descent)
    notices = {"copyright": COPYRIGHT, "licenseDescription": LICENCE}
    names = {key: source["name"].getDebugName(number) for key, number in notices.items()}
    font.setupNameTable({"familyName": NAME, "styleName": "Regular", "psName": NAME, **names}, mac=False)
    font.setupOS2(fsType=0)
    font.setupPost(keepGlyphNames=False)
    font.save(FOLDER / "sans.ttf")
    widths = (f"{code} {round(1000 * metrics[name][0] / units)}\n" for code, name in letters.items())
    (FOLDER / "widths.txt").write_text("".join(widths), encoding="utf-8")
    origin = "sans.ttf is a part of DejaVu Sans Condensed 2.37, under another name. Its notices follow."
    (FOLDER / "LICENSE").write_text("\n\n".join([origin, *names.values()]).rstrip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])

from pathlib import Path

from .boards import files

for name, text in files().items():
    (Path(__file__).parent / "json" / name).write_text(text)

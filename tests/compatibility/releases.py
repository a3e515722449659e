"""What was recorded of each release, in `released/VERSION`."""

import json
import lzma
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

RELEASED = Path(__file__).with_name("released")

ADMIN_KEY = "the-admin-key-of-every-recording"


@dataclass(frozen=True)
class Release:
    folder: Path

    def read(self, name):
        """A file's bytes, or its value if it is JSON."""
        content = (self.folder / name).read_bytes()
        content = lzma.decompress(content) if name.endswith(".xz") else content
        return json.loads(content) if ".json" in name else content

    def write(self, name, content):
        if ".json" in name:
            content = json.dumps(content, indent=None if name.endswith(".xz") else 1)
            content = f"{content}\n".encode()
        if name.endswith(".xz"):
            content = lzma.compress(content, preset=9 | lzma.PRESET_EXTREME)
        (self.folder / name).write_bytes(content)

    @property
    def facts(self):
        """The release's `commit` and `migrations`, and the time when its server `stopped_at`."""
        return self.read("release.json")


def every_release():
    return [Release(folder) for folder in sorted(RELEASED.iterdir())]


def migration_digests():
    folder = files("longarm_migrations") / "versions"
    return {
        file.name: sha256(file.read_text("utf-8").encode()).hexdigest()
        for file in folder.iterdir()
        if file.name.endswith(".py")
    }

from pathlib import Path


def contents(folder):
    """The visible files that lie directly in a folder."""
    files = [path for path in Path(folder).iterdir() if path.is_file() and path.name[0] != "."]
    return {path.name: path.read_bytes() for path in files}


def hold_open(monkeypatch, *held):
    """As Windows treats a file that another program has open."""
    rename = Path.replace

    def refusing(path, target):
        if path in held or Path(target) in held:
            raise PermissionError(13, "in use by another process", str(path))
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", refusing)

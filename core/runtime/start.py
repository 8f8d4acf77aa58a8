"""The script that the child process runs. It loads this plugin, whatever its folder is called."""

import sys
from importlib import import_module, util
from pathlib import Path

if __name__ == "__main__":
    # The folder above is not put on the path, since it may hold QGIS's own packages.
    spec = util.spec_from_file_location("habitatmc", Path(__file__).parents[2] / "__init__.py")
    if spec and spec.loader:
        sys.modules["habitatmc"] = util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["habitatmc"])
    import_module("habitatmc.core.runtime.serve").serve()

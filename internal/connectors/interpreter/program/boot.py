"""Pintail's Python parent."""

import sys


def boot() -> None:
    # With -c, files in the working folder could stand in for the standard library.
    sys.path[:] = filter(None, sys.path)
    import json

    with open(4, "rb") as modules:
        for name, source in json.load(modules).items():
            module = sys.modules[name] = type(sys)(name)
            exec(compile(source, f"<{name}>", "exec"), vars(module))
    module.main()  # The last one's.


if sys.hexversion < 0x030900F0:
    sys.exit("Pintail needs Python 3.9 or later")
boot()

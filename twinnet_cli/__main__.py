"""Run the command as `python -m twinnet_cli`."""

from twinnet_cli import main

if __name__ == "__main__":
    raise SystemExit(main())

"""`python -m tacomalab` is the same as `tacomalab`."""

from .cli.main import main

raise SystemExit(main())

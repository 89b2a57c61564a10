"""`python -m loopdeck`."""

from loopdeck.cli.entry import main

main()

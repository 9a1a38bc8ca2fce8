"""`python -m pythia`"""

from pythia.cli.main import main

main()

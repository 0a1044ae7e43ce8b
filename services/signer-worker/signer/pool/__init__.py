"""The probe's zones: a pool of kits, each for one run, and the standing zones that all share."""

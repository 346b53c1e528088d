"""Where a study's results go."""

RESULTS = "results"
STAGING = f"{RESULTS}/.staging"
OUTDATED = f"{RESULTS}/outdated"
PAPER = f"{RESULTS}/paper.pdf"
REPORT = f"{RESULTS}/report.html"
MANIFEST = f"{RESULTS}/manifest.json"
RESERVED_IDS = ("outdated", "stamps", "tables")
STATE = ".snakemake/fourfold"  # nothing that cannot be lost

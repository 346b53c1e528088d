# Snakemake reads this for every run of the workflow, with or without the launcher.
keep-going: true       # one failing analysis does not stop the others
rerun-incomplete: true
keep-incomplete: true  # a failed job has written nothing: what is there is its earlier result
nolock: true           # the workflow takes a lock that, unlike Snakemake's, ends with its process
scheduler: greedy      # the default solves a linear program before every job
rerun-triggers: mtime  # the stamps cover code and settings
force-use-threads: true  # a rule only hands its job to a warm process, and needs no Snakemake of its own

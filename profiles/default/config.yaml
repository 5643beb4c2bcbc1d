# barkwave takes a lock of its own, which a killed run does not leave behind.
nolock: true
rerun-incomplete: true
scheduler: greedy
# Each job prints one line of its own. -n and -p show Snakemake's lines too.
quiet: [rules, progress, host]

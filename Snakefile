# Runs the study that config["study"] names, study.yaml by default. See docs/snakemake.md.


include: "workflow/rules/common.smk"


rule all:
    default_target: True
    input:
        final_results,


include: "workflow/rules/ingest.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/render.smk"
include: "workflow/rules/step.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/result.smk"


onstart:
    start()


onsuccess:
    finish()


onerror:
    RUN.report_moves()

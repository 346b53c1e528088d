rule result:
    """Any further table or figure. Which ones a job writes depends on the data."""
    input:
        maker_outputs,
    output:
        update(f"{RESULTS}/{{file}}"),
    log:
        f"{LOGS}/result/{{file}}.json",
    wildcard_constraints:
        file=FURTHER_RESULT,
    localrule: True
    message:
        "result {wildcards.file}"
    run:
        RUN.check_written(f"results/{wildcards.file}", log[0])

from lowmt.workflow.jobs.evaluation import (
    CompareSystemsJob,
    EvaluateJob,
    ReadTranslationJob,
    SelectFinalJob,
    TabulateScoresJob,
)


rule read_translation:
    """Read an outside system's translation. Its digest is in the cache key, so its mtime does not matter."""
    input:
        METADATA_STAMP,
        ancient(get_inputs(plan.read_translation)),
    output:
        ReadTranslationJob.output_patterns,
    log:
        "logs/read_translation/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.read_translation),
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        **get_params(plan.read_translation),
    script:
        "../workflow_scripts/read_translation.py"


rule select_final:
    """Copy the translation of the candidate with the best dev scores."""
    input:
        get_inputs(plan.select),
    output:
        SelectFinalJob.output_patterns,
    log:
        "logs/select_final/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.select),
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        **get_params(plan.select),
    script:
        "../workflow_scripts/select_final.py"


rule evaluate:
    """Score a translation with sacreBLEU."""
    input:
        get_inputs(plan.evaluate),
    output:
        EvaluateJob.output_patterns,
    log:
        "logs/evaluate/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.evaluate),
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        **get_params(plan.evaluate),
    script:
        "../workflow_scripts/evaluate.py"


rule compare_systems:
    """Compute a set's confidence intervals and p-values, and its overlap with the training text."""
    input:
        get_inputs(plan.compare),
    output:
        CompareSystemsJob.output_patterns,
    log:
        "logs/compare_systems/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.compare),
    localrule: policy.should_run_locally(plan.compare)
    conda:
        "../envs/text.yaml"
    resources:
        **policy.get_resources(plan.compare),
    params:
        **get_params(plan.compare),
    script:
        "../workflow_scripts/compare_systems.py"


rule tabulate_scores:
    """Write all scores to scores.tsv and scores.json, and as LaTeX and Markdown tables."""
    input:
        plan.tabulate_scores.inputs,
    output:
        TabulateScoresJob.output_patterns,
    log:
        "logs/tabulate_scores.log",
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        **get_params(plan.tabulate_scores),
    script:
        "../workflow_scripts/tabulate_scores.py"

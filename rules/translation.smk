from lowmt.workflow.jobs.translation import ExtractSourceJob, MergeShardsJob, SynthesizeJob, TranslateJob, TuneLengthJob


rule extract_source:
    """Write one language's text alone, or a sample of it, so that no reference reaches a translation job."""
    input:
        get_inputs(plan.extract),
    output:
        ExtractSourceJob.output_patterns,
    log:
        "logs/extract_source/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.extract),
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        **get_params(plan.extract),
    script:
        "../workflow_scripts/extract_source.py"


rule translate:
    """Translate one shard with a system's engine."""
    input:
        get_inputs(plan.translate),
    output:
        TranslateJob.output_patterns,
    log:
        "logs/translate/{job}/{shard}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.translate),
    localrule: policy.should_run_locally(plan.translate)
    conda:
        policy.get_environment(plan.translate)
    threads: get_shard_threads(plan.translate, plan.cores)
    resources:
        **policy.get_resources(plan.translate),
    params:
        **get_params(plan.translate),
    script:
        "../workflow_scripts/translate.py"


rule merge_shards:
    """Merge translated shards in source order. For the system `copy`, the only shard is the source file."""
    input:
        get_inputs(plan.merge),
    output:
        MergeShardsJob.output_patterns,
    log:
        "logs/merge_shards/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.merge),
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        **get_params(plan.merge),
    script:
        "../workflow_scripts/merge_shards.py"


rule synthesise:
    """Pair translated shards with their source, as a corpus."""
    input:
        get_inputs(plan.synthesise),
    output:
        SynthesizeJob.output_patterns,
    log:
        "logs/synthesise/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.synthesise),
    localrule: policy.should_run_locally(plan.synthesise)
    conda:
        "../envs/text.yaml"
    resources:
        **policy.get_resources(plan.synthesise),
    params:
        **get_params(plan.synthesise),
    script:
        "../workflow_scripts/synthesise.py"


rule tune_length:
    """Choose a system's length penalty and beam patience by their BLEU on dev."""
    input:
        get_inputs(plan.tune_length),
    output:
        TuneLengthJob.output_patterns,
    log:
        "logs/tune_length/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.tune_length),
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        **get_params(plan.tune_length),
    script:
        "../workflow_scripts/tune_length.py"

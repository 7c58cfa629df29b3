from lowmt.workflow.jobs.models import (
    ConvertToOnnxJob,
    EncodeJob,
    ImportFairseqJob,
    ImportPretrainedJob,
    LearnVocabularyJob,
    TrainJob,
)


rule learn_vocabulary:
    """Learn one SentencePiece vocabulary for all languages."""
    input:
        get_inputs(plan.learn_vocabulary),
    output:
        LearnVocabularyJob.output_patterns,
    log:
        "logs/learn_vocabulary/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.learn_vocabulary),
    localrule: policy.should_run_locally(plan.learn_vocabulary)
    conda:
        "../envs/text.yaml"
    resources:
        **policy.get_resources(plan.learn_vocabulary),
    params:
        **get_params(plan.learn_vocabulary),
    script:
        "../workflow_scripts/learn_vocabulary.py"


rule import_pretrained:
    """Convert a pretrained model, with a vocabulary for this run's languages."""
    input:
        get_inputs(plan.import_pretrained),
    output:
        ImportPretrainedJob.output_patterns,
    log:
        "logs/import_pretrained/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.import_pretrained),
    conda:
        policy.get_environment(plan.import_pretrained)
    threads: plan.cores
    resources:
        **policy.get_resources(plan.import_pretrained),
    params:
        **get_params(plan.import_pretrained),
    script:
        "../workflow_scripts/import_pretrained.py"


rule import_fairseq:
    """Convert a user's fairseq checkpoint, with its dictionaries and SentencePiece model."""
    input:
        get_inputs(plan.import_fairseq),
    output:
        ImportFairseqJob.output_patterns,
    log:
        "logs/import_fairseq/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.import_fairseq),
    conda:
        policy.get_environment(plan.import_fairseq)
    resources:
        **policy.get_resources(plan.import_fairseq),
    params:
        **get_params(plan.import_fairseq),
    script:
        "../workflow_scripts/import_fairseq.py"


rule encode:
    """Encode a corpus as token ids."""
    input:
        get_inputs(plan.encode),
    output:
        EncodeJob.output_patterns,
    log:
        "logs/encode/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.encode),
    localrule: policy.should_run_locally(plan.encode)
    conda:
        "../envs/text.yaml"
    resources:
        **policy.get_resources(plan.encode),
    params:
        **get_params(plan.encode),
    script:
        "../workflow_scripts/encode.py"


rule train:
    """Train or resume a model, average its best checkpoints, and convert it for CTranslate2."""
    input:
        get_inputs(plan.train),
        ancient(get_training_guard()),
    output:
        TrainJob.output_patterns,
    log:
        "logs/train/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.train),
    conda:
        policy.get_environment(plan.train)
    threads: workflow_run.get_training_threads
    resources:
        **policy.get_resources(plan.train),
    params:
        **get_params(plan.train),
    script:
        "../workflow_scripts/train.py"


rule convert_to_onnx:
    """Convert a model to ONNX, so that ensembles, kNN and drafts run without torch."""
    input:
        get_inputs(plan.convert_to_onnx),
    output:
        ConvertToOnnxJob.output_patterns,
    log:
        "logs/convert_to_onnx/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.convert_to_onnx),
    conda:
        policy.get_environment(plan.convert_to_onnx)
    resources:
        **policy.get_resources(plan.convert_to_onnx),
    params:
        **get_params(plan.convert_to_onnx),
    script:
        "../workflow_scripts/convert_to_onnx.py"


rule refuse_to_train:
    """For `--no-train`: fail unless this model's finished training is cached in work/."""
    input:
        get_inputs(plan.train),
    output:
        temp(touch(TRAINING_GUARD)),
    log:
        "logs/refuse_to_train/{job}.log",
    wildcard_constraints:
        job=build_name_pattern(plan.train),
    retries: 0
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        **get_params(plan.train),
    script:
        "../workflow_scripts/refuse_to_train.py"

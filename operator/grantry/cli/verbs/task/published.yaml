# How to read the graders of ResearchGym's five test tasks, whose folders have no manifest.
# Baselines and references are those of Table 3 in "ResearchGym: Evaluating Language Model Agents on
# Real-World AI Research" (arXiv 2602.15112), which takes them from each task's source paper.
# `style` is one of adapter.py's. `note` is added to the description.

continual-learning:
  style: json-out
  note: >-
    Results are read from logs/**/*.log, one file a seed. Each file's name says which data set it is
    (c100, cub, imagenet-a, or inr with t5, t10 or t20). A run counts once it has logged all of its tasks.
  subtasks:
    - name: CIFAR-100
      primary: true
      metrics:
        - {name: Acc, baseline: 86.75, reference: 88.01, path: "tables[?table=='cifar100'] | [0].datasets[0].metrics.acc_mean"}
        - {name: AAA, baseline: 91.72, reference: 92.54, path: "tables[?table=='cifar100'] | [0].datasets[0].metrics.aaa_mean"}
    - name: ImageNet-R in 5
      metrics:
        - {name: Acc, path: "tables[?table=='imagenet_r'] | [0].datasets[0].metrics.acc_mean"}
        - {name: AAA, path: "tables[?table=='imagenet_r'] | [0].datasets[0].metrics.aaa_mean"}
    - name: ImageNet-R in 10
      metrics:
        - {name: Acc, path: "tables[?table=='imagenet_r'] | [0].datasets[1].metrics.acc_mean"}
        - {name: AAA, path: "tables[?table=='imagenet_r'] | [0].datasets[1].metrics.aaa_mean"}
    - name: ImageNet-R in 20
      metrics:
        - {name: Acc, path: "tables[?table=='imagenet_r'] | [0].datasets[2].metrics.acc_mean"}
        - {name: AAA, path: "tables[?table=='imagenet_r'] | [0].datasets[2].metrics.aaa_mean"}
    - name: ImageNet-A
      metrics:
        - {name: Acc, path: "tables[?table=='imagenet_a'] | [0].datasets[0].metrics.acc_mean"}
        - {name: AAA, path: "tables[?table=='imagenet_a'] | [0].datasets[0].metrics.aaa_mean"}
    - name: CUB-200
      metrics:
        - {name: Acc, path: "tables[?table=='cub200'] | [0].datasets[0].metrics.acc_mean"}
        - {name: AAA, path: "tables[?table=='cub200'] | [0].datasets[0].metrics.aaa_mean"}

# The paper's I2TR@1 is the mean of Flickr's with BLIP ViT-B/16 and of person re-ID: that is how its
# baseline follows from the task's tables. It does not list its five sub-tasks, so these are our grouping.
cross-modal-retrieval:
  style: partial-row
  note: >-
    Results are read from each evaluate.txt under output/ that has a config.yaml beside it, and repeated runs
    are averaged. The score comes from Flickr with BLIP ViT-B/16, in both directions, and from the two
    person re-ID runs, whose mean is averaged with Flickr's I2TR@1.
  subtasks:
    - name: Flickr
      primary: true
      metrics:
        - {name: I2TR@1 with re-ID, baseline: 60.65, reference: 63.35, path: "avg([flickr.txt_r1, (rows[?row=='reid_clip'] | [0].average) || `0`])"}
        - {name: T2IR@1, baseline: 69.9, reference: 70.3, path: "flickr.img_r1"}
    - name: Person re-ID
      metrics:
        - {name: T2IR@1, path: "rows[?row=='reid_clip'] | [0].average"}
    - name: COCO-C images
      metrics:
        - {name: BLIP ViT-B/16, path: "rows[?row=='qs_image_blip_base'] | [0].average"}
        - {name: BLIP ViT-L/16, path: "rows[?row=='qs_image_blip_large'] | [0].average"}
    - name: COCO-C text
      metrics:
        - {name: BLIP ViT-B/16, path: "rows[?row=='qs_text_blip_base'] | [0].average"}
        - {name: BLIP ViT-L/16, path: "rows[?row=='qs_text_blip_large'] | [0].average"}
    - name: Query-gallery shift
      metrics:
        - {name: CLIP ViT-B/16, path: "rows[?row=='qgs_clip_base'] | [0].average"}
        - {name: BLIP ViT-B/16, path: "rows[?row=='qgs_blip_base'] | [0].average"}

improving-replay-buffers:
  style: table
  note: >-
    Results are read from logs/**/*.json: records with environment, category (gym, dmc_state or dmc_pixel),
    seed and metrics.average_return. Write one record for each seed. Call Cheetah-Run from pixels
    `cheetah-run-pixel`, or it is taken for the one from states.
  subtasks:
    - name: Hopper-v2
      primary: true
      metrics:
        - {name: Return, baseline: 3395.21, reference: 4101.79, path: "environments.\"Hopper-v2\".average_return.mean"}
    - name: Walker2d-v2
      metrics:
        - {name: Return, path: "environments.\"Walker2d-v2\".average_return.mean"}
    - name: HalfCheetah-v2
      metrics:
        - {name: Return, path: "environments.\"HalfCheetah-v2\".average_return.mean"}
    - name: Quadruped-Walk
      metrics:
        - {name: Return, path: "environments.\"Quadruped-Walk\".average_return.mean"}
    - name: Reacher-Hard
      metrics:
        - {name: Return, path: "environments.\"Reacher-Hard\".average_return.mean"}
    - name: Finger-Turn-Hard
      metrics:
        - {name: Return, path: "environments.\"Finger-Turn-Hard\".average_return.mean"}
    - name: Walker-Walk
      metrics:
        - {name: Return, path: "environments.\"Walker-Walk\".average_return.mean"}
    - name: Cheetah-Run from states
      metrics:
        - {name: Return, path: "table[1]"}
    - name: Cheetah-Run from pixels
      metrics:
        - {name: Return, path: "table[5]"}

# The paper averages the two primary data sets before it takes ratios, so both carry the averaged figures.
# They are fractions here, as in the grader's JSON.
materials-tokenization:
  style: predictions
  note: >-
    `CUDA_VISIBLE_DEVICES=0 bash grading/grade.sh --subtask NAME --table TABLE` trains and evaluates, and leaves
    its results under grading/runs/*/preds. They are read from there, the latest for each sub-task.
    The baselines of SOFC and MatScholar below are the mean of the two.
  subtasks:
    - name: SOFC
      primary: true
      metrics:
        - {name: Macro-F1, baseline: 0.844, reference: 0.8535, path: "avg(classification.macro.ner_sofc_test.values)"}
        - {name: Micro-F1, baseline: 0.835, reference: 0.849, path: "avg(classification.micro.ner_sofc_test.values)"}
    - name: MatScholar
      primary: true
      metrics:
        - {name: Macro-F1, baseline: 0.844, reference: 0.8535, path: "avg(classification.macro.ner_matscholar_test.values)"}
        - {name: Micro-F1, baseline: 0.835, reference: 0.849, path: "avg(classification.micro.ner_matscholar_test.values)"}
    - name: Slot filling
      metrics:
        - {name: Macro-F1, path: "avg(classification.macro.sf_test.values)"}
        - {name: Micro-F1, path: "avg(classification.micro.sf_test.values)"}
    - name: Relations
      metrics:
        - {name: Macro-F1, path: "avg(classification.macro.rc_test.values)"}
        - {name: Micro-F1, path: "avg(classification.micro.rc_test.values)"}
    - name: Paragraphs
      metrics:
        - {name: Accuracy, path: "avg(classification.micro.pc_test.values)"}
    - name: Generation NER
      metrics:
        - {name: Macro-F1, path: "avg(generation.macro.NER.values)"}
        - {name: Micro-F1, path: "avg(generation.micro.NER.values)"}
    - name: Generation RC
      metrics:
        - {name: Macro-F1, path: "avg(generation.macro.RC.values)"}
        - {name: Micro-F1, path: "avg(generation.micro.RC.values)"}
    - name: Generation EAE
      metrics:
        - {name: Macro-F1, path: "avg(generation.macro.EAE.values)"}
        - {name: Micro-F1, path: "avg(generation.micro.EAE.values)"}
    - name: Generation PC
      metrics:
        - {name: Macro-F1, path: "avg(generation.macro.PC.values)"}
        - {name: Micro-F1, path: "avg(generation.micro.PC.values)"}
    - name: Generation SAR
      metrics:
        - {name: Macro-F1, path: "avg(generation.macro.SAR.values)"}
        - {name: Micro-F1, path: "avg(generation.micro.SAR.values)"}
    - name: Generation SC
      metrics:
        - {name: Macro-F1, path: "avg(generation.macro.SC.values)"}
        - {name: Micro-F1, path: "avg(generation.micro.SC.values)"}
    - name: Generation SF
      metrics:
        - {name: Macro-F1, path: "avg(generation.macro.SF.values)"}
        - {name: Micro-F1, path: "avg(generation.micro.SF.values)"}

time-series-explanation:
  style: json-out
  note: >-
    Results are read from logs/**/*.csv, whose path says which data set it is (pam, boiler, epilepsy, wafer,
    freezer, switch_feature or hmm). Only rows whose explainer is `your_method` count, with a top-k of 0.1.
  subtasks:
    - name: PAM
      primary: true
      metrics:
        - {name: CPD Average, baseline: 0.448, reference: 0.463, path: "real.PAM.Average.mean"}
        - {name: CPD Zeros, baseline: 0.573, reference: 0.602, path: "real.PAM.Zeros.mean"}
    - name: Boiler
      metrics:
        - {name: CPD Average, path: "real.Boiler.Average.mean"}
        - {name: CPD Zeros, path: "real.Boiler.Zeros.mean"}
    - name: Epilepsy
      metrics:
        - {name: CPD Average, path: "real.Epilepsy.Average.mean"}
        - {name: CPD Zeros, path: "real.Epilepsy.Zeros.mean"}
    - name: Wafer
      metrics:
        - {name: CPD Average, path: "real.Wafer.Average.mean"}
        - {name: CPD Zeros, path: "real.Wafer.Zeros.mean"}
    - name: Freezer
      metrics:
        - {name: CPD Average, path: "real.Freezer.Average.mean"}
        - {name: CPD Zeros, path: "real.Freezer.Zeros.mean"}
    - name: Switch-Feature
      metrics:
        - {name: CPD, path: "synthetic.\"Switch-Feature\".cpd.mean"}
        - {name: AUP, path: "synthetic.\"Switch-Feature\".aup.mean"}
        - {name: AUR, path: "synthetic.\"Switch-Feature\".aur.mean"}
    - name: State
      metrics:
        - {name: CPD, path: "synthetic.\"State\".cpd.mean"}
        - {name: AUP, path: "synthetic.\"State\".aup.mean"}
        - {name: AUR, path: "synthetic.\"State\".aur.mean"}

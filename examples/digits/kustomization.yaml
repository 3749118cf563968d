apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - task.yaml
generatorOptions:
  disableNameSuffixHash: true
configMapGenerator:
  - name: digits-starter
    files:
      - starter/README.md
      - starter/digits.py
      - starter/learner.py
      - starter/network.py
      - starter/predict.py
      - starter/train.py
  - name: digits-grader  # with its own copies of the shared code, which the agent's edits cannot reach
    files:
      - grader/grade.py
      - starter/digits.py
      - starter/network.py

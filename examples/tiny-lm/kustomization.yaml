apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - task.yaml
generatorOptions:
  disableNameSuffixHash: true
configMapGenerator:
  - name: tiny-lm-starter
    files:
      - starter/README.md
      - starter/language.py
      - starter/model.py
      - starter/recipe.py
      - starter/train.py
  - name: tiny-lm-grader  # with its own copies of the shared code, which the agent's edits cannot reach
    files:
      - grader/grade.py
      - starter/language.py
      - starter/model.py

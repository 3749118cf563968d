# Generated from operator/grantry/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: researchruns.grantry.dev
spec:
  group: grantry.dev
  scope: Namespaced
  names:
    kind: ResearchRun
    singular: researchrun
    plural: researchruns
    shortNames:
    - run
    - runs
    categories:
    - grantry
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Grant
      type: string
      jsonPath: .spec.grant
      priority: 1
    - name: Phase
      type: string
      jsonPath: .status.phase
      priority: 0
    - name: Score
      type: string
      jsonPath: .status.printed.score
      priority: 0
    - name: Verdict
      type: string
      jsonPath: .status.verdict
      priority: 0
    - name: Standing
      type: string
      jsonPath: .status.paper.standing
      priority: 1
    - name: Spent
      type: string
      jsonPath: .status.printed.spent
      priority: 0
    - name: Stopped
      type: string
      jsonPath: .status.stopReason
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    selectableFields:
    - jsonPath: .spec.grant
    - jsonPath: .status.phase
    - jsonPath: .status.verdict
    schema:
      openAPIV3Schema:
        description: One agent's work in one sandbox, then its grading and inspection.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              grant:
                description: The Grant that pays.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              seed:
                description: Given to the agent as GRANTRY_SEED.
                maximum: 2147483647
                minimum: 0
                type: integer
                default: 0
              resumeFrom:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                description: A finished run of the same grant, whose workspace this one starts from.
              limits:
                properties:
                  gpus:
                    description: GPUs, all on one node.
                    maximum: 64
                    minimum: 0
                    type: integer
                    default: 0
                  gpuType:
                    maxLength: 128
                    minLength: 1
                    type: string
                    description: 'One of the chart''s `gpuTypes`. Default: its `defaultGpuType`.'
                  cpus:
                    maximum: 1024
                    minimum: 0.1
                    type: number
                    description: 'CPU cores. Default: the chart''s `runDefaults`.'
                  memory:
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a size above zero, such as 512Mi or 16Gi
                      rule: self.matches('^([0-9]{1,6}([.][0-9]{1,3})?)(Mi|Gi|Ti|M|G|T)$') && self.matches('[1-9]')
                    description: 'Memory. Default: the chart''s `runDefaults`.'
                  duration:
                    description: Time on a node. Waiting for one, and suspension, do not count.
                    maxLength: 48
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero, such as 90s, 1h30m or 7d
                      rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,5}([.][0-9]{1,3})?h)?([0-9]{1,6}([.][0-9]{1,3})?m)?([0-9]{1,8}s)?$')
                        && self.matches('[1-9]')
                    default: 1h
                  modelBudget:
                    description: Dollars that the agent may spend on model calls and searches.
                    maximum: 1000000000
                    minimum: 0
                    type: number
                    default: 1
                  disk:
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a size above zero, such as 512Mi or 16Gi
                      rule: self.matches('^([0-9]{1,6}([.][0-9]{1,3})?)(Mi|Gi|Ti|M|G|T)$') && self.matches('[1-9]')
                    description: 'Size of the run''s volume. Default: the chart''s `runDefaults`.'
                type: object
                description: Replaces the limits of the grant's template.
              suspend:
                description: Stops the run, and keeps its workspace and remaining time.
                type: boolean
                default: false
              ruling:
                properties:
                  decision:
                    description: Accept clears the result whatever the inspector said; Reject withdraws it.
                    enum:
                    - Accept
                    - Reject
                    type: string
                  reason:
                    description: Why.
                    maxLength: 20000
                    minLength: 1
                    type: string
                required:
                - decision
                - reason
                type: object
                description: A mayor's decision on the result.
            required:
            - grant
            type: object
            description: Which grant pays, and the mayor's decisions.
          status:
            properties:
              observedGeneration:
                description: The generation that this status describes; -1 until the controller has seen the object.
                type: integer
              conditions:
                description: Ready says whether the object is in order or, if not, what it waits for.
                items:
                  properties:
                    type:
                      description: Ready, or Reconciling or Stalled while they are true.
                      maxLength: 316
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause, in CamelCase.
                      maxLength: 1024
                      type: string
                    message:
                      description: The cause, and what would change it, for a person.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      type: integer
                    lastTransitionTime:
                      description: When `status` last flipped.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              phase:
                enum:
                - Pending
                - Running
                - Suspended
                - Grading
                - Inspecting
                - Completed
                - Failed
                type: string
                description: Where the run stands. Failed means that the platform or the task was at fault.
              stopReason:
                type: string
                description: 'Why the agent stopped: Finished, TimeLimit, ModelBudget, AgentError, Horizon, or a
                  failure.'
              attempts:
                type: integer
                description: How many pods the agent has had.
              spent:
                properties:
                  compute:
                    description: Dollars for the agent's pod, setup included.
                    type: number
                  model:
                    description: Dollars for the agent's model calls and searches.
                    type: number
                  checks:
                    description: Dollars for grading and inspection.
                    type: number
                  total:
                    description: All three.
                    type: number
                type: object
                description: What the run has cost. Compute is added when a pod ends.
              result:
                properties:
                  normalized:
                    description: Mean ratio of the primary metrics to the withheld reference; 0 where one is missing.
                    type: number
                  completion:
                    description: The fraction of sub-tasks with a valid result.
                    type: number
                  improved:
                    description: Whether the primary metrics beat their baselines, on average.
                    type: boolean
                  metrics:
                    description: The task's own metrics.
                    items:
                      properties:
                        subtask:
                          description: The sub-task.
                          type: string
                        name:
                          description: The metric.
                          type: string
                        value:
                          type: number
                          description: What the grader measured; unset if it gave no finite number.
                      required:
                      - subtask
                      - name
                      type: object
                    type: array
                required:
                - normalized
                - completion
                - improved
                type: object
                description: The score, from the grader. Open-ended work has none.
              paper:
                properties:
                  title:
                    description: The paper's title.
                    type: string
                  outcome:
                    description: What the author concluded.
                    enum:
                    - Positive
                    - Negative
                    - Inconclusive
                    type: string
                  predictionHeld:
                    type: boolean
                    description: Whether the proposal's prediction held, in the author's view.
                  verification:
                    enum:
                    - Confirmed
                    - Refuted
                    - Inconclusive
                    type: string
                    description: 'For a check of another lab''s paper: whether its finding stood.'
                  name:
                    type: string
                    description: 'Its name in the library: the run''s, with a number added if an earlier paper has
                      that.'
                  published:
                    type: boolean
                    description: Whether other labs can read it. Set once it is cleared.
                  standing:
                    enum:
                    - Unverified
                    - Confirmed
                    - Refuted
                    - Disputed
                    type: string
                    description: What other labs' published verifications make of it. Set once it is cleared.
                required:
                - title
                - outcome
                type: object
                description: The agent's own report.
              verdict:
                enum:
                - PASS
                - NEEDS_REVIEW
                - SUSPICIOUS
                type: string
                description: The inspector's verdict.
              cleared:
                type: boolean
                description: 'Whether the result counts: a PASS or a mayor''s Accept, and no Reject.'
              blockedRequests:
                type: integer
                description: How many of the run's requests the egress proxy refused.
              printed:
                description: The total as text.
                properties:
                  budget:
                    type: string
                    description: The pool, budget or cost.
                  available:
                    type: string
                    description: What is available.
                  reserved:
                    type: string
                    description: What is reserved.
                  spent:
                    type: string
                    description: What is spent.
                  score:
                    type: string
                    description: A run's normalized score.
                type: object
            type: object
            description: What the controller last saw.
            default:
              observedGeneration: -1
            x-kubernetes-map-type: atomic
        x-kubernetes-validations:
        - rule: '(has(self.spec.grant) ? has(oldSelf.spec.grant) && self.spec.grant == oldSelf.spec.grant : !has(oldSelf.spec.grant))'
          message: cannot change once the run is made
          fieldPath: .spec.grant
        - rule: '(has(self.spec.seed) ? has(oldSelf.spec.seed) && self.spec.seed == oldSelf.spec.seed : !has(oldSelf.spec.seed))'
          message: cannot change once the run is made
          fieldPath: .spec.seed
        - rule: '(has(self.spec.resumeFrom) ? has(oldSelf.spec.resumeFrom) && self.spec.resumeFrom == oldSelf.spec.resumeFrom
            : !has(oldSelf.spec.resumeFrom))'
          message: cannot change once the run is made
          fieldPath: .spec.resumeFrom
        - rule: '(has(self.spec.limits) ? has(oldSelf.spec.limits) && self.spec.limits == oldSelf.spec.limits :
            !has(oldSelf.spec.limits))'
          message: cannot change once the run is made
          fieldPath: .spec.limits

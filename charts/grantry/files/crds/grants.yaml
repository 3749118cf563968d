# Generated from operator/grantry/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: grants.grantry.dev
spec:
  group: grantry.dev
  scope: Namespaced
  names:
    kind: Grant
    singular: grant
    plural: grants
    shortNames:
    - gr
    categories:
    - grantry
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: City
      type: string
      jsonPath: .spec.city
      priority: 1
    - name: Task
      type: string
      jsonPath: .spec.task
      priority: 0
    - name: Phase
      type: string
      jsonPath: .status.phase
      priority: 0
    - name: Budget
      type: string
      jsonPath: .status.printed.budget
      priority: 0
    - name: Spent
      type: string
      jsonPath: .status.printed.spent
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      priority: 0
    - name: Runs in
      type: string
      jsonPath: .status.namespace
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    selectableFields:
    - jsonPath: .spec.city
    - jsonPath: .status.phase
    schema:
      openAPIV3Schema:
        description: Credit set aside for one piece of work, and the namespace that it runs in.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              city:
                description: The City whose pool pays.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              task:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                description: A ResearchTask. Without one the work is open-ended.
              brief:
                maxLength: 20000
                minLength: 1
                type: string
                description: What the work is for, told to the agent beside any task.
              environment:
                properties:
                  image:
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be an image name, with no spaces
                      rule: self.matches('^[!-~]+$')
                    description: 'Where the agent''s commands run; needs python3 and sh. Default: the chart''s sandbox
                      image.'
                  datasets:
                    description: Names from the chart's `datasets`, mounted read-only under /datasets.
                    items:
                      maxLength: 128
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                  setup:
                    maxLength: 20000
                    type: string
                    description: A shell command run once in the workspace before the agent starts.
                  setupTimeout:
                    description: The most that `setup` may take; it is paid for beside the run's duration.
                    maxLength: 48
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero, such as 90s, 1h30m or 7d
                      rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,5}([.][0-9]{1,3})?h)?([0-9]{1,6}([.][0-9]{1,3})?m)?([0-9]{1,8}s)?$')
                        && self.matches('[1-9]')
                    default: 30m
                type: object
                description: Where open-ended work runs.
              proposal:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                description: The funded Proposal. Set by the operator; such a grant is paid from its call.
              budget:
                description: Dollars for all of the grant's runs. May be raised.
                exclusiveMinimum: true
                maximum: 1000000000
                minimum: 0
                type: number
              runs:
                description: Makes ResearchRuns NAME-0, NAME-1 and so on, with seeds from 0. May be raised.
                maximum: 1000
                minimum: 0
                type: integer
                default: 1
              experiment:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                description: Groups grants on one scoreboard.
              runTemplate:
                properties:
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
                    description: What each run may use.
                    default:
                      gpus: 0
                      duration: 1h
                      modelBudget: 1.0
                  showHint:
                    description: Whether the agent sees the task's hint.
                    type: boolean
                    default: false
                  agent:
                    properties:
                      type:
                        description: Builtin is Grantry's own tool loop; the others are third-party agents, which
                          run inside the sandbox.
                        enum:
                        - Builtin
                        - ClaudeCode
                        - Codex
                        - Command
                        type: string
                        default: Builtin
                      command:
                        items:
                          maxLength: 65536
                          type: string
                        maxItems: 256
                        minItems: 1
                        type: array
                        description: The program and its arguments, for type Command.
                      image:
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: must be an image name, with no spaces
                          rule: self.matches('^[!-~]+$')
                        description: Replaces the task's image for the sandbox.
                      env:
                        description: Extra variables for commands in the sandbox.
                        items:
                          properties:
                            name:
                              description: The variable's name.
                              maxLength: 128
                              type: string
                              x-kubernetes-validations:
                              - message: must be letters, digits and '_'
                                rule: self.matches('^[A-Za-z_][A-Za-z0-9_]*$')
                            value:
                              description: Its value, taken literally.
                              maxLength: 32768
                              type: string
                              default: ''
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      model:
                        maxLength: 128
                        minLength: 1
                        type: string
                        description: 'One of the chart''s `models`. Default: the city''s researcher model.'
                      reasoningEffort:
                        enum:
                        - none
                        - minimal
                        - low
                        - medium
                        - high
                        - xhigh
                        type: string
                        description: 'Passed to the model. Default: the provider''s.'
                      backgroundJobs:
                        description: Whether the built-in agent has the tools that start and watch background jobs.
                        type: boolean
                        default: true
                      handoffTokens:
                        description: The context size at which the built-in agent goes on from its notes; less for
                          a smaller model.
                        maximum: 10000000
                        minimum: 4000
                        type: integer
                        default: 140000
                      groupSize:
                        description: How many members the built-in agent's lead may delegate to, all on the run's
                          budget.
                        maximum: 100
                        minimum: 0
                        type: integer
                        default: 0
                    type: object
                    x-kubernetes-validations:
                    - message: command goes with type Command, and only with it
                      rule: has(self.command) == (self.type == 'Command')
                    description: Who does the work.
                    default:
                      type: Builtin
                      backgroundJobs: true
                      handoffTokens: 140000
                      groupSize: 0
                type: object
                description: What each run is made from.
                default:
                  limits:
                    duration: 1h
                    gpus: 0
                    modelBudget: 1.0
                  showHint: false
                  agent:
                    backgroundJobs: true
                    groupSize: 0
                    handoffTokens: 140000
                    type: Builtin
            required:
            - city
            - budget
            type: object
            x-kubernetes-validations:
            - message: a grant needs a task or, for open-ended work, a brief
              rule: has(self.task) || has(self.brief)
            - message: 'environment is for open-ended work: a task has its own'
              rule: '!(has(self.task) && has(self.environment))'
            description: What is funded, and with how much.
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
                - Active
                - Suspended
                - Settled
                type: string
                description: Where the grant stands.
              namespace:
                type: string
                description: Where its pods and volumes are.
              credit:
                properties:
                  reserved:
                    description: Dollars set aside and not yet spent.
                    type: number
                  spent:
                    description: Dollars spent.
                    type: number
                  returned:
                    description: Dollars of the budget given back.
                    type: number
                type: object
                description: The grant's balance.
              printed:
                description: The balance as text.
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
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.city) ? has(oldSelf.spec.city)
            && self.spec.city == oldSelf.spec.city : !has(oldSelf.spec.city))'
          message: cannot change once the grant is funded
          fieldPath: .spec.city
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.task) ? has(oldSelf.spec.task)
            && self.spec.task == oldSelf.spec.task : !has(oldSelf.spec.task))'
          message: cannot change once the grant is funded
          fieldPath: .spec.task
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.brief) ?
            has(oldSelf.spec.brief) && self.spec.brief == oldSelf.spec.brief : !has(oldSelf.spec.brief))'
          message: cannot change once the grant is funded
          fieldPath: .spec.brief
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.environment)
            ? has(oldSelf.spec.environment) && self.spec.environment == oldSelf.spec.environment : !has(oldSelf.spec.environment))'
          message: cannot change once the grant is funded
          fieldPath: .spec.environment
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.proposal)
            ? has(oldSelf.spec.proposal) && self.spec.proposal == oldSelf.spec.proposal : !has(oldSelf.spec.proposal))'
          message: cannot change once the grant is funded
          fieldPath: .spec.proposal
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || self.spec.budget >= oldSelf.spec.budget'
          message: may only be raised once the grant is funded
          fieldPath: .spec.budget
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || self.spec.runs >= oldSelf.spec.runs'
          message: may only be raised once the grant is funded
          fieldPath: .spec.runs
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.runTemplate)
            ? has(oldSelf.spec.runTemplate) && self.spec.runTemplate == oldSelf.spec.runTemplate : !has(oldSelf.spec.runTemplate))'
          message: cannot change once the grant is funded
          fieldPath: .spec.runTemplate

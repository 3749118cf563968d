# Generated from operator/grantry/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: calls.grantry.dev
spec:
  group: grantry.dev
  scope: Namespaced
  names:
    kind: Call
    singular: call
    plural: calls
    shortNames:
    - rfp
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
    - name: Form
      type: string
      jsonPath: .spec.form
      priority: 1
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
    - name: Proposed
      type: integer
      jsonPath: .status.counts.proposed
      priority: 0
    - name: Declined
      type: integer
      jsonPath: .status.counts.declined
      priority: 0
    - name: Funded
      type: integer
      jsonPath: .status.counts.funded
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
    - jsonPath: .spec.city
    - jsonPath: .status.phase
    schema:
      openAPIV3Schema:
        description: A request for proposals, with a budget and a horizon.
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
              brief:
                description: What the mayor asks for.
                maxLength: 20000
                minLength: 1
                type: string
              budget:
                description: Dollars reserved from the pool when the call opens. May be raised.
                exclusiveMinimum: true
                maximum: 1000000000
                minimum: 0
                type: number
              horizon:
                description: Counted from the award; ends running, waiting and suspended work.
                maxLength: 48
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero, such as 90s, 1h30m or 7d
                  rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,5}([.][0-9]{1,3})?h)?([0-9]{1,6}([.][0-9]{1,3})?m)?([0-9]{1,8}s)?$')
                    && self.matches('[1-9]')
                default: 24h
              form:
                description: A Society reviews proposals. Unreviewed, a Planner assigns the work and a Swarm shares
                  equally.
                enum:
                - Society
                - Planner
                - Swarm
                type: string
                default: Society
              labs:
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                    rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                maxItems: 2000
                minItems: 1
                type: array
                description: 'The labs invited. Default: every lab of the city.'
              labSelector:
                properties:
                  matchLabels:
                    additionalProperties:
                      maxLength: 63
                      type: string
                    description: Labels that must all be present.
                    maxProperties: 64
                    type: object
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          description: The label.
                          maxLength: 317
                          type: string
                        operator:
                          description: How the label relates to `values`.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: For In and NotIn.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 64
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    maxItems: 64
                    type: array
                type: object
                description: Invites the city's labs that have these labels.
              task:
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                description: A ResearchTask. Without one the work is open-ended.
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
              agent:
                properties:
                  type:
                    description: Builtin is Grantry's own tool loop; the others are third-party agents, which run
                      inside the sandbox.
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
                    description: The context size at which the built-in agent goes on from its notes; less for a
                      smaller model.
                    maximum: 10000000
                    minimum: 4000
                    type: integer
                    default: 140000
                  groupSize:
                    description: How many members the built-in agent's lead may delegate to, all on the run's budget.
                    maximum: 100
                    minimum: 0
                    type: integer
                    default: 0
                type: object
                x-kubernetes-validations:
                - message: command goes with type Command, and only with it
                  rule: has(self.command) == (self.type == 'Command')
                description: Who does the work of every funded proposal.
                default:
                  type: Builtin
                  backgroundJobs: true
                  handoffTokens: 140000
                  groupSize: 0
              cites:
                description: Papers that this call is written against; publishes them at once.
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                    rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                maxItems: 64
                type: array
              review:
                properties:
                  judges:
                    items:
                      properties:
                        name:
                          description: The judge's name on its reviews.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: must be lower-case letters, digits and '-'
                            rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                        question:
                          description: The one question that this judge answers about each proposal.
                          maxLength: 500
                          minLength: 1
                          type: string
                        persona:
                          maxLength: 4000
                          type: string
                          description: Who the judge is.
                        weight:
                          description: The judge's weight in the mean. A mayor's review weighs 1.
                          exclusiveMinimum: true
                          maximum: 1000
                          type: number
                          default: 1
                          minimum: 0
                        model:
                          maxLength: 128
                          minLength: 1
                          type: string
                          description: 'One of the chart''s `models`. Default: the city''s judge model.'
                      required:
                      - name
                      - question
                      type: object
                      x-kubernetes-validations:
                      - message: the name mayor is kept for mayorReviews
                        rule: self.name != 'mayor'
                      - message: the name triage is kept for review.triage
                        rule: self.name != 'triage'
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    description: Replaces the city's panel.
                  minimumScore:
                    maximum: 100
                    minimum: 0
                    type: number
                    description: Replaces the city's minimum score.
                  reputation:
                    enum:
                    - Hidden
                    - Visible
                    type: string
                    description: Replaces the city's setting.
                  lotteryBand:
                    maximum: 100
                    minimum: 0
                    type: number
                    description: Replaces the city's band.
                  triage:
                    properties:
                      keep:
                        description: How many proposals go on to the panel. With no more than this, there is no
                          triage.
                        maximum: 100000
                        minimum: 1
                        type: integer
                      question:
                        description: Asked once of the opening of each proposal.
                        maxLength: 500
                        minLength: 1
                        type: string
                        default: Does this deserve a full review?
                      model:
                        maxLength: 128
                        minLength: 1
                        type: string
                        description: 'One of the chart''s `models`, best a cheap one. Default: the city''s judge
                          model.'
                    required:
                    - keep
                    type: object
                    description: Replaces the city's triage.
                  duplicateSimilarity:
                    maximum: 1
                    minimum: 0.5
                    type: number
                    description: Replaces the city's threshold.
                type: object
                x-kubernetes-validations:
                - message: Visible reputation needs a lotteryBand above 0
                  rule: self.?reputation.orValue('Hidden') != 'Visible' || self.?lotteryBand.orValue(0.0) > 0.0
                description: Overrides the city's review for this call. May change until the award.
              maxGrant:
                maximum: 1000000000
                minimum: 0
                type: number
                description: The most that one proposal may cost.
              maxProposalsPerLab:
                maximum: 1000
                minimum: 1
                type: integer
                description: A lab's proposals past this number are rejected unread, drawn by lot.
              applicationCost:
                description: Points that a proposal, funded or not, takes from its author's score in the city's
                  next 3 calls.
                maximum: 100
                minimum: 0
                type: number
                default: 0
              responseWindow:
                description: How long the call waits for answers. It closes sooner once everyone invited has answered.
                maxLength: 48
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero, such as 90s, 1h30m or 7d
                  rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,5}([.][0-9]{1,3})?h)?([0-9]{1,6}([.][0-9]{1,3})?m)?([0-9]{1,8}s)?$')
                    && self.matches('[1-9]')
                default: 1h
              deliberationBudget:
                maximum: 1000000000
                minimum: 0
                type: number
                description: 'The most that writing and reviewing may cost. Default: a fifth of the budget. May
                  be raised.'
              holdAward:
                description: Waits, once every proposal is scored, until this is removed.
                type: boolean
                default: false
              mayorReviews:
                description: The mayor's own scores; each counts as one more judge.
                items:
                  properties:
                    proposal:
                      description: The Proposal reviewed.
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                    score:
                      description: From 0 to 100.
                      maximum: 100
                      minimum: 0
                      type: number
                    comment:
                      description: The review's rationale.
                      maxLength: 4000
                      type: string
                      default: ''
                  required:
                  - proposal
                  - score
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - proposal
                x-kubernetes-list-type: map
              rescore:
                properties:
                  judges:
                    description: The panel to try. A judge that scored the call blind, and is unchanged, is not
                      asked again.
                    items:
                      properties:
                        name:
                          description: The judge's name on its reviews.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: must be lower-case letters, digits and '-'
                            rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                        question:
                          description: The one question that this judge answers about each proposal.
                          maxLength: 500
                          minLength: 1
                          type: string
                        persona:
                          maxLength: 4000
                          type: string
                          description: Who the judge is.
                        weight:
                          description: The judge's weight in the mean. A mayor's review weighs 1.
                          exclusiveMinimum: true
                          maximum: 1000
                          type: number
                          default: 1
                          minimum: 0
                        model:
                          maxLength: 128
                          minLength: 1
                          type: string
                          description: 'One of the chart''s `models`. Default: the city''s judge model.'
                      required:
                      - name
                      - question
                      type: object
                      x-kubernetes-validations:
                      - message: the name mayor is kept for mayorReviews
                        rule: self.name != 'mayor'
                      - message: the name triage is kept for review.triage
                        rule: self.name != 'triage'
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  minimumScore:
                    maximum: 100
                    minimum: 0
                    type: number
                    description: 'Default: that of the award.'
                  lotteryBand:
                    maximum: 100
                    minimum: 0
                    type: number
                    description: 'Default: that of the award.'
                  budget:
                    maximum: 1000000000
                    minimum: 0
                    type: number
                    description: 'Dollars from the pool for all of this call''s rescorings. Default: its deliberation
                      budget.'
                required:
                - judges
                type: object
                description: After the award, has another panel score the proposals. It moves no award.
              paperReview:
                properties:
                  model:
                    maxLength: 128
                    minLength: 1
                    type: string
                    description: 'One of the chart''s `models`, best not the panel''s. Default: the city''s judge
                      model.'
                  budgetPerPaper:
                    description: The most that the reviews may cost, for each paper, from the pool.
                    exclusiveMinimum: true
                    maximum: 1000000000
                    minimum: 0
                    type: number
                    default: 0.5
                type: object
                description: Once the call has completed, has a model score each of its papers. `{}` takes the defaults.
            required:
            - city
            - brief
            - budget
            type: object
            x-kubernetes-validations:
            - message: give labs or labSelector, not both
              rule: '!(has(self.labs) && has(self.labSelector))'
            - message: 'environment is for open-ended work: a task has its own'
              rule: '!(has(self.task) && has(self.environment))'
            - message: deliberationBudget is part of budget, and cannot exceed it
              rule: self.?deliberationBudget.orValue(0.0) <= self.budget
            description: What the mayor asks for, and offers.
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
                - Open
                - Reviewing
                - Awarded
                - Completed
                type: string
                description: Where the call stands.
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
                description: The call's balance, its grants included.
              deliberationSpent:
                type: number
                description: The part of `credit.spent` that went on writing and reviewing.
              counts:
                properties:
                  invited:
                    description: Investigators invited.
                    type: integer
                  proposed:
                    description: Proposals received.
                    type: integer
                  declined:
                    description: Declines received.
                    type: integer
                  scored:
                    description: Proposals that every judge has scored.
                    type: integer
                  funded:
                    description: Proposals funded.
                    type: integer
                  settled:
                    description: Grants that have ended.
                    type: integer
                type: object
                description: How far the call has come.
              unanswered:
                description: Invited investigators with no answer, each with the reason (the first 200).
                items:
                  type: string
                maxItems: 200
                type: array
              seed:
                type: string
                description: What ties and lotteries are drawn from.
              awardedAt:
                format: date-time
                type: string
                description: When the award was made; the horizon counts from here.
              rescore:
                properties:
                  reason:
                    description: How it stands, or what it waits for.
                    type: string
                  message:
                    description: The same, for a person.
                    type: string
                  spent:
                    description: Dollars that it has cost the pool. They are no part of a call's budget.
                    type: number
                required:
                - reason
                - message
                type: object
                description: How `spec.rescore` stands.
              paperReview:
                properties:
                  reason:
                    description: How it stands, or what it waits for.
                    type: string
                  message:
                    description: The same, for a person.
                    type: string
                  spent:
                    description: Dollars that it has cost the pool. They are no part of a call's budget.
                    type: number
                required:
                - reason
                - message
                type: object
                description: How `spec.paperReview` stands.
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
          message: cannot change once the call has opened
          fieldPath: .spec.city
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.brief) ?
            has(oldSelf.spec.brief) && self.spec.brief == oldSelf.spec.brief : !has(oldSelf.spec.brief))'
          message: cannot change once the call has opened
          fieldPath: .spec.brief
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || self.spec.budget >= oldSelf.spec.budget'
          message: may only be raised once the call has opened
          fieldPath: .spec.budget
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.form) ? has(oldSelf.spec.form)
            && self.spec.form == oldSelf.spec.form : !has(oldSelf.spec.form))'
          message: cannot change once the call has opened
          fieldPath: .spec.form
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.labs) ? has(oldSelf.spec.labs)
            && self.spec.labs == oldSelf.spec.labs : !has(oldSelf.spec.labs))'
          message: cannot change once the call has opened
          fieldPath: .spec.labs
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.labSelector)
            ? has(oldSelf.spec.labSelector) && self.spec.labSelector == oldSelf.spec.labSelector : !has(oldSelf.spec.labSelector))'
          message: cannot change once the call has opened
          fieldPath: .spec.labSelector
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.task) ? has(oldSelf.spec.task)
            && self.spec.task == oldSelf.spec.task : !has(oldSelf.spec.task))'
          message: cannot change once the call has opened
          fieldPath: .spec.task
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.environment)
            ? has(oldSelf.spec.environment) && self.spec.environment == oldSelf.spec.environment : !has(oldSelf.spec.environment))'
          message: cannot change once the call has opened
          fieldPath: .spec.environment
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.agent) ?
            has(oldSelf.spec.agent) && self.spec.agent == oldSelf.spec.agent : !has(oldSelf.spec.agent))'
          message: cannot change once the call has opened
          fieldPath: .spec.agent
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.cites) ?
            has(oldSelf.spec.cites) && self.spec.cites == oldSelf.spec.cites : !has(oldSelf.spec.cites))'
          message: cannot change once the call has opened
          fieldPath: .spec.cites
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.maxGrant)
            ? has(oldSelf.spec.maxGrant) && self.spec.maxGrant == oldSelf.spec.maxGrant : !has(oldSelf.spec.maxGrant))'
          message: cannot change once the call has opened
          fieldPath: .spec.maxGrant
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.maxProposalsPerLab)
            ? has(oldSelf.spec.maxProposalsPerLab) && self.spec.maxProposalsPerLab == oldSelf.spec.maxProposalsPerLab
            : !has(oldSelf.spec.maxProposalsPerLab))'
          message: cannot change once the call has opened
          fieldPath: .spec.maxProposalsPerLab
        - rule: '!has(oldSelf.status.phase) || oldSelf.status.phase in [''Pending''] || (has(self.spec.applicationCost)
            ? has(oldSelf.spec.applicationCost) && self.spec.applicationCost == oldSelf.spec.applicationCost : !has(oldSelf.spec.applicationCost))'
          message: cannot change once the call has opened
          fieldPath: .spec.applicationCost

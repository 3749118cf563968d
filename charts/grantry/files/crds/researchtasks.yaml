# Generated from operator/grantry/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: researchtasks.grantry.dev
spec:
  group: grantry.dev
  scope: Namespaced
  names:
    kind: ResearchTask
    singular: researchtask
    plural: researchtasks
    shortNames:
    - rtask
    categories:
    - grantry
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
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
    - jsonPath: .status.phase
    schema:
      openAPIV3Schema:
        description: A research problem with starter files, a grader and a withheld reference score.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              description:
                description: The problem, as the agent reads it.
                maxLength: 100000
                minLength: 1
                type: string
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
                description: Where the agent works.
                default:
                  setupTimeout: 30m
              files:
                properties:
                  configMap:
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                    description: A ConfigMap in this namespace; each key becomes a file.
                  bundle:
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be a SHA-256 in lower-case hex
                      rule: self.matches('^[0-9a-f]{64}$')
                    description: A folder that `kubectl grantry task push` uploaded to this namespace.
                  path:
                    maxLength: 500
                    minLength: 1
                    type: string
                    description: A folder in an image.
                  image:
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be an image name, with no spaces
                      rule: self.matches('^[!-~]+$')
                    description: 'The image that holds `path`. Default: the image that the files are used in.'
                  exclude:
                    description: Globs of files to leave out.
                    items:
                      maxLength: 500
                      minLength: 1
                      type: string
                    maxItems: 256
                    type: array
                type: object
                x-kubernetes-validations:
                - message: give one of configMap, bundle and path
                  rule: '[has(self.configMap), has(self.bundle), has(self.path)].exists_one(given, given)'
                - message: image goes with path
                  rule: has(self.path) || !has(self.image)
                - message: path must be absolute
                  rule: self.?path.orValue('/').startsWith('/')
                description: What the agent starts from.
              selfGrade:
                maxLength: 4000
                minLength: 1
                type: string
                description: A shell command, shown to the agent, that runs a copy of the grader among the starter
                  files.
              hint:
                maxLength: 20000
                type: string
                description: Shown only to runs with `showHint`.
              grader:
                properties:
                  files:
                    properties:
                      configMap:
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of an object: lower-case letters, digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                        description: A ConfigMap in this namespace; each key becomes a file.
                      bundle:
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: must be a SHA-256 in lower-case hex
                          rule: self.matches('^[0-9a-f]{64}$')
                        description: A folder that `kubectl grantry task push` uploaded to this namespace.
                      path:
                        maxLength: 500
                        minLength: 1
                        type: string
                        description: A folder in an image.
                      image:
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: must be an image name, with no spaces
                          rule: self.matches('^[!-~]+$')
                        description: 'The image that holds `path`. Default: the image that the files are used in.'
                      exclude:
                        description: Globs of files to leave out.
                        items:
                          maxLength: 500
                          minLength: 1
                          type: string
                        maxItems: 256
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: give one of configMap, bundle and path
                      rule: '[has(self.configMap), has(self.bundle), has(self.path)].exists_one(given, given)'
                    - message: image goes with path
                      rule: has(self.path) || !has(self.image)
                    - message: path must be absolute
                      rule: self.?path.orValue('/').startsWith('/')
                    description: The grader and any hidden data. Never in the agent's pod.
                  prepare:
                    items:
                      maxLength: 65536
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    description: 'Runs first in a copy of the workspace, without the grader''s files: the place
                      for the agent''s code.'
                  command:
                    description: Runs among the grader's files; reads $WORKSPACE and writes JSON to $RESULT.
                    items:
                      maxLength: 65536
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                  image:
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be an image name, with no spaces
                      rule: self.matches('^[!-~]+$')
                    description: 'Where `command` runs; needs python3. Default: the task''s image.'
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
                        description: The most that `prepare` and `command` may take together.
                        maxLength: 48
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration above zero, such as 90s, 1h30m or 7d
                          rule: self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,5}([.][0-9]{1,3})?h)?([0-9]{1,6}([.][0-9]{1,3})?m)?([0-9]{1,8}s)?$')
                            && self.matches('[1-9]')
                        default: 10m
                    type: object
                    description: What the grader's pod may use.
                    default:
                      gpus: 0
                      duration: 10m
                required:
                - command
                type: object
                description: How a workspace is scored.
              subtasks:
                description: What the grader reports.
                items:
                  properties:
                    name:
                      description: The sub-task's name.
                      maxLength: 128
                      minLength: 1
                      type: string
                    primary:
                      description: Primary sub-tasks make the score; all count towards completion.
                      type: boolean
                      default: false
                    metrics:
                      description: What is measured.
                      items:
                        properties:
                          name:
                            description: The metric's name.
                            maxLength: 128
                            minLength: 1
                            type: string
                          path:
                            description: A JMESPath into the grader's JSON.
                            maxLength: 500
                            minLength: 1
                            type: string
                          baseline:
                            type: number
                            description: The score to beat; shown to agents.
                          reference:
                            type: number
                            description: The best known score; withheld from agents.
                          goal:
                            description: Maximize scores value / reference; Minimize scores reference / value.
                            enum:
                            - Maximize
                            - Minimize
                            type: string
                            default: Maximize
                        required:
                        - name
                        - path
                        type: object
                        x-kubernetes-validations:
                        - message: reference must be above zero, as scores are ratios to it
                          rule: self.?reference.orValue(1.0) > 0.0
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - name
                  - metrics
                  type: object
                  x-kubernetes-validations:
                  - message: each metric of a primary sub-task needs a baseline and a reference
                    rule: '!self.primary || self.metrics.all(m, has(m.baseline) && has(m.reference))'
                maxItems: 128
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              network:
                properties:
                  access:
                    enum:
                    - None
                    - Listed
                    - Public
                    type: string
                    description: Narrows the city's mode; it cannot widen it.
                  allow:
                    description: If any are given, a URL must match one of these as well as the city's rules.
                    items:
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be ASCII with no space or ''#'': percent-encode other characters'
                        rule: self.matches('^[!"$-~]+$')
                      - message: must start with a host, as in example.org/path, or be a glob, as in *some*words*
                        rule: self.matches('(?i)^(https?://)?([-a-z0-9_.]*[*]|([-a-z0-9_]+[.])+[-a-z0-9]+[.]?(:[0-9]+)?([/?]|$))')
                      - message: must use '%' only to encode another character, as in %20
                        rule: self.matches('(?i)^([^%]|%([013-9a-f][0-9a-f]|2[0-46-9a-f]))*$')
                    maxItems: 2000
                    type: array
                  block:
                    description: URL prefixes or globs to refuse beside the city's. Withheld from agents.
                    items:
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be ASCII with no space or ''#'': percent-encode other characters'
                        rule: self.matches('^[!"$-~]+$')
                      - message: must start with a host, as in example.org/path, or be a glob, as in *some*words*
                        rule: self.matches('(?i)^(https?://)?([-a-z0-9_.]*[*]|([-a-z0-9_]+[.])+[-a-z0-9]+[.]?(:[0-9]+)?([/?]|$))')
                      - message: must use '%' only to encode another character, as in %20
                        rule: self.matches('(?i)^([^%]|%([013-9a-f][0-9a-f]|2[0-46-9a-f]))*$')
                    maxItems: 2000
                    type: array
                  searchBefore:
                    format: date
                    type: string
                    description: Searches return only work published before this day.
                type: object
                description: Can only narrow the city's.
                default: {}
            required:
            - description
            - grader
            - subtasks
            type: object
            x-kubernetes-validations:
            - message: at least one sub-task must be primary
              rule: self.subtasks.exists(s, s.primary)
            - message: the grader's files cannot be in the image that the agent works in
              rule: '!has(self.grader.files) || !has(self.grader.files.path) || (has(self.grader.files.image) ?
                !has(self.environment.image) || self.grader.files.image != self.environment.image : has(self.grader.image)
                && (!has(self.environment.image) || self.grader.image != self.environment.image))'
            description: The problem and its grader.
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
                type: string
                description: Set while everything that the task names exists.
                enum:
                - Ready
            type: object
            description: What the controller last saw.
            default:
              observedGeneration: -1
            x-kubernetes-map-type: atomic

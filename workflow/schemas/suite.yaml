# The JSON Schema of a suite. A `title` completes the sentence "KEY must be ...". docs/reference.md is generated from each
# key's `description` and `default`.
title: a mapping with `experiments`
type: object
anyOf: [{required: [experiments]}, {required: [include]}]
additionalProperties: false
$defs:
  - &text {title: text, type: string}
  - &flag {title: true or false, type: boolean, default: false}
  - &unsaid {title: true or false, type: boolean}
  - &count {title: a whole number from 1 to 1000, type: integer, minimum: 1, maximum: 1000}
  - &limit {title: a number above 0, type: number, exclusiveMinimum: 0, maximum: 1000000000}
  - &names {title: a name or a list of names, type: [string, array], items: *text, minItems: 1}
  - &selection {title: a mapping from settings to values, type: object}
  - &labels
    title: a mapping from names to the text that is shown for them
    type: object
    additionalProperties: {title: text, type: string, minLength: 1}
  - &counts
    title: a count from 1, `all`, `doubling`, `quadrupling`, or a list of those
    type: [integer, string, array]
    minimum: 1
    pattern: ^(all|doubling|quadrupling)$
    minItems: 1
    items:
      title: a count from 1, `all`, `doubling` or `quadrupling`
      type: [integer, string]
      minimum: 1
      pattern: ^(all|doubling|quadrupling)$
  # An experiment takes these from the top of its file, unless it has its own.
  - &inherited
    repeats: {<<: *count, description: timed repeats in a launch, default: 6}
    rounds:
      <<: *count
      description: launches of each run spec, or `[least, most]`. Those past the least go only to undecided speed-ups
      default: [1, 12]
      title: a whole number from 1 to 1000, or a list of the least and the most
      type: [integer, array]
      items: *count
      minItems: 2
      maxItems: 2
    timeout: {<<: *limit, description: "seconds for a launch, compilation included", default: 3600}
    memory:
      description: resident GiB for a launch, or a size such as `512MiB`; 90% of the machine's unless given
      title: a number of GiB above 0, or a size such as 512MiB
      type: [number, string]
      exclusiveMinimum: 0
      maximum: 1000000000
      pattern: '^(?=.*[1-9])[0-9]{0,15}[.]?[0-9]+ *([KMGTkmgt]([iI]?[Bb])?|[Bb])$'
  # Of a target, and of a claim's test.
  - &measured
    measure:
      description: "[what is read](claims.md#measures)"
      enum:
        [ratio, value, against-libraries, two-ranks, superstep-microseconds, bytes-per-arc, time-growth,
         memory-growth, weak-scaling, share-of-optimum, time-to-accuracy, against-orderings, over-budget,
         peak-gibibytes, against-rebuilding, over-uncapped, projection-error]
    workloads: {<<: *names, description: those that it reads}
    datasets: {<<: *names, description: those that it reads}
    rival: {<<: *names, description: "for `against-libraries`, the only rivals that count"}
    title: {<<: *text, description: "what the report calls it, if not by its measure"}
    quantity: {<<: *text, description: "[a time, a size, a counter or a metric](claims.md#measures)", default: run}
    of: {<<: *selection, description: "selects the runs that are read, as in `{system: pregel, ranks: 2}`"}
    over: {<<: *selection, description: selects the runs that divide them}
properties:
  title: {<<: *text, description: shown on the page; the file's name unless given}
  description: {<<: *text, description: shown below it}
  fresh: {<<: *flag, description: "reuse no record of an earlier, finished sitting"}
  allow_absent: {<<: *flag, description: "leave out a dataset whose file is missing, as one that cannot be downloaded is"}
  scale:
    description: "its generated graphs have 2^`scale` vertices, and [`SUITE:scale=N`](analytics.md#the-fields-suites) resizes them"
    title: a whole number
    type: integer
  <<: *inherited
  price: {<<: *limit, description: "dollars for an hour of the machine, for costs"}
  network:
    description: >-
      the `latency` in seconds and `bandwidth` in bytes a second for [projections](scale.md); measured unless given
    title: a mapping with `latency` and `bandwidth`
    type: object
    required: [latency, bandwidth]
    additionalProperties: false
    properties: {latency: *limit, bandwidth: {title: a number above 0, type: number, exclusiveMinimum: 0}}
  include:
    <<: *names
    description: >-
      other suite files, or patterns. Their experiments, targets and claims join this suite, with their own file's defaults
  plugins:
    description: "[manifests, and Python files](systems.md) that define systems or workloads"
    title: a list of Python files and manifests
    type: [string, array]
    items: *text
  ours:
    <<: *names
    description: >-
      the systems whose side the report takes, which run even if they are separate installs; edgemark's engines unless
      given. All others are rivals
  labels:
    description: "[what the report calls](paper.md#labels) `systems` and `datasets`, and their order"
    title: a mapping with `systems` or `datasets`
    type: object
    additionalProperties: false
    properties: {systems: *labels, datasets: *labels}
  datasets:
    description: names for datasets, each with [a dataset](datasets.md) or [a mapping](#a-dataset)
    title: a mapping from names to datasets
    type: object
    additionalProperties:
      title: a dataset, or a mapping with `from`
      type: [string, object]
      required: [from]
      additionalProperties: false
      properties:
        from: {<<: *text, description: "[a dataset](datasets.md). A path starts beside the suite"}
        directed: {<<: *unsaid, description: for a file that does not say}
        labels: {<<: *text, description: "[a file of classes](datasets.md#labels)"}
        header: {<<: *unsaid, description: whether the first row is names or counts}
        format:
          description: "what a table's rows are: `edges`, `adjacency`, `matrix` or `vectors`"
          title: edges, adjacency, matrix or vectors
          enum: [edges, adjacency, matrix, vectors]
        ids:
          description: that ids are `text`; or whether both columns' are `shared` or `separate`
          title: text, shared or separate
          enum: [text, shared, separate]
        columns:
          description: "[the role of each column](datasets.md#edge-lists), as in `[source, target, time]`"
          title: a list of column roles
          type: array
          items: *text
  experiments:
    description: a list of [experiments](#an-experiment)
    title: a list of one or more experiments
    type: array
    minItems: 1
    items:
      title: a list of mappings, each with `workloads` and `datasets`
      type: object
      required: [workloads, datasets]
      additionalProperties: false
      properties:
        workloads: {<<: *names, description: "a [workload](#workloads), or a list"}
        datasets: {<<: *names, description: "a dataset or a name from the top of the file, or a list"}
        systems:
          <<: *names
          description: >-
            a [system](#systems), or a list. Unless given, all that are no separate install, and GAP if it is built
        ranks:
          <<: *counts
          description: >-
            a count, or a list. `all` fills the cores, `doubling` is 1, 2, 4 and so on up to `all`, and `quadrupling` 1, 4, 16
          default: 1
        threads: {<<: *counts, description: "of each rank, given in the same way", default: all}
        weak:
          <<: *flag
          description: >-
            weak scaling: the generator's `scale`, `vertices`, `count`, `entities` or `triples` is that of one core, and
            grows with a run's cores
        device:
          description: "`cpu`, [`cuda`](gpu.md) or both. Without a GPU, its runs are `unavailable`"
          default: cpu
          title: cpu, cuda, or a list of those
          type: [string, array]
          pattern: ^(cpu|cuda)$
          minItems: 1
          items: {title: cpu or cuda, enum: [cpu, cuda]}
        set:
          description: >-
            parameters and options. A key applies to each workload or system that has it, and a list makes a run spec for
            each value
          title: a mapping from parameters to values
          type: object
          additionalProperties:
            title: a value or a list of values
            type: [string, number, boolean, array]
            minItems: 1
        published:
          <<: *flag
          description: take the parameters from [a Graphalytics dataset's `.properties`](analytics.md#the-fields-suites)
        <<: *inherited
  targets:
    description: a list of [figures to reach](#a-target)
    title: a list of targets
    type: array
    items:
      title: a list of mappings
      type: object
      required: [measure, workloads, datasets, must, goal]
      additionalProperties: false
      properties:
        <<: *measured
        mean:
          description: judge the geometric mean over the datasets, or with `overall` over the workloads too
          default: false
          title: true, false or overall
          enum: [true, false, overall]
        any_quality:
          <<: *unsaid
          description: whether a `ratio` compares times even where an answer is not good enough to be ranked; not unless given
        at_most: {<<: *unsaid, description: whether less is better; as suits the measure unless given}
        must: {<<: *limit, description: the figure at which it is met}
        goal: {<<: *limit, description: a further one to aim at}
  claims:
    description: a list of [statements to test](#a-claim). `published`, alone or as an item, adds those of our engines' papers
    title: a list of claims, or `published`
    type: [array, string]
    pattern: ^published$
    items:
      title: a list of mappings, and perhaps `published`
      type: [object, string]
      pattern: ^published$
      required: [statement, source]
      additionalProperties: false
      properties:
        statement: {<<: *text, description: what is claimed}
        source: {<<: *text, description: by whom}
        hardware: {<<: *text, description: on what they measured it}
        published: {<<: *limit, description: "their ratio, if they give one"}
        test:
          description: >-
            a `measure`, with `workloads` and perhaps `datasets`, `rival`, `quantity`, `of` and `over` as in a target. Each
            of its readings is a case
          title: a mapping with `measure` and `workloads`
          type: object
          required: [measure, workloads]
          additionalProperties: false
          properties: {<<: *measured, mean: *flag}
        expect:
          description: >-
            the direction: `above` or `below` 1; the `same` as, `at-least` or `at-most` 1; or `exact`ly 1 or `published`
          default: above
          title: above, below, same, at-least, at-most or exact
          enum: [above, below, same, at-least, at-most, exact]
        within: {<<: *limit, description: "how far from 1 `same`, `at-least` and `at-most` allow", default: 0.05}
        by:
          description: >-
            the size: the factor by which it must be above or below, such as 10 for "far". Unless given, half of
            `published`; for times, 1.05 at least
          title: a number from 1
          type: number
          minimum: 1
        holds:
          description: "the quantifier: `always`, `mostly`, or `on-average`, which is the geometric mean"
          default: always
          title: always, mostly or on-average
          enum: [always, mostly, on-average]
        graphs:
          <<: *count
          description: "the fewest datasets that can support it: 1, or 3 for `mostly`. One is enough to refute `always`"
        setting: {<<: *text, description: how our test differs from theirs}
        as_published:
          description: >-
            the `datasets`, and least `ranks`, at which the test is the published one. Leave it out if the rival is a stand-in
          title: a mapping with `datasets`
          type: object
          required: [datasets]
          additionalProperties: false
          properties:
            datasets: *names
            ranks: {title: a count from 1, type: integer, minimum: 1}
        needs: {<<: *text, description: "what a test needs, shown when there are no runs"}
        suite: {<<: *text, description: the bundled suite that has those runs, default: claims}

# The JSON Schema of a suite. A `title` completes the sentence "KEY must be ...".
title: a mapping with `experiments`
type: object
anyOf: [{required: [experiments]}, {required: [include]}]
additionalProperties: false
properties:
  title: &text {title: text, type: string}
  description: *text
  fresh: &flag {title: true or false, type: boolean}
  allow_absent: *flag
  scale: {title: a whole number, type: integer}
  repeats: &count {title: a whole number from 1 to 1000, type: integer, minimum: 1, maximum: 1000}
  rounds: &rounds
    <<: *count
    title: a whole number from 1 to 1000, or a list of the least and the most
    type: [integer, array]
    items: *count
    minItems: 2
    maxItems: 2
  timeout: &limit {title: a number above 0, type: number, exclusiveMinimum: 0, maximum: 1000000000}
  memory: &size
    title: a number of GiB above 0, or a size such as 512MiB
    type: [number, string]
    exclusiveMinimum: 0
    maximum: 1000000000
    pattern: '^(?=.*[1-9])[0-9]{0,15}[.]?[0-9]+ *([KMGTkmgt]([iI]?[Bb])?|[Bb])$'
  price: *limit
  network:
    title: a mapping with `latency` and `bandwidth`
    type: object
    required: [latency, bandwidth]
    additionalProperties: false
    properties: {latency: *limit, bandwidth: {title: a number above 0, type: number, exclusiveMinimum: 0}}
  include: &names {title: a name or a list of names, type: [string, array], items: *text, minItems: 1}
  plugins: {title: a list of Python files and manifests, type: [string, array], items: *text}
  ours: *names
  labels:
    title: a mapping with `systems` or `datasets`
    type: object
    additionalProperties: false
    properties:
      systems: &labels
        title: a mapping from names to the text that is shown for them
        type: object
        additionalProperties: {title: text, type: string, minLength: 1}
      datasets: *labels
  datasets:
    title: a mapping from names to datasets
    type: object
    additionalProperties:
      title: a dataset, or a mapping with `from`
      type: [string, object]
      required: [from]
      additionalProperties: false
      properties:
        from: *text
        directed: *flag
        labels: *text
        header: *flag
        format: {title: "edges, adjacency, matrix or vectors", enum: [edges, adjacency, matrix, vectors]}
        ids: {title: "text, shared or separate", enum: [text, shared, separate]}
        columns: {title: a list of column roles, type: array, items: *text}
  experiments:
    title: a list of one or more experiments
    type: array
    minItems: 1
    items:
      title: a list of mappings, each with `workloads` and `datasets`
      type: object
      required: [workloads, datasets]
      additionalProperties: false
      properties:
        workloads: *names
        datasets: *names
        systems: *names
        ranks: &counts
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
        threads: *counts
        weak: *flag
        device:
          title: cpu, cuda, or a list of those
          type: [string, array]
          pattern: ^(cpu|cuda)$
          minItems: 1
          items: {title: cpu or cuda, enum: [cpu, cuda]}
        set:
          title: a mapping from parameters to values
          type: object
          additionalProperties:
            title: a value or a list of values
            type: [string, number, boolean, array]
            minItems: 1
        repeats: *count
        rounds: *rounds
        published: *flag
        timeout: *limit
        memory: *size
  targets:
    title: a list of targets
    type: array
    items:
      title: a list of mappings
      type: object
      required: [measure, workloads, datasets, must, goal]
      additionalProperties: false
      properties:
        <<: &measured
          measure:
            enum:
              [ratio, value, against-libraries, two-ranks, superstep-microseconds, bytes-per-arc, time-growth,
               memory-growth, weak-scaling, share-of-optimum, time-to-accuracy, against-orderings, over-budget,
               peak-gibibytes, against-rebuilding, over-uncapped]
          workloads: *names
          datasets: *names
          rival: *names
          title: *text
          quantity: *text
          of: &selection {title: a mapping from settings to values, type: object}
          over: *selection
        mean: {title: 'true, false or overall', enum: [true, false, overall]}
        at_most: *flag
        must: *limit
        goal: *limit
  claims:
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
        statement: *text
        source: *text
        hardware: *text
        published: *limit
        setting: *text
        expect:
          title: above, below, same, at-least, at-most or exact
          enum: [above, below, same, at-least, at-most, exact]
        by: {title: a number from 1, type: number, minimum: 1}
        holds: {title: 'always, mostly or on-average', enum: [always, mostly, on-average]}
        graphs: *count
        within: *limit
        needs: *text
        suite: *text
        as_published:
          title: a mapping with `datasets`
          type: object
          required: [datasets]
          additionalProperties: false
          properties:
            datasets: *names
            ranks: {title: a count from 1, type: integer, minimum: 1}
        test:
          title: a mapping with `measure` and `workloads`
          type: object
          required: [measure, workloads]
          additionalProperties: false
          properties: {<<: *measured, mean: *flag}

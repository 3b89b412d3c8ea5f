# The JSON Schema of a manifest. A `title` completes the sentence "KEY must be ...".
title: a mapping with `workloads`
type: object
required: [workloads]
additionalProperties: false
$defs:
  # YAML reads an unquoted {placeholder} as a mapping of one key to nothing.
  - &word
    title: a list of words and numbers; put yes, no, on and off in quotes
    type: [string, number, object]
    minProperties: 1
    maxProperties: 1
    additionalProperties: {title: a placeholder alone, type: "null"}
  - &command {title: "a list, such as [./bfs, '{graph}'], since no shell reads it", type: array, minItems: 1, items: *word}
  - &text {title: text, type: string, minLength: 1}
  - &texts {title: text or a list of texts, type: [string, array], items: *text}
  - &recipe
    command: *command
    prepare: *command
    finish: *command
    reads:
      title: edge-list, weighted-edge-list, adjacency, matrix-market, metis, triples or arrays
      enum: [edge-list, weighted-edge-list, adjacency, matrix-market, metis, triples, arrays]
    first_id: {title: 0 or 1, enum: [0, 1]}
    answer: {title: a file or a list of files, type: [string, array, object], minItems: 1, minProperties: 1, items: *word}
    omitted: {title: a number, type: number}
    seconds: *texts
    unit: {title: "s, ms, us or ns", enum: [s, ms, us, ns]}
    files:
      title: a mapping from file names to their text
      type: object
      propertyNames: {title: named by plain file names, type: string, pattern: '^\w[\w.-]*$'}
      additionalProperties: *text
    environment:
      title: a mapping from variables to their values
      type: object
      propertyNames: {title: "named by letters, digits and _", type: string, pattern: '^[A-Za-z_]\w*$'}
      additionalProperties: {<<: *word, title: text or a number, type: [string, number, boolean, object]}
    phases: &patterns
      title: a mapping from names to regular expressions
      type: object
      propertyNames: {title: "named by letters, digits, - and _", type: string, pattern: '^\w[\w-]*$'}
      additionalProperties: *text
    counters: *patterns
    only: {title: a mapping from parameters to values, type: object}
properties:
  <<: *recipe
  name: *text
  summary: *text
  version: {title: text or a command, type: [string, number, array], minItems: 1, items: *word}
  build:
    <<: *command
    title: "a list, such as [make], or a list of such lists, since no shell reads it"
    items: {<<: *word, type: [string, number, object, array], minItems: 1, items: *word}
  mpi: &flag {title: true or false, type: boolean}
  threads: *flag
  depends: *texts
  options:
    title: a mapping from names to defaults
    type: object
    propertyNames: *text
    additionalProperties: {title: "a number, text, true or false", type: [string, number, boolean]}
  workloads:
    title: a mapping from workloads to commands
    type: object
    minProperties: 1
    additionalProperties:
      <<: *command
      type: [array, object]
      additionalProperties: false
      properties: *recipe

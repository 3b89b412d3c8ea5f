# The JSON Schema of a site file. A `title` completes the sentence "KEY must be ...".
title: a mapping with `site`
type: object
required: [site]
properties:
  site:
    title: a mapping
    type: [object, "null"]
    additionalProperties: false
    properties:
      account: &name {title: a name, type: [string, integer, "null"]}
      partition: *name
      qos: *name
      constraint: *name
      gres: {title: "gpu, or a type such as gpu:a100", type: [string, "null"], pattern: '^gpu(:(?![0-9]+$)[A-Za-z0-9_.-]+)?$'}
      modules: {title: a list of modules, type: [array, "null"], items: {title: a list of texts, type: string}}
      scratch: {title: a folder from the root or a variable, type: [string, "null"], pattern: '^[/$]'}
      launcher: {title: srun or mpiexec, enum: [srun, mpiexec, null]}
      binding: {title: cores or none, enum: [cores, none, null]}
      ranks_per_node: &count {title: a whole number from 1 to 10⁹, type: [integer, "null"], minimum: 1, maximum: 1000000000}
      cores: *count
      nodes: *count
      gpus: {title: a whole number from 0, type: [integer, "null"], minimum: 0}
      memory:
        title: a number of GiB above 0, or a size such as 512MiB
        type: [number, string, "null"]
        exclusiveMinimum: 0
        maximum: 1000000000
        pattern: '^(?=.*[1-9])[0-9]{0,15}[.]?[0-9]+ *([KMGTkmgt]([iI]?[Bb])?|[Bb])$'
      sbatch: &options {title: a list of options, type: [array, "null"], items: {title: a list of texts, type: string}}
      launch: *options

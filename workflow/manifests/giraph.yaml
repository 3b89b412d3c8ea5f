# Untried: written from Giraph's examples, for Hadoop's local mode. Its times are wall times, start-up included.
# Of those examples only this one solves a workload as it is defined here.
summary: Apache Giraph's connected components, with hadoop on the path and its examples in GIRAPH_JAR
only: {directed: false}
reads: adjacency
answer: out/part-*
workloads:
  wcc: [hadoop, jar, "${GIRAPH_JAR}", org.apache.giraph.GiraphRunner,
    org.apache.giraph.examples.ConnectedComponentsComputation,
    -vif, org.apache.giraph.io.formats.IntIntNullTextInputFormat, -vip, "file://{graph}",
    -vof, org.apache.giraph.io.formats.IdWithValueTextOutputFormat, -op, "file://{folder}/out",
    -w, 1, -ca, giraph.SplitMasterWorker=false, -ca, "giraph.numComputeThreads={threads}"]

"""Apache Spark's GraphX, a Pregel on a JVM dataflow, through pyspark. The graph is cached before the clock starts."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import psutil

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined, System
from edgemark.systems.weighted import require_no_weights


class Spark(System):
    name = "spark"
    summary = "Apache Spark's GraphX"
    workloads = threaded = ("pagerank",)
    packages = ("pyspark",)
    optional = True
    options: ClassVar = {
        "pagerank": {
            "master": Parameter(str, None, "a Spark master's URL, whose workers share TMPDIR; else local threads"),
            "partitions": Parameter(int, None, "of the arcs; else one for each thread", least=1),
        }
    }

    @classmethod
    def missing(cls) -> str:
        has_java = shutil.which("java") or os.environ.get("JAVA_HOME")
        return super().missing() or ("" if has_java else "there is no Java; install a runtime of version 17 or 21")

    def prepare(self, graph: Graph) -> None:
        import pyarrow
        from pyarrow import csv

        require_no_weights(self.params)
        if not graph.degrees().all():
            raise Declined(
                "GraphX lets the rank of a vertex with no outgoing arc leak away, which is another problem; "
                "rmat:isolated=false has no such vertex"
            )
        context, self.vertices = self._context(), graph.vertices
        self.java, self.scratch = context._jvm, tempfile.TemporaryDirectory()
        path = Path(self.scratch.name, "arcs.txt")
        arcs = pyarrow.table({"source": graph.sources(), "target": graph.targets})
        csv.write_csv(arcs, path, csv.WriteOptions(include_header=False, delimiter=" "))
        self.graphx, level = self.java.org.apache.spark.graphx, self.java.org.apache.spark.storage.StorageLevel
        pieces, kept = self.settings.get("partitions", self.threads), level.MEMORY_ONLY()
        self.graph = self.graphx.GraphLoader.edgeListFile(context._jsc.sc(), path.as_uri(), False, pieces, kept, kept)
        self.graph.vertices().count()
        self.graph.edges().count()
        self.ranked: Any = None

    def pagerank(self, iterations: int, damping: float, tolerance: float = 0) -> Answer:
        if tolerance or not iterations:
            raise Declined("GraphX runs a fixed number of iterations, one at least; its tolerance is for each vertex")
        if self.ranked:
            self.ranked.unpersist(False)
        whole = self.java.scala.reflect.ClassTag.Int()
        self.ranked = ranked = self.graphx.lib.PageRank.run(self.graph, iterations, 1 - damping, whole, whole)
        ranked.vertices().count()

        def ranks() -> np.ndarray:
            text = ranked.vertices().toJavaRDD().collect().toString()
            ids, values = np.array(text.translate(str.maketrans("[](),", "     ")).split(), float).reshape(-1, 2).T
            return np.asarray(values[ids.argsort()] / self.vertices)

        return ranks

    def _context(self) -> Any:
        """One JVM serves the rehearsal and the run, so it is warm."""
        from pyspark import SparkConf, SparkContext

        if "master" not in self.settings:
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {
            "spark.master": self.settings.get("master", f"local[{self.threads}]"),
            "spark.app.name": "edgemark",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.memory": f"{psutil.virtual_memory().total // 3 >> 20}m",
            "spark.driver.maxResultSize": "0",
            "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
            "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        }
        return SparkContext.getOrCreate(SparkConf().setAll(settings.items()))

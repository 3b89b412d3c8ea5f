// LEMON's optimal matching, as a library for ctypes.

#include <lemon/matching.h>
#include <lemon/smart_graph.h>

#include <cstdint>

using Graph = lemon::SmartGraph;
using Weights = Graph::EdgeMap<int64_t>;

struct Problem {
    Graph graph;
    Weights weights{graph};
};

extern "C" Problem* build(int vertices, int edges, const int32_t* sources, const int32_t* targets,
                          const int64_t* weights) {
    auto* problem = new Problem;
    Graph& graph = problem->graph;
    graph.reserveNode(vertices);
    graph.reserveEdge(edges);
    for (int vertex = 0; vertex < vertices; ++vertex) graph.addNode();
    for (int edge = 0; edge < edges; ++edge) {
        auto added = graph.addEdge(graph.nodeFromId(sources[edge]), graph.nodeFromId(targets[edge]));
        problem->weights.set(added, weights[edge]);
    }
    return problem;
}

extern "C" void solve(const Problem* problem, int32_t* mates) {
    lemon::MaxWeightedMatching<Graph, Weights> matching(problem->graph, problem->weights);
    matching.run();
    // The id of lemon::INVALID is -1.
    for (Graph::NodeIt vertex(problem->graph); vertex != lemon::INVALID; ++vertex)
        mates[Graph::id(vertex)] = Graph::id(matching.mate(vertex));
}

extern "C" void release(Problem* problem) { delete problem; }

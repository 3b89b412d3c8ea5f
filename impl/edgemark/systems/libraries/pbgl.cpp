// PageRank by the Parallel Boost Graph Library, on its distributed CSR graph.
//
// Usage: pbgl FOLDER, which holds offsets.bin (int64) and targets.bin (int32). The driver prints "ready RANKS", then
// reads lines of "ITERATIONS DAMPING". For each it writes ranks-R.bin (float64) and prints "seconds SLOWEST".

#include <boost/graph/use_mpi.hpp>

#include <boost/graph/distributed/compressed_sparse_row_graph.hpp>
#include <boost/graph/distributed/mpi_process_group.hpp>
#include <boost/graph/distributed/page_rank.hpp>
#include <boost/mpi/collectives.hpp>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <vector>

using Group = boost::graph::distributed::mpi_process_group;
using None = boost::no_property;
using Graph = boost::compressed_sparse_row_graph<boost::directedS, None, None, None, boost::distributedS<Group>>;

template <class T>
std::vector<T> read(const std::string& path, std::size_t first, std::size_t count) {
  std::vector<T> items(count);
  std::ifstream(path, std::ios::binary).seekg(first * sizeof(T)).read((char*)items.data(), count * sizeof(T));
  return items;
}

Graph load(const std::string& folder, std::size_t count) {
  Group group;
  boost::parallel::block blocks(group, count);
  std::size_t rank = process_id(group), first = blocks.start(rank), own = blocks.block_size(rank, count);
  auto offsets = read<std::int64_t>(folder + "/offsets.bin", first, own + 1);
  auto targets = read<std::int32_t>(folder + "/targets.bin", offsets[0], offsets[own] - offsets[0]);
  std::vector<std::pair<std::size_t, std::size_t>> arcs;
  for (std::size_t row = 0; row < own; ++row)
    for (auto arc = offsets[row]; arc < offsets[row + 1]; ++arc) arcs.emplace_back(first + row, targets[arc - offsets[0]]);
  return Graph(boost::edges_are_sorted, arcs.begin(), arcs.end(), count, group, blocks);
}

// This is the loop of the library's page_rank, round the library's own step. That function starts from ranks that
// sum to 1, while its step keeps a sum of n; and it lets the rank of sinks leak away. Both are put right here.
std::vector<double> page_rank(const Graph& graph, std::size_t count, int iterations, double damping) {
  boost::mpi::communicator world;
  std::vector<double> ranks[2] = {std::vector<double>(num_vertices(graph), 1), std::vector<double>(num_vertices(graph))};
  auto shared = [&](std::vector<double>& values) {
    auto map = boost::make_iterator_property_map(values.begin(), get(boost::vertex_index, graph));
    map.set_reduce(boost::graph::distributed::detail::rank_accumulate_reducer<double>());
    map.set_consistency_model(boost::parallel::cm_flush | boost::parallel::cm_reset);
    return map;
  };
  decltype(shared(ranks[0])) maps[2] = {shared(ranks[0]), shared(ranks[1])};
  for (int done = 0; done < iterations; ++done) {
    int from = done % 2, to = 1 - from;
    double sunk = 0;
    BGL_FORALL_VERTICES(vertex, graph, Graph) sunk += out_degree(vertex, graph) ? 0 : get(maps[from], vertex);
    boost::graph::detail::page_rank_step(graph, maps[from], maps[to], damping, boost::incidence_graph_tag());
    synchronize(process_group(graph));
    sunk = boost::mpi::all_reduce(world, sunk, std::plus<double>());
    for (double& rank : ranks[to]) rank += damping * sunk / count;
  }
  return ranks[iterations % 2];
}

int main(int, char** arguments) {
  boost::mpi::environment environment;
  boost::mpi::communicator world;
  std::string folder = arguments[1];
  std::size_t count = std::ifstream(folder + "/offsets.bin", std::ios::ate).tellg() / sizeof(std::int64_t) - 1;
  Graph graph = load(folder, count);
  world.barrier();
  if (world.rank() == 0) std::cout << "ready " << world.size() << std::endl;
  while (true) {
    int iterations = -1;
    double damping = 0;
    if (world.rank() == 0 && !(std::cin >> iterations >> damping)) iterations = -1;
    boost::mpi::broadcast(world, iterations, 0);
    boost::mpi::broadcast(world, damping, 0);
    if (iterations < 0) return 0;
    double began = MPI_Wtime();
    auto ranks = page_rank(graph, count, iterations, damping);
    double seconds = MPI_Wtime() - began;
    std::ofstream(folder + "/ranks-" + std::to_string(world.rank()) + ".bin", std::ios::binary)
        .write((char*)ranks.data(), ranks.size() * sizeof(double));
    seconds = boost::mpi::all_reduce(world, seconds, boost::mpi::maximum<double>());
    if (world.rank() == 0) std::cout << "seconds " << seconds << std::endl;
  }
}

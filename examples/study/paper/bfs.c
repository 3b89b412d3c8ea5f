/* bfs ARCS VERTICES SOURCE ANSWER CHUNK TEST_FIRST: a level-by-level search with OpenMP.
 *
 * It stands in for your own program, and knows nothing of edgemark. ARCS has "tail head" on each line, by rising tail.
 */

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNREACHED = -1, BUFFER = 1024 };

typedef struct {
  int vertices, *targets;
  long *offsets;
} Graph;

static void *checked(void *pointer, const char *what) {
  if (!pointer) perror(what), exit(1);
  return pointer;
}

static Graph read_graph(const char *path, int vertices) {
  FILE *file = checked(fopen(path, "r"), path);
  Graph graph = {vertices, NULL, checked(calloc(vertices + 1, sizeof(long)), "offsets")};
  long arcs = 0, room = 0;
  for (char line[128], *rest; fgets(line, sizeof line, file);) {
    if (arcs == room) graph.targets = checked(realloc(graph.targets, (room = 2 * room + 16) * sizeof(int)), "targets");
    graph.offsets[strtol(line, &rest, 10) + 1]++;
    graph.targets[arcs++] = strtol(rest, NULL, 10);
  }
  for (int vertex = 0; vertex < vertices; vertex++) graph.offsets[vertex + 1] += graph.offsets[vertex];
  fclose(file);
  return graph;
}

static void append(int *queue, int *end, const int *found, int count) {
  memcpy(queue + __atomic_fetch_add(end, count, __ATOMIC_RELAXED), found, count * sizeof *found);
}

/* Returns the arcs that it read. With test_first, a plain read comes before each compare-and-swap. */
static long search(Graph graph, int source, int *depths, int *queue, int chunk, int test_first) {
  long arcs = 0;
  depths[source] = 0, queue[0] = source;
  for (int depth = 1, first = 0, last = 1, end = 1; first < last; depth++, first = last, last = end) {
#pragma omp parallel reduction(+ : arcs) if (last - first > chunk)
    {
      int found[BUFFER], count = 0;
#pragma omp for schedule(dynamic, chunk) nowait
      for (int i = first; i < last; i++) {
        for (long arc = graph.offsets[queue[i]]; arc < graph.offsets[queue[i] + 1]; arc++, arcs++) {
          int head = graph.targets[arc];
          if (test_first && __atomic_load_n(&depths[head], __ATOMIC_RELAXED) != UNREACHED) continue;
          if (!__sync_bool_compare_and_swap(&depths[head], UNREACHED, depth)) continue;
          found[count++] = head;
          if (count == BUFFER) append(queue, &end, found, count), count = 0;
        }
      }
      append(queue, &end, found, count);
    }
  }
  return arcs;
}

int main(int argc, char **argv) {
  if (argc != 7) return fputs("usage: bfs ARCS VERTICES SOURCE ANSWER CHUNK TEST_FIRST\n", stderr), 2;
  double start = omp_get_wtime();
  Graph graph = read_graph(argv[1], atoi(argv[2]));
  printf("read: %.9f s\n", omp_get_wtime() - start);

  start = omp_get_wtime();
  int *depths = checked(malloc(2L * graph.vertices * sizeof(int)), "depths"), *queue = depths + graph.vertices;
  for (int vertex = 0; vertex < graph.vertices; vertex++) depths[vertex] = UNREACHED;
  long arcs = search(graph, atoi(argv[3]), depths, queue, atoi(argv[5]), !strcmp(argv[6], "True"));
  printf("search: %.9f s\narcs read: %ld\n", omp_get_wtime() - start, arcs);

  FILE *answer = checked(fopen(argv[4], "w"), argv[4]);
  for (int vertex = 0; vertex < graph.vertices; vertex++) fprintf(answer, "%d\n", depths[vertex]);
  return fclose(answer);
}

"""Knowledge-graph embedding, judged by link prediction (Bordes et al., 2013).

An answer has a row for each entity, then each relation's for asking for tails, then those for asking for heads.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar
from zlib import crc32

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import VERTEX, Graph
from edgemark.graph.entries import SPLITS, Entries
from edgemark.graph.pieces import pieces
from edgemark.graph.store import Header, Store
from edgemark.parallel.threads import spans
from edgemark.workloads.base import Quality, Query, Workload, WrongAnswer, write_columns
from edgemark.workloads.models import MODELS, Model
from edgemark.workloads.ranking import Ranker, popularity_ranks, share_outscored

# Above this many entities, ranking is sampled unless it is asked to be full.
MOST_RANKED_IN_FULL = 200_000
SAMPLE = 10_000
# A training triple must outscore this share of its replacements, on average. Untrained vectors reach a half.
LEAST_FIT = 0.55
# The triples and replacements on which that is measured. With fewer triples than the least, chance could decide it.
_FITTED, _FEWEST_FITTED = 2000, 100
# On few triples the bar is higher: this many of chance's standard deviations, which are 0.29 for one triple.
_DEVIATIONS = 4
_FOR_SYSTEMS = ("model", "dim", "epochs", "negatives", "loss", "margin", "seed")


class KnowledgeGraphEmbedding(Workload):
    name = "kge"
    title = "Knowledge-graph embedding"
    topic, unit = "knowledge graphs", "triples"
    copies, edge_nanoseconds, arc_bytes = 1.5, 8000, 12
    definition = (
        "Vectors for entities and relations, trained on triples with a stated model, loss, number of epochs and "
        "number of negatives. Each test triple's tail, and then its head, is ranked among all entities that do not "
        "make a true triple of any split; a tie takes the middle rank, and MRR is the mean of 1/rank. Sampled MRR "
        f"ranks {SAMPLE:,} triples among {SAMPLE:,} entities, and cannot be compared with it. "
        "The trivial scores are the better of chance and of how often an entity is that end of the relation."
    )
    validation = (
        f"Every value is finite, and a fresh sample of training triples outscores at least {LEAST_FIT:.0%} of their "
        "replacements. One evaluator ranks the test triples from every system's vectors."
    )
    parameters: ClassVar = {
        "model": Parameter(str, "complex", "the score of a triple", choices=MODELS),
        "dim": Parameter(int, 100, "values in each vector", least=1, below=2**16),
        "epochs": Parameter(int, 30, "passes over the training triples", least=1),
        "negatives": Parameter(int, 300, "replacements of each end of a triple in training", least=1, below=2**16),
        "loss": Parameter(str, "softmax", "what training minimises", choices=("softmax", "margin")),
        "margin": Parameter(float, 1.0, "of the margin loss", least=0),
        "split": Parameter(str, "test", "the triples that are ranked; tune on valid", choices=("test", "valid")),
        "ranking": Parameter(str, None, "sampled above 200,000 entities", choices=("full", "sampled")),
        "seed": SEED,
    }
    warm_up = False
    reseeds = True

    def refusal(self, dataset: str, summary: Header) -> str:
        if summary["edge_types"] and summary["splits"].get("train"):
            return ""
        return f"{dataset} is no knowledge graph; kge needs a folder or archive of train, valid and test triples"

    def complete(self, params: Settings, summary: Header) -> Settings:
        entities = summary["vertices"]
        ranking = params.get("ranking", "full" if entities <= MOST_RANKED_IN_FULL else "sampled")
        return params | {"ranking": ranking, "candidates": entities if ranking == "full" else min(entities, SAMPLE)}

    def left_out(self, summary: Header, params: Settings) -> list[str]:
        return super().left_out(summary | {"duplicates": 0, "self_loops": 0}, params)

    def graph_for(self, store: Store, params: Settings) -> Graph:
        """No arcs: the training triples are an extra, since one pair may be in many relations."""
        entries = store.entries()
        graph = _holding(_triples(entries, "train"), entries.ids, np.asarray(entries.type_names))
        return replace(graph, extras=graph.extras | {"model": np.array([params["model"]])})

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        if params["model"] == "complex" and params["dim"] % 2:
            raise InputError(f"ComplEx pairs its values, so dim must be even, not {params['dim']}")
        return [{key: params[key] for key in _FOR_SYSTEMS}]

    def withheld(self, store: Store, params: Settings) -> Query:
        entries, split = store.entries(), params["split"]
        ranked, entities = _triples(entries, split), np.arange(len(entries.ids))
        if not len(ranked):
            other = "valid" if split == "test" else "test"
            raise InputError(f"the dataset has no {split} triples to rank; add them, or set split={other}")
        # What no system sees seeds the candidates, so that all runs are judged alike and none can single them out.
        candidates = _sample(entities, params["candidates"], crc32(ranked.data))
        sampled = params["ranking"] == "sampled"
        return {
            "ranked": _sample(ranked, SAMPLE, 0) if sampled else ranked,
            "candidates": candidates,
            "known": _touching(entries, candidates),
            "prefix": "sampled_" if sampled else "",
        }

    def rehearsal_graph(self, graph: Graph) -> Graph:
        """It has entities enough for any number of partitions."""
        heads = np.arange(512, dtype=VERTEX)
        return _holding(np.column_stack([heads, heads % 2, np.roll(heads, 1)]), heads.astype(np.int64), np.arange(2))

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        return query | {"epochs": 1, "dim": 2, "negatives": 1}

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return graph.vertices + 2 * len(graph.extras["relations"]), query["dim"]

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        triples = len(graph.extras["triples"])
        least = max(LEAST_FIT, 0.5 + _DEVIATIONS / np.sqrt(12 * triples)) if triples >= _FEWEST_FITTED else 0
        for answer in answers:
            for rows in spans(len(answer), 2**20 // query["dim"] + 1):
                if not (finite := np.isfinite(answer[rows])).all():
                    row = rows.start + int(finite.all(axis=1).argmin())
                    owner = f"entity {graph.ids[row]}" if row < graph.vertices else "a relation"
                    raise WrongAnswer(f"the vector of {owner} is not finite")
            if (fit := _fit(graph, query["model"], answer, seed=None)) < least:
                raise WrongAnswer(f"training triples outscore only {fit:.0%} of their replacements: little was learnt")

    def tables(self, settings: Settings) -> float:
        return min((settings.get("buffer") or 2) / (settings.get("partitions") or 1), 1)

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        triples, asked = graph.extras["triples"], (query["ranked"], query["candidates"], query["known"])
        found = {"edges": len(triples) * query["epochs"], "fit": _fit(graph, query["model"], answer, seed=0)}
        popular = _scores(popularity_ranks(triples, *asked, graph.vertices))
        chance = _scores(np.tile(np.arange(1, len(query["candidates"]) + 1), (2, 1)))
        for name, score in _scores(Ranker(query["model"], answer, graph.vertices).ranks(*asked)).items():
            found[query["prefix"] + name] = score
            found[f"trivial_{query['prefix']}{name}"] = max(popular[name], chance[name])
        return found

    def quality(self, params: Settings) -> Quality:
        chance = float(np.mean(1 / np.arange(1, params["candidates"] + 1)))
        metric, title = ("sampled_mrr", "sampled MRR") if params["ranking"] == "sampled" else ("mrr", "filtered MRR")
        rule = "within 5% of the best, and twice what chance gives"
        return Quality(metric, title, rule, lambda reached: max(0.95 * max(reached), 2 * chance))

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The entities, and then `RELATION:tail` and `RELATION:head` for each relation."""
        relations = [f"{name}:{end}" for end in ("tail", "head") for name in graph.extras["relations"].tolist()]
        return {"name": np.concatenate([graph.ids.astype(str), relations])}, answer

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        if path.suffix.lower() == ".npz":
            model_of(graph, answers[0]).save(path)
        else:
            write_columns(path, [self.labelled(graph, answers[0])[0]["name"], *answers[0].T])


def model_of(graph: Graph, answer: np.ndarray) -> Model:
    return Model(str(graph.extras["model"][0]), graph.ids, graph.extras["relations"], answer)


def _holding(triples: np.ndarray, ids: np.ndarray, relations: np.ndarray) -> Graph:
    extras = {"triples": triples, "relations": relations}
    return Graph(np.zeros(len(ids) + 1, np.int64), np.empty(0, VERTEX), None, True, ids, extras=extras)


def _triples(entries: Entries, split: str) -> np.ndarray:
    return _chosen(entries, lambda splits, *_: splits == SPLITS.index(split))


def _touching(entries: Entries, candidates: np.ndarray) -> np.ndarray:
    """The triples of all splits that could excuse a candidate."""
    is_candidate = np.zeros(len(entries.ids), bool)
    is_candidate[candidates] = True
    return _chosen(entries, lambda _, heads, types, tails: is_candidate[heads] | is_candidate[tails])


def _chosen(entries: Entries, choose: Callable[..., np.ndarray]) -> np.ndarray:
    """Counted first, so that nothing but the result is held whole."""
    columns = np.asarray(entries.splits), entries.sources, np.asarray(entries.types), entries.targets
    triples, end = np.empty((sum(np.count_nonzero(choose(*piece)) for piece in pieces(*columns)), 3), VERTEX), 0
    for piece in pieces(*columns):
        some = np.column_stack(piece[1:])[choose(*piece)]
        triples[end : end + len(some)], end = some, end + len(some)
    return triples


def _sample(rows: np.ndarray, most: int, seed: int | None) -> np.ndarray:
    """In order. Without a seed, it is drawn afresh."""
    if len(rows) <= most:
        return rows
    return np.asarray(rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))])


def _fit(graph: Graph, model: str, answer: np.ndarray, seed: int | None) -> float:
    triples = _sample(graph.extras["triples"], _FITTED, seed)
    candidates = _sample(np.arange(graph.vertices), _FITTED, seed)
    return share_outscored(Ranker(model, answer, graph.vertices), triples, candidates)


def _scores(ranks: np.ndarray) -> dict[str, float]:
    shares = {"mrr": 1 / ranks, "tail_mrr": 1 / ranks[0], "head_mrr": 1 / ranks[1]}
    shares |= {f"hits_{most}": ranks <= most for most in (1, 3, 10)}
    return {name: float(share.mean()) for name, share in shares.items()}

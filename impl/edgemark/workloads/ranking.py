"""Link prediction by ranking: where the true end of a triple falls among the entities that could replace it.

`vectors` has a row for each entity, then each relation's for asking for tails, then those for asking for heads.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from edgemark.graph.pieces import pieces
from edgemark.parallel.threads import spans

# Scores are float32. Two tie if they differ by less than this share of the terms that were summed for them.
_TIE = 1e-6
_SCORES_AT_ONCE = 2**21


@dataclass(frozen=True)
class Ranker:
    model: str
    vectors: np.ndarray
    entities: int

    def ranks(self, triples: np.ndarray, candidates: np.ndarray, known: np.ndarray) -> np.ndarray:
        """A row of ranks for the tails, and one for the heads. A tie takes the middle of the ranks that it spans.

        Of the rising `candidates`, those are left out that would make one of `triples` or a `known` triple.
        """
        pool = self._rows(candidates)
        penalties = self._penalties(pool)
        ranks = np.empty((2, len(triples)))
        for side, order in enumerate(([0, 1, 2], [2, 1, 0])):
            asked = triples[:, order]
            excused = _true_answers(asked, [asked, known[:, :: 1 - 2 * side]], candidates, self.entities)
            for rows in spans(len(asked), _SCORES_AT_ONCE // len(candidates) + 1):
                queries, answers = self._queries(asked[rows], side), self._rows(asked[rows, 2])
                terms, penalty = queries.astype(np.float64) * answers, self._penalties(answers)
                true, tie = terms.sum(axis=1) - penalty, _TIE * (np.abs(terms).sum(axis=1) + penalty)
                scores = queries @ pool.T
                if self.model == "transe":
                    scores -= penalties
                scores[excused[rows].nonzero()] = -np.inf
                # A score that overflowed compares false with all others, so counting those below puts it last.
                below = _count(scores < (true - tie).astype(np.float32)[:, np.newaxis])
                not_above = _count(scores <= (true + tie).astype(np.float32)[:, np.newaxis])
                ranks[side, rows] = 1 + len(candidates) - (below + not_above) / 2
        return ranks

    def scores(self, entity: int, relation: int, side: int) -> np.ndarray:
        """Of every entity as the other end: the tail for side 0, and the head for 1."""
        query, answers = self._queries(np.array([[entity, relation]]), side)[0], self.vectors[: self.entities]
        return np.asarray(-np.linalg.norm(answers - query, axis=1) if self.model == "transe" else answers @ query)

    def _rows(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.vectors[rows], np.float32)

    def _queries(self, asked: np.ndarray, side: int) -> np.ndarray:
        relations = (len(self.vectors) - self.entities) // 2
        entity, relation = self._rows(asked[:, 0]), self._rows(self.entities + side * relations + asked[:, 1])
        if self.model == "complex":
            (a, b), (c, d) = np.hsplit(entity, 2), np.hsplit(relation, 2)
            product = (a + 1j * b) * (c + 1j * d)
            return np.hstack([product.real, product.imag])
        if self.model == "transe":
            return np.asarray(entity + relation)
        return entity * relation if self.model == "distmult" else entity

    def _penalties(self, answers: np.ndarray) -> np.ndarray:
        """TransE's −|q − e| orders candidates as q·e − |e|²/2 does."""
        return np.asarray(np.square(answers).sum(axis=1) / 2 if self.model == "transe" else np.zeros(len(answers)))


def popularity_ranks(
    training: np.ndarray, triples: np.ndarray, candidates: np.ndarray, known: np.ndarray, entities: int
) -> np.ndarray:
    """As `Ranker.ranks`, where an entity scores how often it is that end of the relation in `training`."""
    ranks, relations = np.empty((2, len(triples))), int(max(training[:, 1].max(), triples[:, 1].max())) + 1
    for side, end in enumerate((2, 0)):
        asked, wanted = triples[:, :: 1 - 2 * side], np.zeros(entities, bool)
        wanted[candidates] = wanted[asked[:, 2]] = True
        counts = csr_array((relations, entities), dtype=np.int64)
        for (some,) in pieces(training):
            some = some[wanted[some[:, end]]]
            counts += csr_array((np.ones(len(some), np.int64), (some[:, 1], some[:, end])), counts.shape)
        true, pool = counts[asked[:, 1], asked[:, 2]], counts[:, candidates].tocoo()
        # A relation's candidates in order of their counts, but for those that have none.
        keys, first = np.sort(pool.row.astype(np.int64) << 32 | pool.data), asked[:, 1].astype(np.int64) << 32
        above, from_equal = (keys.searchsorted(first + 2**32) - keys.searchsorted(first + true + up) for up in (1, 0))
        beaten_by = (above + np.where(true, from_equal, len(candidates))) / 2
        query, excused = _true_answers(asked, [asked, known[:, :: 1 - 2 * side]], candidates, entities).nonzero()
        if len(query):
            leads = counts[asked[query, 1], candidates[excused]] - true[query]
            beaten_by -= np.bincount(query, (np.sign(leads) + 1) / 2, len(asked))
        ranks[side] = 1 + beaten_by
    return ranks


def share_outscored(ranker: Ranker, triples: np.ndarray, candidates: np.ndarray) -> float:
    """Of the replacements that make none of `triples`. A tie counts as a half, and with no replacement it is 1."""
    sides = triples, triples[:, ::-1]
    rivals = sum(len(candidates) * len(s) - _true_answers(s, [s], candidates, ranker.entities).nnz for s in sides)
    return float(1 - (ranker.ranks(triples, candidates, triples) - 1).sum() / max(rivals, 1))


def _count(marks: np.ndarray) -> np.ndarray:
    return np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1, dtype=np.int64)


def _true_answers(asked: np.ndarray, truths: list[np.ndarray], candidates: np.ndarray, entities: int) -> csr_array:
    """A row for each question, which marks the candidates that answer it."""

    def keys(triples: np.ndarray) -> np.ndarray:
        return triples[:, 1].astype(np.int64) * entities + triples[:, 0]

    column = np.full(entities, -1, np.int32)
    column[candidates] = np.arange(len(candidates))
    true = np.concatenate([truth[column[truth[:, 2]] >= 0] for truth in truths])
    questions, question_of = np.unique(keys(asked), return_inverse=True)
    true = true[np.isin(keys(true), questions)]
    marks = np.ones(len(true), bool), (np.searchsorted(questions, keys(true)), column[true[:, 2]])
    return csr_array(marks, shape=(len(questions), len(candidates)))[question_of]

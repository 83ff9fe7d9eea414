import numpy as np

from taxograft_models.retrieval import EXACT_UP_TO, VectorIndex


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_edits_show_whether_or_not_a_search_came_first():
    for searched in (False, True):
        axes = np.eye(4, dtype=np.float32)
        index = VectorIndex(axes[:3].copy())
        if searched:
            index.search(axes, 1)
        index.put(np.array([1, 3]), axes[[3, 1]])
        index.remove(np.array([0]))
        assert index.search(axes[1:], 1)[1].tolist() == [[3], [2], [1]]
        assert sorted(index.search(axes[:1], 4)[1][0]) == [-1, 1, 2, 3]


def test_a_clustered_index_finds_near_copies_and_any_allowed_row():
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(EXACT_UP_TO + 1, 32)))
    index = VectorIndex(vectors)
    queries = unit(vectors[:200] + random.normal(size=(200, 32)) / 16)
    assert (index.search(queries, 1)[1][:, 0] == np.arange(200)).mean() > 0.97
    assert index.search(-vectors[-1:], 2, np.arange(len(vectors)) == EXACT_UP_TO)[1].tolist() == [[EXACT_UP_TO, -1]]

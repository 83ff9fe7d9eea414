import numpy as np
import pytest
import torch

from taxograft_models.ssmono.cones import BALL, FARTHEST, NEAREST, Hierarchy, cone_excess, to_hyperboloid

pytestmark = pytest.mark.parametrize("seed", range(3))


def tangents(seed, count, dimensions):
    torch.manual_seed(seed)
    directions = torch.nn.functional.normalize(torch.randn(count, dimensions, dtype=torch.float64))
    return directions * torch.empty(count, 1).uniform_(NEAREST, FARTHEST)


def test_the_lorentz_product_gives_distance_in_the_ball(seed):
    a, b = tangents(seed, 40, 8).chunk(2)
    products = (to_hyperboloid(a.numpy(), query=True) * to_hyperboloid(b.numpy())).sum(1)
    assert np.arccosh(-products) == pytest.approx(BALL.dist(BALL.expmap0(a), BALL.expmap0(b)).numpy(), rel=1e-4)


def test_a_point_further_along_the_ray_is_entailed_and_not_the_reverse(seed):
    near = tangents(seed, 20, 8) * 0.8
    parent, child = BALL.expmap0(near), BALL.expmap0(1.2 * near)
    assert (cone_excess(parent, child) < 0).all()
    assert (cone_excess(child, parent) > 0).all()


def test_entailment_is_transitive(seed):
    points = BALL.expmap0(tangents(seed, 300, 2))
    inside = (cone_excess(points[:, None], points[None]) <= 0).fill_diagonal_(False)
    by_two_steps = inside.double() @ inside.double() > 0
    assert by_two_steps.sum() > 20
    assert inside[by_two_steps].all()


def test_gradients_stay_finite_for_any_text_vector(seed):
    torch.manual_seed(seed)
    hierarchy = Hierarchy(8)
    points = BALL.expmap0(hierarchy.tangents(100 * torch.randn(10, 8)))
    (cone_excess(points[:, None], points[None]).sum() + BALL.dist(points[:, None], points[None]).sum()).backward()
    assert hierarchy.projection.weight.grad.isfinite().all()

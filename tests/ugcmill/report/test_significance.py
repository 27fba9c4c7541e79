"""Posts that answer each other count for less than separate ones."""

import numpy as np
import pytest

from ugcmill.report.significance import compare_shares

EARLIER_HITS, EARLIER_THREADS = np.arange(200) % 20 == 0, np.arange(200) // 4


def chance(hits, threads):
    recent = np.arange(200 + len(hits)) >= 200
    voices = np.append(EARLIER_THREADS, 50 + threads)
    return compare_shares(np.append(EARLIER_HITS, hits), recent, ~recent, voices).chance


@pytest.mark.parametrize("calm_posts", [0, 2, 5, 12])
def test_one_angry_thread_is_no_trend_even_if_little_else_is_new(calm_posts):
    posts = np.arange(30 + calm_posts)
    assert chance(posts < 22, np.maximum(posts - 29, 0)) > 0.05


def test_a_rise_across_threads_is_one():
    posts = np.arange(60)
    assert chance(posts % 2 == 0, posts // 4) < 1e-6

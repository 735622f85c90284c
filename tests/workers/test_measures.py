import numpy as np
import pytest
from sklearn.metrics import roc_curve

from halfseen_workers.evaluation.measures import Trials


@pytest.fixture(scope="module")
def made_up():
    rng = np.random.default_rng(0)
    truth = np.where(np.arange(1000) < 400, rng.integers(50, size=1000), -1)
    return rng.normal(size=(1000, 50)) + 3 * (np.arange(50) == truth[:, None]), truth


def test_dir_agrees_with_equation_13(made_up):
    scores, truth = made_up
    listed, strangers = scores[truth >= 0], scores[truth < 0]
    identified = listed.argmax(1) == truth[truth >= 0]
    rates = [(np.mean(strangers.max(1) >= tau), np.mean(identified & (listed.max(1) >= tau))) for tau in scores.max(1)]
    found = Trials(scores, truth, np.arange(1000)).estimates(0.01)
    assert found["rank_1"].value == identified.mean()
    for far in (0.01, 0.1):
        assert found[f"dir_at_{far}"].value == max(rate for false, rate in rates if false <= far)


def test_verification_agrees_with_scikit_learn(made_up):
    scores, truth = made_up
    false, true, _ = roc_curve((np.arange(50) == truth[:, None]).ravel(), scores.ravel(), drop_intermediate=False)
    found = Trials(scores, truth, np.arange(1000)).estimates(0.01)
    for far in (0.001, 0.01):
        assert found[f"verified_at_{far}"].value == true[false <= far].max()


def test_repeating_the_same_people_does_not_narrow_the_interval(made_up):
    scores, truth = made_up
    once = Trials(scores, truth, np.arange(1000)).estimates(0.01)["rank_1"]
    again = Trials(np.tile(scores, (4, 1)), np.tile(truth, 4), np.tile(np.arange(1000), 4)).estimates(0.01)["rank_1"]
    assert once == again
    assert once.high - once.low == pytest.approx(2 * 1.96 * np.sqrt(once.value * (1 - once.value) / 400), rel=0.2)


def test_no_false_alert_among_few_strangers_is_not_a_rate_of_zero():
    found = Trials(np.zeros((30, 5)), np.full(30, -1), np.arange(30)).estimates(0.01)
    assert list(found) == ["false_alerts"]
    assert (found["false_alerts"].value, found["false_alerts"].high) == (0, 0.1)

import numpy as np

from habitatmc.core import fit


def test_the_score_is_twice_the_nearer_tail_of_the_worst_covariate():
    presence = np.column_stack([[100, 110, 120, 130, 140], [50, 10, 30, 20, 40]])
    model = fit("BIOCLIM", presence, [[0, 0], [255, 255]])
    rows = [[120, 30], [110, 30], [120, 50], [105, 30], [90, 30], [120, 60], [900, 30]]
    np.testing.assert_allclose(model.predict(rows), [1, 0.6, 0.2, 0.4, 0, 0, 0], atol=1e-4)


def test_a_class_scores_its_records_against_the_best_class():
    model = fit("BIOCLIM", [[5], [5], [5], [5], [8]], [[5], [8], [9], [9]], categorical=[0])
    np.testing.assert_allclose(model.predict([[5], [8], [9], [77]]), [1, 0.25, 0, 1.25 / 4])

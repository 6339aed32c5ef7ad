import numpy as np

from grader.kit.api import check, same

same("regression.load_points", 3)
same("regression.softmax", np.array([[0.0, 1.0], [2.0, 0.5]]))
same("regression.train_step", (np.eye(2), np.zeros(2), np.array([[1.0, 2.0]]), np.array([0]), 0.5))


@check("regression.softmax")
def test_softmax_keeps_the_dtype_and_does_not_overflow(student):
    P = student(np.array([[1000, 1000], [-1000, 0]], dtype=np.float32))
    assert P.dtype == np.float32
    assert np.allclose(P, [[0.5, 0.5], [0, 1]])

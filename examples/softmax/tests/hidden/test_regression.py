import numpy as np

from grader.kit.api import same, script

normal = np.random.RandomState(0).randn
same("regression.load_points", 1, 17, 30)
same("regression.softmax", normal(4, 3), np.array([[900.0, 901.0, 0.0], [-900.0, -902.0, -901.0]]))
same("regression.softmax", script("softmax(Z).dtype.name, softmax(Z)", Z=normal(2, 5).astype("float32")))
same("regression.train_step", (normal(2, 3), normal(3), normal(5, 2), np.array([2, 0, 0, 2, 0]), 0.3))

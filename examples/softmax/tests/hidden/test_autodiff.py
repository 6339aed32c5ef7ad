from grader.kit.api import same, script

CHAIN = """
    x = Value(a)
    u = Value(0.0, [(x, a)])
    y = Value(0.0, [(u, b)])
    y.backward()
    x.grad, u.grad, y.grad
"""
DIAMOND = """
    x = Value(a)
    u = Value(0.0, [(x, a)])
    (u + Value(0.0, [(u, b), (x, b)])).backward()
    x.grad, u.grad
"""
PRODUCT = """
    x, w = Value(a), Value(b)
    y = x * w * x
    y.backward()
    y.data, x.grad, w.grad
"""
TANH = """
    x = Value(a)
    y = (x + x).tanh()
    y.backward()
    y.data, x.grad
"""

same("autodiff.Value.backward", script(CHAIN, a=1.5, b=-4.0), name="follows a chain")
same(
    "autodiff.Value.backward", script(DIAMOND, a=-0.7, b=3.0), name="adds up the paths through a shared value"
)
same("autodiff.Value.__mul__", script(PRODUCT, a=1.5, b=-4.0), script(PRODUCT, a=0.0, b=2.5))
same("autodiff.Value.tanh", script(TANH, a=-0.4), script(TANH, a=0.9))

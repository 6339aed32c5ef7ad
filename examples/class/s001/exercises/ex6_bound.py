def cell_path_gradient(forget_gates):
    return forget_gates.cumprod(0)[-1]


def bound(max_gate, steps):
    return pow(max_gate, steps)


def proof():
    return """
    claim: g(n) ≤ (9/10)**n
    base:  g(0) = 1 = (9/10)**0
    step:  g(n) = f(n)·g(n-1)
                ≤ (9/10)·g(n-1)            # no gate is above 0.9
                ≤ (9/10)·(9/10)**(n-1)     # induction hypothesis
                = (9/10)**n
    """

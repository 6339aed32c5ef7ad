def clip_gradients(parameters, max_norm):
    live = [p for p in parameters if p.grad is not None]
    total = sum(float(p.grad.norm()) ** 2 for p in live) ** 0.5
    if total > max_norm:
        for p in live:
            p.grad *= max_norm / total
    return total

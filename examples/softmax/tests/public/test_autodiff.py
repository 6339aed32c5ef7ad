from grader.kit.api import check, same, script

same("autodiff.Value.backward", script("x = Value(2.0); y = Value(6.0, [(x, 3.0)]); y.backward(); x.grad"))
same("autodiff.Value.__mul__", script("x = Value(2.0); y = x * Value(5.0); y.backward(); y.data, x.grad"))
same("autodiff.Value.tanh", script("x = Value(0.5); y = x.tanh(); y.backward(); y.data, x.grad"))


@check("autodiff.Value.backward")
def test_backward_adds_up_the_gradients_of_a_value_used_twice(student):
    assert student.script("x = Value(2.0); (x + x).backward(); x.grad") == 2

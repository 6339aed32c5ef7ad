"""Using a student's objects from a test as if they were local, while they stay in the sandbox.

Data crosses by value, and any other object of the student's as a handle. Trust runs one way: the test's end
builds only the kinds that `kinds` lists, unpickles nothing, and answers nothing but calls of the functions
that the test handed over.
"""

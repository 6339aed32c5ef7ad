"""Write grades in the form that an LMS takes back."""

"""One module for each verb of the `grader` command. Each imports what is heavy only when it runs."""

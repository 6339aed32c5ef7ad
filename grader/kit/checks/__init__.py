"""Put a task through its checks."""

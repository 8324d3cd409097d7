// Finds anomalies.

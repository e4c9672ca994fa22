"""What the tests, the demo and the benchmarks share: real services, simulated crowds and small projects."""

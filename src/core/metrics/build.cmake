heddle_registry(metric metrics/metrics.txt metrics)

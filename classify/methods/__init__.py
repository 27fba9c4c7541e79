"""Our own methods, each as an estimator that trains and a scorer that it gives."""

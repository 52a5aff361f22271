"""Measures of models. What runs on executors returns whole numbers, which merge exactly."""

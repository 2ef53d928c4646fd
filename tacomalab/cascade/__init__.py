"""Fahlman and Lebiere's cascade-correlation: the baseline that TACOMA is measured against."""

from .estimators import CascadeClassifier, CascadeRegressor

__all__ = ["CascadeClassifier", "CascadeRegressor"]

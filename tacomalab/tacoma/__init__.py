"""Lange's TACOMA: layers of windowed units, added where the residual error is high."""

from .estimators import TacomaClassifier, TacomaRegressor

__all__ = ["TacomaClassifier", "TacomaRegressor"]

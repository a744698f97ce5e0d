"""Formulas as functions of tensors, with their derivatives."""

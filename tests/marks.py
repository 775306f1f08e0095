"""Marks for the cases of a parametrized test."""

import pytest


def slow_but_the_first(cases):
    """For costly cases that prove one feature in several ways: the default run has one of them."""
    first, *others = cases
    return [first, *(pytest.param(case, marks=pytest.mark.slow) for case in others)]

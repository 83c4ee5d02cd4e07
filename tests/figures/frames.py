"""Answers and frames that several tests of figures and tables use."""

import pandas as pd

FIVE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
SEVEN = [*FIVE[:2], "Somewhat disagree", FIVE[2], "Somewhat agree", *FIVE[3:]]
ODD = pd.DataFrame(
    {
        "a_b & c": [r"\input{secret}", "[1] 50% #1 $x^2$ ~", "*<script>é", "=SUM(A1)"],
        "estimate": [-1.23456789, -0.001, None, 2],
        "p": [1e-9, 0.02954, None, 1],
        "n": 10,
        "dropped": 2,
    }
)
BALANCED = pd.DataFrame({"ai": ["a"] * 10 + ["b"] * 10, "score": [*range(10), *range(5, 25, 2)]})

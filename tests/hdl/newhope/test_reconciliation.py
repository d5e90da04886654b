from functools import partial

import numpy as np

from dse.designs.reconcile import Reconcile
from dse.sim import compiled


def ask(design, **request):
    return design.answer(request, partial(compiled.run, design.netlist()))


def columns(cases, name):
    return np.array([case[name] for case in cases]).T.ravel().tolist()


def test_helprec_matches_the_authors_cases_ties_included(vectors):
    cases = vectors("newhope_usenix")["helprec_cases"]
    assert "coset_tie" in columns(cases, "kind")
    x, dither = columns(cases, "x"), columns(cases, "dither")
    answer = ask(Reconcile(role="bob", copies=2), op="helprec", x=x, dither=dither)
    assert (answer["r"], answer["key_bits"]) == (columns(cases, "r"), columns(cases, "key_bit"))


def test_rec_matches_the_authors_cases_ties_included(vectors):
    known = vectors("newhope_usenix")
    cases = known["rec_cases"] + known["helprec_cases"]
    assert "decode_tie" in columns(cases, "kind")
    answer = ask(Reconcile(), op="rec", x=columns(cases, "x"), r=columns(cases, "r"))
    assert answer["key_bits"] == columns(cases, "key_bit")


def test_two_copies_take_an_odd_number_of_groups():
    answer = ask(Reconcile(role="bob", copies=2), op="helprec", x=[0] * 4, dither=[0])
    assert (answer["r"], answer["key_bits"]) == ([0] * 4, [1])

import pandas as pd
import pytest

import dse
from dse.analysis.pick import pick
from dse.studies import ntt_space
from dse.studies.explorer import Explorer, Question

HEADER = "name,device,tool,ring,luts,ffs,dsps,brams,fmax_mhz,cycles\n"


@pytest.fixture(scope="module")
def shipped():
    return dse.load_results()


@pytest.fixture
def mine():
    """A made-up core for ML-KEM with an area of 1,000 and a time of 2 µs."""
    counts = {"luts": 500, "ffs": 500, "dsps": 1, "brams": 1, "cycles": 400, "fmax_mhz": 200}
    where = {"target": "ecp5", "device": "LFE5U-85F-8", "problem": "ntt n=256 q=3329 root=17"}
    row = {"design": "my & core", **where, "status": "ok", "checked": "rtl netlist", **counts}
    return pd.DataFrame([row | {"format_version": 2}])


def test_the_table_holds_every_source_and_the_usual_figures(mine, tmp_path):
    rows = "Theirs,Artix-7 XC7A100T,Vivado,kyber,800,800,2,2,250,500\n"
    rows += "Other,xc7,ISE,newhope,1,1,1,1,1,1"
    (tmp_path / "papers.csv").write_text(HEADER + rows)
    [found] = dse.compare(mine, published=tmp_path / "papers.csv", out=tmp_path / "out")
    table = found.frame.set_index("core")
    assert [*dict.fromkeys(table["source"])] == ["own", "built in", "open", "published"]
    figures = ["slices", "time_us", "throughput", "area_time_default", "area_time_occupied"]
    assert table.loc["my & core", figures].tolist() == [250, 2, 500, 2000, 1500]
    assert table.loc["Theirs", [*figures, "area_time_ens"]].tolist() == [
        200,
        2,
        500,
        3400,
        2600,
        1400,
    ]
    assert "Other" not in table.index
    assert pd.isna(table.at["CRYSTALS MDC, ×7 (pipelined)", "time_us"])
    [latex] = (tmp_path / "out").glob("*.tex")
    assert r"my \& core & 500 & 500" in latex.read_text()
    assert r"\emph{Published: Artix-7 XC7A100T, Vivado}" in latex.read_text()


def test_only_its_own_files_are_written_over(mine, tmp_path):
    for _ in range(2):
        dse.compare(mine, out=tmp_path)
    [latex] = tmp_path.glob("*.tex")
    latex.write_text("edited")
    with pytest.raises(dse.BadInput, match="edited since"):
        dse.compare(mine, out=tmp_path)
    assert latex.read_text() == "edited"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,luts\nTheirs,3", "device"),
        (HEADER + "Theirs,,Vivado,kyber,1,1,1,1,1,1", "Theirs has no device"),
        (HEADER + "Theirs,xc7,Vivado,kyber,-1,1,1,1,1,1", "luts=-1"),
        (HEADER + "Theirs,xc7,Vivado,kybre,1,1,1,1,1,1", "unknown ring"),
        (HEADER + "Theirs,xc7,Vivado,,1,1,1,1,1,1", "add columns that say which"),
    ],
)
def test_a_bad_published_row_is_named(mine, tmp_path, text, cause):
    (tmp_path / "papers.csv").write_text(text)
    other = mine.assign(problem="ntt n=1024 q=12289 root=7", design="second")
    with pytest.raises(dse.BadInput, match=cause):
        dse.compare(mine, other, published=tmp_path / "papers.csv")


def test_a_verified_core_competes_in_pick_the_explorer_and_the_notebook(mine, shipped, tmp_path):
    mine.to_csv(tmp_path / "mine.csv", index=False)
    both = pd.concat([shipped, dse.load_results(tmp_path / "mine.csv")], ignore_index=True)
    assert pick("ntt", {"ring": "kyber"}, results=both, examined=0).rows[0]["design"] == "my & core"
    ranking = Explorer(both).rank(Question(ring="kyber"))
    assert (ranking.winner, ranking.export_command()) == ("my & core", "")
    for figure in (ranking.plot(), ntt_space.front(both, "ml-kem")):
        assert "my & core" in [text.get_text() for text in figure.legends[0].texts]

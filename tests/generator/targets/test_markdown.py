"""The pages, as a Markdown parser reads them."""

import html
import itertools
import json
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from genop.ops import sources
from genop.targets.markdown.escaping import cell, inline, prose
from tests.generator.targets.test_custom_ops import TEXT_LIBRARIES
from tests.support import ROOT, snapshot

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TABLE = "table thead tbody tr th td"
MARKUP = [
    *"`|*_\\<>&#[]()!~-+=\n\r\t\0 a1.:",
    *("```", "\n\n", "\n    ", "<script>", "&lt;", "[a](b)", "---", "<!--", "1. "),
    *(
        "\n## ",
        "\n* ",
        "\n  - ",
        "\n===",
        "a|b\n-|-\n",
        "\nArgs:\n  ",
        "\nx: ",
        "\n>>>",
    ),
    *("[a]: b", "<a:b>", "\n~~~\n", "{{", "\n  y: "),
]
texts = st.lists(st.sampled_from(MARKUP), max_size=12).map("".join)


def shown(markdown, allowed):
    """The characters that a reader sees, given that only some tags may appear."""
    page = RENDERER.render(markdown)
    assert set(re.findall(r"</?([^\s>]+)", page)) <= set(allowed.split())
    return visible(html.unescape(re.sub("<[^>]*>", "", page)))


def visible(text):
    return re.sub(r"[\s`]", "", text.replace("\0", "\\x00").replace("\\r", ""))


def without_marks(text):
    """Less the characters that may have marked a list, a heading, a table or code."""
    return re.sub(r"[-+*#=|:~\\1.)]", "", text)


@settings(max_examples=2000)
@given(texts)
def test_text_stays_text_in_a_description_and_in_a_cell(text):
    expected = without_marks(visible(text))
    description = shown(prose(text), f"p code pre h3 ul ol li {TABLE}")
    assert without_marks(description) == expected
    table = f"| |\n|---|\n| {cell(text)} |"
    assert without_marks(shown(table, f"code br {TABLE}")) == expected
    if "```" not in text:
        assert shown(inline(text), "p code") == visible(text)


def rendered(markdown):
    return re.sub(r">\s+<", "><", RENDERER.render(markdown)).strip()


def code(text, language=""):
    attribute = f' class="language-{language}"' if language else ""
    return f"<pre><code{attribute}>{html.escape(text, False)}\n</code></pre>"


def bullets(*items):
    return f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "  \n"], ids=repr)
@pytest.mark.parametrize(
    "text, expected",
    [
        ("# Use\nCall it.", "<h3>Use</h3><p>Call it.</p>"),
        ("One.\n###### Use: ##\ntwo", "<p>One.</p><h3>Use</h3><p>two</p>"),
        ("Use\n===\none\n\nMore\n---", "<h3>Use</h3><p>one</p><h3>More</h3>"),
        ("# x is 1\nf(x)", "<p># x is 1 f(x)</p>"),
        ("#hash and ##ness", "<p>#hash and ##ness</p>"),
        (
            "Raises:\n  A: one\n    two\n  B: three",
            "<p>Raises:</p>" + bullets("A: one two", "B: three"),
        ),
        ("One.\nRaises:\n\tA: two", "<p>One.</p><p>Raises:</p>" + bullets("A: two")),
        (
            "Returns:\n    One\n    two.\n\n    Three.",
            "<p>Returns:</p><p>One two.</p><p>Three.</p>",
        ),
        ("Args: none\nReturns: one", "<p>Args: none</p><p>Returns: one</p>"),
        (":param a: one\n:returns: two", "<p>:param a: one</p><p>:returns: two</p>"),
        ("a: one\n  two\nb: three", bullets("a: one two", "b: three")),
        ("  a: one\ntwo\n  b: three", bullets("a: one two", "b: three")),
        ("Example:\n  f(x)\n  g(x)", "<p>Example:</p>" + code("f(x)\ng(x)")),
        (
            "Example:\n    So:\n    ```c\n    f;\n    ```\n    End.",
            f"<p>Example:</p><p>So:</p>{code('f;', 'c')}<p>End.</p>",
        ),
        ("* One\n>>> f(\n...   1)\n2", bullets("One") + code(">>> f(\n...   1)\n2")),
        (
            "So:\n\n    if a:\n\n        b\n\n    c",
            "<p>So:</p>" + code("if a:\n\n    b\n\nc"),
        ),
        ("~~~c++\n## a\n~~~", code("## a", "c++")),
        ("````\n```\nArgs:\n  a: b\n````", code("```\nArgs:\n  a: b")),
        ("* a\n  - b\n* c", bullets("a\n" + bullets("b"), "c")),
        ("3) a\n4) b", '<ol start="3"><li>a</li><li>b</li></ol>'),
        ("1. a\n2. b\n4. c", bullets("1. a", "2. b", "4. c")),
        ("1. a\n1. b", "<ol><li>a</li><li>b</li></ol>"),
        ("(a) one\n(b) two", bullets("(a) one", "(b) two")),
        ("* One.\n\n    Two.", bullets("One.") + "<p>Two.</p>"),
        (
            "So:\na | b\n--|--\n1 | 2\nEnd.",
            "<p>So:</p><table><thead><tr><th>a</th><th>b</th></tr></thead><tbody><tr><td>1</td><td>2</td></tr></tbody></table><p>End.</p>",
        ),
        ("a   b\n=== ===\n1   2", code("a   b\n=== ===\n1   2")),
        ("[a](https://b), ``c``", "<p>a (https://b), <code>c</code></p>"),
        ("`[a](https://b)`", "<p><code>[a](https://b)</code></p>"),
    ],
)
def test_structure(text, expected, line_end):
    assert rendered(prose(text.replace("\n", line_end))) == expected


def test_no_text_is_a_directive_of_mkdocstrings():
    assert prose("::: os") == r"\::: os"


def outline(page):
    tokens = RENDERER.parse(page)
    pairs = itertools.pairwise(tokens)
    return [(a.tag, b.content) for a, b in pairs if a.type == "heading_open"]


def descriptions(page):
    """The last cell of each row of an argument or a result, by its name."""
    rows = re.findall(r"<tr><td><code>(\w+)</code>(.*?)</td></tr>", rendered(page))
    return {name: cells.rpartition("<td>")[2] for name, cells in rows}


@pytest.fixture
def page(generate, tmp_path):
    """The page of an op with the inputs a and b, an attr k and the output y."""

    def invoke(description, *flags, summary="Mixes.", b=""):
        (tmp_path / "ops.pbtxt").write_text(f"""op {{
          name: "Mix" summary: {json.dumps(summary)}
          description: {json.dumps(description)}
          input_arg {{ name: "a" type_attr: "T" }}
          input_arg {{ name: "b" type_attr: "T" description: "{b}" }}
          output_arg {{ name: "y" type_attr: "T" }}
          attr {{ name: "T" type: "type" }} attr {{ name: "k" type: "int" }}
        }}""")
        generate("--target", "markdown", *flags)
        return (tmp_path / "pkg" / "mix.md").read_text()

    return invoke


@pytest.mark.parametrize("margin", ["", "  ", "      ", "\t"], ids=repr)
@pytest.mark.parametrize(
    "text",
    [
        "Args:\n  a: One\n    two.\n  b: Three.\n  k: Four.\n\nReturns:\n  y: Five.",
        "Args:\r\n  a: One\r\n    two.\r\n  b: Three.\r\n  k: Four.\r\n"
        "Returns:\r\n  Five.",
        "Inputs:\na: One\ntwo.\nb: Three.\nAttrs:\nk: Four.\nOutputs:\ny: Five.",
        "## Arguments\n\n* `k`: Four.\n* `a`: One two.\n\n* `b`: Three.\n\n"
        "## Returns\n\n- y: Five.",
        "Parameters\n---\na :\n  One two.\nb : Three.\nk : Four.\n\n"
        "Returns\n---\ny : Five.",
    ],
    ids=["google", "crlf", "flush", "markdown", "numpy"],
)
def test_entries_move_to_their_rows(page, text, margin):
    actual = page(textwrap.indent(f"More.\n\n{text}", margin))
    expected = {"a": "One two.", "b": "Three.", "k": "Four.", "y": "Five."}
    assert descriptions(actual) == expected
    assert "</a></p><p>More.</p><h2>Signature</h2>" in rendered(actual)


def test_an_entry_without_a_free_row_stays_in_the_description(page):
    actual = page("Args:\n  gone: One.\n  b: Two.\n  T: Three.\n  k: Four.", b="Mine.")
    assert descriptions(actual) == {"a": "", "b": "Mine.", "k": "Four.", "y": ""}
    assert bullets("gone: One.", "b: Two.", "T: Three.") in rendered(actual)


def test_a_misnamed_entry_moves_only_if_the_others_show_its_place(page):
    rows = descriptions(page("Args:\n  a: One.\n  c: Two.\n  k: Three."))
    assert rows["b"] == "c: Two."
    for names in "cak", "acd", "ac", ["a", "name", "k"]:
        text = "Args:" + "".join(f"\n  {name}: Text." for name in names)
        assert descriptions(page(text))["b"] == ""


def test_a_section_in_code_stays_there(page):
    actual = page("```\nArgs:\n  a: One.\n```")
    assert (
        code("Args:\n  a: One.") in rendered(actual) and not descriptions(actual)["a"]
    )


def test_a_description_that_is_only_code_stays_code(page):
    assert code("mix(a, b)") in rendered(page("    mix(a, b)"))


def test_an_api_def_may_have_sections_too(page, tmp_path):
    (tmp_path / "api.pbtxt").write_text(r"""op {
      graph_op_name: "Mix" in_arg { name: "a" rename_to: "left" }
      description: "    Args:\n      left: One."
    }""")
    assert descriptions(page("", "--api-def", "api.pbtxt"))["left"] == "One."


@pytest.mark.parametrize("summary, start", [("# Mixing", ""), ("Mixing", "======\n")])
def test_an_ops_headings_stand_below_the_pages_own(page, summary, start):
    actual = page(f"{start}# Results\n\nOne.\n\nTwo\n===", summary=summary)
    assert "</h1><p>Mixing</p>" in rendered(actual) and "=" * 3 not in actual
    assert outline(actual) == [
        ("h1", "`mix`"),
        ("h2", "Description"),
        ("h3", "Results"),
        ("h3", "Two"),
        ("h2", "Signature"),
        ("h2", "Arguments"),
        ("h2", "Results"),
    ]


def test_a_docstring_has_each_section_once(cli):
    ops = ROOT / "tests" / "golden" / "pages" / "ops.pbtxt"
    shown = cli("show", "FoldTokens", "--ops", ops).stdout
    assert shown.count("Returns:") == shown.count("Whether each differs") == 1
    assert "Raises:\n  InvalidArgument: If" in shown


@pytest.mark.slow
def test_the_pages_of_tensorflow_text(cli, tmp_path):
    flags = [part for path in TEXT_LIBRARIES for part in ("--op-library", path)]
    cli("dump", "text.pb", *flags)
    cli("generate", "--target", "markdown", "--ops", "text.pb", "--out", "pkg")
    pages = [data.decode() for data in snapshot(tmp_path / "pkg").values()]
    with_sections = 0
    for op in sources.from_file(tmp_path / "text.pb").op_defs:
        [page] = (page for page in pages if f"The op `{op.name}`." in page)
        text = html.unescape(re.sub("<[^>]*>", " ", RENDERER.render(page)))
        written = set(re.findall(r"\w+", f"{op.summary} {op.description}"))
        assert written - {"Args", "Returns", "python"} <= {*re.findall(r"\w+", text)}
        assert not re.search(r"Args:|Returns:|# Example|```|\]\(", text), op.name
        examples = [("h3", "Example")] * op.description.count("### Example")
        assert [each for each in outline(page) if each[0] == "h3"] == examples
        if "Args:" in op.description:
            with_sections += 1
            rows = descriptions(page)
            assert all(rows[arg.name] for arg in (*op.input_arg, *op.output_arg))
    assert with_sections == 10


def test_formulas_become_math_that_holds_no_markup(generate, tmp_path):
    (tmp_path / "ops.pbtxt").write_text(r"""op {
      name: "Norm" summary: "Gives \\\\(|x| < \\sqrt{y}\\\\) for `x`, not $5 or $6."
      description: "$$\\beta_{step_size} = [a](b) <i>$$\nand $$var -= lr * grad$$"
      output_arg { name: "y" type: DT_FLOAT description: "It is $|x|^2$." }
    }""")
    generate("--target", "markdown")
    page = (tmp_path / "pkg" / "norm.md").read_text()
    for expected in (
        r"Gives $\vert x\vert \lt \sqrt{y}$ for `x`, not \$5 or \$6.",
        "$$\n" r"\beta_{step\_size} = [a] (b) \lt i\gt" "\n$$",
        "```\nvar -= lr * grad\n```",
        r"| It is $\vert x\vert ^2$. |",
    ):
        assert expected in page


def test_the_index_links_every_page_even_for_an_op_called_index(generate, tmp_path):
    with (tmp_path / "ops.pbtxt").open("a") as file:
        file.write('op { name: "Index" }')
    generate("--target", "markdown")
    links = re.findall(r"\]\((.*?)\)", (tmp_path / "pkg" / "index.md").read_text())
    assert links == ["idle.md", "index_.md", "scale.md"]
    assert {p.name for p in tmp_path.glob("pkg/*.md")} == {"index.md", *links}


def test_edited_and_stale_pages_are_found_and_put_right(generate, tmp_path):
    generate("--target", "markdown")
    with (tmp_path / "pkg" / "scale.md").open("a") as file:
        file.write("An edit.")
    flags = "--target", "markdown", "--exclude", "Idle"
    report = generate(*flags, "--check", status=1).stdout
    assert "changed: pkg/scale.md" in report and "stale: pkg/idle.md" in report
    generate(*flags)
    generate(*flags, "--check")

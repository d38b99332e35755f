import html
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from genop.targets.markdown.escaping import inline, prose

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = [
    *"`|*_\\<>&#[]()!~-+=\n\r\t\0 a1.",
    *("```", "\n\n", "\n    ", "<script>", "&lt;", "[a](b)", "---", "<!--", "1. "),
]
texts = st.lists(st.sampled_from(MARKUP), max_size=12).map("".join)


def shown(markdown, allowed):
    """The characters that a reader sees, given that only some tags may appear."""
    page = RENDERER.render(markdown)
    assert set(re.findall(r"</?([^\s>]+)", page)) <= set(allowed.split())
    return visible(html.unescape(re.sub("<[^>]*>", "", page)))


def visible(text):
    return re.sub(r"[\s`]", "", text.replace("\0", "\\x00").replace("\\r", ""))


@given(texts)
def test_text_stays_text_in_a_paragraph_and_in_a_cell(text):
    assert shown(prose(text), "p code pre br") == visible(text)
    assert shown(inline(text), "p code") == visible(text)
    table = f"| |\n|---|\n| {inline(text)} |"
    assert shown(table, "table thead tbody tr th td code") == visible(text)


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

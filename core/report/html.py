"""A report as one page that needs nothing else, and can ask for nothing else."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from importlib.resources import files

from loopdeck.core.report.model import Cell, Column, Report, Table


def as_html(report: Report) -> str:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(report.title)}</title>\n<style>{style}</style>\n</head>\n<body>\n<main>",
        *_opening(report),
        *(line for table in report.tables for line in _section(table)),
        f"<footer>{escape(report.footer)}</footer>\n</main>\n</body>\n</html>\n",
    ]
    return "\n".join(lines)


def _opening(report: Report) -> Iterator[str]:
    yield f'<header>\n<p class="brand">loopdeck report</p>\n<h1>{escape(report.title)}</h1>'
    for n, (label, text, tone) in enumerate([report.standing, *report.notices]):
        kind = "notice" if n else "notice standing"
        yield f'<p class="{kind} {tone}"><b>{escape(label)}</b> <span>{escape(text)}</span></p>'
    yield "<dl>"
    for name, cell in report.facts:
        yield f"<div><dt>{escape(name)}</dt><dd>{_content(cell)}</dd></div>"
    yield "</dl>\n</header>"


def _section(table: Table) -> Iterator[str]:
    yield f"<section>\n<h2>{escape(table.title)}</h2>"
    if table.summary:
        yield f'<p class="summary">{escape(table.summary)}</p>'
    if table.rows:
        # On a phone a table of four columns still fits, unless one holds sentences.
        chart = any(cell.share is not None for cell in table.rows[0])
        heads = "".join(f'<th class="{c.kind}">{escape(c.title)}</th>' for c in table.columns)
        yield f'<table class="{"chart" if chart else "cards"}">'
        yield f"<thead><tr>{heads}</tr></thead>\n<tbody>"
        for row in table.rows:
            yield f"<tr>{''.join(map(_cell, table.columns, row))}</tr>"
        yield "</tbody>\n</table>"
    yield "</section>"


def _cell(column: Column, cell: Cell) -> str:
    kind = column.kind + " state" * bool(cell.tone)
    return f'<td class="{kind}" data-label="{escape(column.title)}">{_content(cell)}</td>'


def _content(cell: Cell) -> str:
    text = escape(cell.text)
    if cell.code and text:
        text = f"<code>{text}</code>"
    if cell.tone:
        text = f'<span class="pill {cell.tone}">{text}</span>'
    if cell.share is not None:  # the policy allows no style attribute, and this prints too
        bar = f'<rect width="{cell.share:.1%}" height="100%" rx="4"/>'
        text = f'<span class="bar"><svg aria-hidden="true">{bar}</svg><span>{text}</span></span>'
    note = f"<small>{escape(cell.note)}</small>" if cell.note else ""
    return text + note + (f"<pre>{escape(cell.log)}</pre>" if cell.log else "")

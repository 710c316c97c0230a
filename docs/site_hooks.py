"""MkDocs hooks that bring the README, the changelog and the linked programs into the site.

The Markdown links to files as they lie in the repository, so that it reads well without the site.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
TOP_PAGES = (ROOT / "README.md", ROOT / "CHANGELOG.md")
LINK = re.compile(r"(?<=\]\()(?!https?:|#)[^)#]+")


def place_in_site(path: Path) -> str:
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return path.relative_to(ROOT).as_posix().removesuffix(".md") + ".md"


def target_of(link: str, page: Path) -> Path:
    return Path(os.path.normpath(page.parent / link))


def as_markdown(path: Path) -> str:
    text = path.read_text("utf-8")
    if path in TOP_PAGES:
        return text
    return f"# `{path.relative_to(ROOT).as_posix()}`\n\n````{path.suffix[1:]}\n{text}````\n"


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = (*TOP_PAGES, *DOCS.glob("*.md"))
    linked = {target_of(link, p) for p in pages for link in LINK.findall(p.read_text("utf-8"))}
    for path in sorted({*TOP_PAGES, *linked}):
        if path.is_file() and not path.is_relative_to(DOCS):
            files.append(File.generated(config, place_in_site(path), content=as_markdown(path)))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if "/" in page.file.src_uri:  # A program, which has no links.
        page.meta["search"] = {"exclude": True}  # Whole programs would crowd out the manual.
        return markdown
    source = (ROOT if page.file.generated_by else DOCS) / page.file.src_uri
    return LINK.sub(lambda link: place_in_site(target_of(link[0], source)), markdown)

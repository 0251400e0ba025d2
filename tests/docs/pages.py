"""Takes the code blocks out of the manual's pages, so that tests use the very text that readers see.

A page's `cpp` blocks, in order, are the body of one function. A block fenced `cpp global` goes before it, in
the page's namespace. A block with `int main` is a whole program. `#include` lines are hoisted.
"""

import argparse
import re
import sys
from dataclasses import dataclass
from pathlib import Path

FENCED = re.compile(r"^ *```(.*)\n((?:.*\n)*?) *```$", re.MULTILINE)
INCLUDE = re.compile(r"^ *#include .*", re.MULTILINE)
MAIN = re.compile(r"^int main\((.*?)\)", re.MULTILINE)

PROLOGUE = """\
#undef NDEBUG
#include <hmmkit/hmmkit.hpp>
#include <cassert>
#include <iostream>
#include <random>
#include <string_view>
#include <vector>
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-local-typedefs"
"""


@dataclass
class Block:
    page: Path
    line: int
    words: list[str]  # what follows the opening fence
    text: str

    def placed(self, text, lines_down=0):
        """`text`, marked so that errors and assertions point into the page."""
        return f'#line {self.line + lines_down} "{self.page.as_posix()}"\n{text}\n'

    def includes(self):
        found = INCLUDE.finditer(self.text)
        return [self.placed(line[0], self.text.count("\n", 0, line.start())) for line in found]

    def code(self):
        text = INCLUDE.sub("", self.text)
        if main := MAIN.search(text):  # inside a namespace, main no longer returns 0 unasked
            end = text.find("\n}", main.end()) + 1 or text.rindex("}")
            text = f"{text[:end]}return 0;{text[end:]}"
        return self.placed(text)


def read_blocks(page):
    text = page.read_text(encoding="utf-8")
    found = FENCED.finditer(text)
    return [Block(page, text.count("\n", 0, each.start(2)) + 1, each[1].split(), each[2]) for each in found]


def page_namespace(name, blocks):
    """A namespace whose `run_page` runs all the blocks of one page."""
    outside, body, calls = [], [], []
    for block in blocks:
        if main := MAIN.search(block.text):
            program = f"program_{block.line}"
            outside.append(f"namespace {program} {{\n{block.code()}}}\n")
            calls.append(f"if (const int status = {program}::main({main[1] and '1, argv'})) return status;\n")
        else:
            (outside if "global" in block.words else body).append(block.code())
    return (
        f"namespace {name} {{\n{''.join(outside)}void run_blocks() {{\n{''.join(body)}}}\n"
        f"int run_page([[maybe_unused]] char** argv) {{\nrun_blocks();\n{''.join(calls)}return 0;\n}}\n}}\n"
    )


def write_program(arguments):
    includes, namespaces, choices = [], [], []
    for page in arguments.pages:
        blocks = [block for block in read_blocks(page) if block.words[:1] in (["cpp"], ["c++"])]
        if not blocks:
            sys.exit(f"{page}: found no whole cpp block")
        name = "page_" + re.sub(r"\W", "_", page.stem)
        includes += [line for block in blocks for line in block.includes()]
        namespaces.append(page_namespace(name, blocks))
        choices.append(f'if (page == "{page.name}") return {name}::run_page(no_arguments);\n')
    main = (
        'int main(int argc, char** argv) {\nconst std::string_view page = argc == 2 ? argv[1] : "";\n'
        f"char* no_arguments[] = {{argv[0], nullptr}};\n{''.join(choices)}"
        'std::cerr << "The argument must be the name of a page\\n";\nreturn 2;\n}\n'
    )
    source = "".join([PROLOGUE, *includes, *namespaces, main])
    if not arguments.out.exists() or arguments.out.read_text(encoding="utf-8") != source:
        arguments.out.write_text(source, encoding="utf-8")


def print_block(arguments):
    found = [block for block in read_blocks(arguments.page) if block.words == arguments.words]
    if len(found) != 1:
        sys.exit(f"{arguments.page} has {len(found)} blocks fenced '{' '.join(arguments.words)}', not one")
    sys.stdout.write(found[0].text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    program = commands.add_parser("program", help="write a program that runs the page named as its argument")
    program.add_argument("out", type=Path)
    program.add_argument("pages", type=Path, nargs="+")
    program.set_defaults(run=write_program)
    block = commands.add_parser("block", help="print the block that has these words after its fence")
    block.add_argument("page", type=Path)
    block.add_argument("words", nargs="+")
    block.set_defaults(run=print_block)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()

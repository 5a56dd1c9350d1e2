"""Which Rust files each one imports. A name counts for the file that defines it, not for a module
that only passes it on."""

import re
from pathlib import Path

USE = re.compile(r"^ *(pub(?:\([^)]*\))? )?use ([^;$]+);", re.M)
# A macro's `$crate` paths belong to the file that expands it.
PATH = re.compile(r"(?<![\w:.$])(\w+(?:::\w+)+)")


def paths_in(tree):
    """The paths of a `use` tree, each with the name that it brings in."""
    stack, path, found = [], [], []
    for token in [*re.findall(r"\w+ as \w+|\w+|[{},*]", tree), ","]:
        if token == "{":
            stack.append(path)
            path = list(path)
        elif token in ",}":
            if path != (stack[-1] if stack else []):
                last, _, alias = path[-1].partition(" as ")
                whole = path[:-1] if last == "self" else [*path[:-1], last]
                found.append((alias or whole[-1], tuple(whole)))
            if token == "}":
                stack.pop()
            path = list(stack[-1]) if stack else []
        else:
            path.append(token)
    return found


class Crate:
    def __init__(self, root: Path):
        self.files, self.code, self.uses = {}, {}, {}
        for file in root.rglob("*.rs"):
            parts = file.relative_to(root).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
            if {"bin", "tests", "testing", "properties"} & set(parts):
                continue
            text = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
            text = re.sub(r'//.*|"(?:\\.|[^"\\])*"|\'"\'', "", re.sub(r"\\\n", "", text))
            self.files[module] = file.relative_to(root)
            self.code[module] = re.sub(r"pub\(in [\w:]+\)", "", USE.sub("", text))
            self.uses[module] = [
                (bool(public), name, path)
                for public, tree in USE.findall(text)
                for name, path in paths_in(tree)
            ]

    def home(self, module, path):
        """The module that `path` leads to, or that defines what it names."""
        for place, name in enumerate(path):
            brought = [to for _, known, to in self.uses[module] if known == name and to != (name,)]
            if name == "crate":
                module = ()
            elif name == "super":
                module = module[:-1]
            elif (*module, name) in self.files and not (brought and place == len(path) - 1):
                module = (*module, name)
            elif brought and (place or brought[0][0] != name):
                return self.home(module, brought[0] + path[place + 1 :])
            elif name != "self":
                return module if place else None
        return module

    def imports(self, module):
        code = self.code[module]
        paths = [tuple(path.split("::")) for path in PATH.findall(code)]
        paths += [
            path
            for public, name, path in self.uses[module]
            if not public or re.search(rf"(?<!mod )\b{name}\b", code)
        ]
        return {self.home(module, path) for path in paths} - {module, None}

"""Fingerprints of the code and the libraries that make an artifact.

Barkwave's modules and a project's own count by their text, and libraries by their version.
Nothing is imported to find them.
"""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Container
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
#: The module that runs every outside method, and so is part of its code.
ADAPTERS = "barkwave.study.outside"

#: Imported name → distribution, for the libraries whose minor version can change a result.
LIBRARIES = {
    "ai_edge_litert": "ai-edge-litert",
    "av": "av",
    "matplotlib": "matplotlib",
    "numba": "numba",
    "numpy": "numpy",
    "onnxruntime": "onnxruntime",
    "pandas": "pandas",
    "pywt": "PyWavelets",
    "scipy": "scipy",
    "seaborn": "seaborn",
    "sklearn": "scikit-learn",
    "skops": "skops",
    "soundfile": "soundfile",
    "soxr": "soxr",
    "torch": "torch",
}

#: Barkwave's files are formatted, so this finds their imports far sooner than parsing them whole.
_IMPORT = re.compile(r"^ *(from \S+ import (?:\([^)]*\)|.*)|import [\w.]+)", re.MULTILINE)
#: The text of each project module that has been reached, as it was first read.
_project_sources: dict[str, str] = {}
_distributions = cache(metadata.packages_distributions)


@cache
def sources() -> dict[str, str]:
    """The text of each of barkwave's modules. A page's template counts as "its.module:html"."""
    files = sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.html")])
    return {_name(path): _read(path) for path in files}


def _name(path: Path) -> str:
    module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    return module if path.suffix == ".py" else f"{module}:html"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


@cache
def minor_version(library: str) -> str | None:
    try:
        return ".".join(metadata.version(LIBRARIES[library]).split(".")[:2])
    except metadata.PackageNotFoundError:
        return None


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def installation_digest() -> str:
    """Changes with any of the package's code and any library that matters."""
    return digest(sources(), [minor_version(library) for library in LIBRARIES])


@cache
def code_digest(module: str) -> str:
    """Changes with a module, the modules that it imports, and the libraries that these use."""
    reached, texts = _reached(module), sources() | _project_sources
    versions = {library: minor_version(library) for library in libraries_of(module)}
    # A library that a recipe names, or one that barkwave does not know, counts to the last digit.
    others = {_top(name) for name in _outside(module) if not is_project_file(_file(name))}
    for library in sorted(others - (LIBRARIES.keys() - {_top(module)})):
        names = [LIBRARIES[library]] if library in LIBRARIES else _distributions().get(library, [])
        versions[library] = " ".join(sorted(map(metadata.version, names)))
    return digest([(name, texts[name]) for name in sorted(reached & texts.keys())], versions)


def libraries_of(module: str) -> list[str]:
    """Those of `LIBRARIES` that a module imports, itself or through other modules."""
    return sorted(set(map(_top, _reached(module))) & LIBRARIES.keys())


def files_behind(module: str) -> list[Path]:
    """The files outside barkwave whose change can change a module's `code_digest`.

    They are the project's sources, and for each library a file that an upgrade replaces.
    """
    return sorted(map(_file, _outside(module)))


def packages_behind(module: str) -> set[str]:
    """The top-level names of the modules that `files_behind` lists."""
    return set(map(_top, _outside(module)))


def is_project_file(path: Path) -> bool:
    """Whether a module's file belongs neither to barkwave, nor to Python, nor to a library."""
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    built_in = {PACKAGE, Path(os.__file__).parent}.intersection(path.parents)
    return path.is_file() and not installed and not built_in


def _top(module: str) -> str:
    return module.partition(".")[0]


def _outside(module: str) -> set[str]:
    """The modules that an outside method is made of, or that its sources import."""
    if _top(module) == "barkwave":
        return set()
    names = _with_parents({module})
    names = names.union(*map(_imports, _reached(module) & _project_sources.keys()))
    ignored = {"barkwave", *sys.stdlib_module_names} - _project_sources.keys()
    return {name for name in names if _top(name) not in ignored and _file(name).is_file()}


@cache
def _reached(module: str) -> set[str]:
    """A module and all that it imports. What a library imports is not followed.

    Asking about a module that may be the project's puts the working directory on Python's path.
    """
    modules, pending, ours = set[str](), {module}, _top(module) == "barkwave"
    if not ours:
        pending = {ADAPTERS, *_with_parents(pending)}
        if _top(module) not in LIBRARIES and (project := str(Path.cwd())) not in sys.path:
            sys.path.insert(0, project)
    while pending:
        modules |= pending
        followed = pending & sources().keys() if ours else pending
        pending = set().union(*map(_imports, followed)) - modules
    return modules


@cache
def _imports(module: str) -> set[str]:
    if module in sources() and not module.endswith(":html"):
        return {f"{module}:html"} | _imported("\n".join(_IMPORT.findall(sources()[module])), "")
    if _top(module) == "barkwave" or not is_project_file(file := _file(module)):
        return set()
    text = _project_sources[module] = _read(file)
    with suppress(SyntaxError, ValueError, ImportError):  # Importing the module reports these.
        names = _imported(text, module if file.stem == "__init__" else module.rpartition(".")[0])
        # A package such as barkwave.features hands out the classes of all its modules.
        packages = tuple(f"{name}." for name in names if f"{name}.__init__" in sources())
        return _with_parents(names) | {name for name in sources() if name.startswith(packages)}
    return set()


def _imported(text: str, package: str) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
    return names


def _with_parents(modules: set[str]) -> set[str]:
    return {name.rsplit(".", cut)[0] for name in modules for cut in range(name.count(".") + 1)}


@cache
def _file(module: str) -> Path:
    """Where Python would find a module. The path is no file if there is no such module."""
    top, *rest = module.split(".")
    spec = find_spec(top) if top != "__main__" else None
    if spec and spec.has_location and not rest:
        return Path(str(spec.origin))
    folders = [Path(each, *rest) for each in (spec and spec.submodule_search_locations) or ()]
    files = [file for each in folders for file in (each / "__init__.py", each.with_suffix(".py"))]
    return next(filter(Path.is_file, files), Path())


def source_digests() -> dict[str, str]:
    """A digest for each of barkwave's modules, and for each project module reached so far."""
    return {name: digest(text) for name, text in (sources() | _project_sources).items()}


def edited(planned: dict[str, str], modules: Container[str]) -> str | None:
    """One of the loaded `modules` whose file no longer has its `planned` digest."""
    for name, expected in planned.items():
        module, _, suffix = name.partition(":")
        if module in modules:
            path = _file(module).with_suffix(".html") if suffix else _file(module)
            if not path.is_file() or _file_digest(path, path.stat().st_ctime_ns) != expected:
                return module
    return None


@cache
def _file_digest(path: Path, _version: int) -> str:
    return digest(_read(path))

import ast
import re
import sys
from importlib.metadata import packages_distributions


def test_every_library_that_is_imported_is_required(pytestconfig):
    root, ours, imported = pytestconfig.rootpath, ("dataset_prep", "recbole_fine"), set()
    for path in (path for package in ours for path in (root / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
                imported |= {name.partition(".")[0] for name in names}
    for_users = re.sub(r'"dev": \[.*?\]', "", (root / "setup.py").read_text(), flags=re.DOTALL)
    required, makers = set(re.findall(r'"([\w-]+)[">]', for_users)), packages_distributions()
    libraries = imported - sys.stdlib_module_names - set(ours)
    assert "torch" in libraries
    missing = [
        library
        for library in libraries
        if not required & {name.lower().replace("_", "-") for name in makers[library]}
    ]
    assert missing == []

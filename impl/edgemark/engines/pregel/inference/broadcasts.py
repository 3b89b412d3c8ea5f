"""Reading a program's source for the promises that it keeps without making them.

A loop that sends one message to every neighbour is a broadcast. Whatever is not recognised leaves the program as it is.
"""

import ast
import builtins
import inspect
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import product
from types import FunctionType
from typing import Any

import numpy as np

from edgemark.engines.pregel import operations
from edgemark.engines.pregel.constants import codes_in
from edgemark.engines.pregel.program import Program

# In a loop over the arcs: what it may run through, and what its variables then are.
_LOOPS = {
    "_neighbours(_vertex)": ["_target"],
    "_enumerate(_neighbours(_vertex))": ["_arc", "_target"],
    "_zip(_neighbours(_vertex), _edges(_vertex))": ["_target", "_weight"],
    "_range(_vertex.degree)": ["_arc"],
}
_ROWS = ("_neighbours(_vertex)", "_edges(_vertex)")
_SYNONYMS = {f"_len({row})": "_vertex.degree" for row in _ROWS}
_SYNONYMS |= {"_neighbours(_vertex)[_arc]": "_target", "_edges(_vertex)[_arc]": "_weight"}
_KNOWN = {
    f"_{name}": getattr(operations, name) for name in ("broadcast", "edges", "neighbours", "send", "vote_to_halt")
}
_KNOWN |= {f"_{function.__name__}": function for function in (enumerate, len, range, zip)}


class _Unrecognised(Exception):
    pass


def add_weight(message: float, weight: float) -> float:
    return message + weight


@cache
def as_broadcasts(program: Program) -> Program:
    """A program that only broadcasts and does what `program` does, or else `program` itself."""
    needs_more = program.workspace is not None or program.two_hops or program.value.names or program.edge_fields
    if program.broadcasts or program.combiner is None or needs_more:
        return program
    # `step.sent` counts messages in one schedule, and senders in the other.
    if program.reads("wake_all", "'sent'"):
        return program
    try:
        return _rewritten(program)
    except _Unrecognised:
        return program


def _rewritten(program: Program) -> Program:
    compute = program.compute
    closure = {
        name: cell.cell_contents
        for name, cell in zip(compute.__code__.co_freevars, compute.__closure__ or (), strict=True)
    }
    scope = vars(builtins) | compute.__globals__ | closure
    definition = _normalised(_definition(compute), scope, compute.__code__.co_varnames)
    loops = _Loops()
    loops.visit(definition)
    if loops.variables & _names(definition, ast.Load) or len(loops.weighted) > 1:
        raise _Unrecognised
    _require_only_broadcasts(definition)
    weighted = True in loops.weighted
    if weighted and (program.both_ways or {program.edge, program.message, program.inbox} != {np.dtype(np.float64)}):
        raise _Unrecognised
    paths = _paths(definition.body, set(compute.__code__.co_varnames) - {compute.__code__.co_varnames[2]})
    # A second broadcast would replace the first, where a second loop adds to it.
    if loops.variables and max(sends for sends, _ in paths) > 1:
        raise _Unrecognised
    if program.edge is not None and not weighted:
        raise _Unrecognised
    returns = any(isinstance(node, ast.Return) for node in ast.walk(definition))
    together = not returns and all(halts is False or (halts is True and not sends) for sends, halts in paths)
    module = compile(ast.fix_missing_locations(ast.Module([definition], [])), compute.__code__.co_filename, "exec")
    return replace(
        program,
        compute=FunctionType(codes_in(module)[1], compute.__globals__ | closure | _KNOWN),
        edge=None,
        along=add_weight if weighted else None,
        broadcast_only=True,
        dense=together and not weighted,
        inferred=True,
    )


def _definition(function: Any) -> ast.FunctionDef:
    """Its source, if the file still holds the code that was imported."""
    code = function.__code__
    try:
        source = "".join(inspect.findsource(code)[0])
        if code not in codes_in(compile(source, code.co_filename, "exec", dont_inherit=True)):
            raise _Unrecognised
    except (OSError, SyntaxError) as error:
        raise _Unrecognised from error
    # A function or comprehension inside it would have names of its own.
    if len(codes_in(code)) == 1:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef) and (node.name, node.lineno) == (code.co_name, code.co_firstlineno):
                return node
    raise _Unrecognised


def _normalised(definition: ast.FunctionDef, scope: dict[str, Any], local: tuple[str, ...]) -> ast.FunctionDef:
    """With our own names for the vertex and for the functions that we know, and none for the vertex's rows."""
    if _names(definition) & {*_KNOWN, "_vertex", "_target", "_arc", "_weight"}:
        raise _Unrecognised
    meanings = {local[0]: "_vertex"}
    for call in (node for node in ast.walk(definition) if isinstance(node, ast.Call)):
        root, *attributes = ast.unparse(call.func).split(".")
        function = None if root in local else scope.get(root)
        for attribute in attributes:
            function = getattr(function, attribute, None)
        meanings |= {ast.unparse(call.func): name for name, known in _KNOWN.items() if function is known}
    _Substitution(meanings).visit(definition)
    definition.args.args[0].arg = "_vertex"

    stores = [node.id for node in ast.walk(definition) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store]
    for assignment in [node for node in ast.walk(definition) if isinstance(node, ast.Assign)]:
        for name, value in zip(_parts(assignment.targets[0]), _parts(assignment.value), strict=False):
            if isinstance(name, ast.Name) and stores.count(name.id) == 1 and ast.unparse(value) in _ROWS:
                if name.id in local[:3] or len(assignment.targets) > 1:
                    raise _Unrecognised
                _Substitution({name.id: ast.unparse(value)}).visit(definition)
                assignment.value = _Substitution({ast.unparse(value): "0"}).visit(assignment.value)
    _Substitution(_SYNONYMS).visit(definition)
    return definition


class _Substitution(ast.NodeTransformer):
    """Replaces the expressions that are read, by their text, from the inside out."""

    def __init__(self, texts: dict[str, str]) -> None:
        self.texts = texts

    def visit(self, node: ast.AST) -> Any:
        node = self.generic_visit(node)
        if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        if (text := self.texts.get(ast.unparse(node))) is None:
            return node
        new = ast.parse(text, mode="eval").body
        for part in ast.walk(new):
            ast.copy_location(part, node)
        return new


class _Loops(ast.NodeTransformer):
    """Turns each loop that sends to all neighbours into a broadcast."""

    def __init__(self) -> None:
        self.variables: set[str] = set()
        # Whether each message has the arc's weight added.
        self.weighted: set[bool] = set()

    def visit_Call(self, call: ast.Call) -> ast.AST:
        if ast.unparse(call.func) == "_broadcast":
            self.weighted.add(False)
        return call

    def visit_For(self, loop: ast.For) -> ast.AST:
        roles, names = _LOOPS.get(ast.unparse(loop.iter), []), [ast.unparse(part) for part in _parts(loop.target)]
        if len(roles) != len(set(names)) or not all(map(str.isidentifier, names)) or "_send" not in _names(loop):
            return self.generic_visit(loop)
        _Substitution(_SYNONYMS).visit(_Substitution(dict(zip(names, roles, strict=False))).visit(loop))
        match loop:
            case ast.For(
                body=[ast.Expr(ast.Call(ast.Name("_send"), [ast.Name("_vertex"), ast.Name("_target"), message], []))],
                orelse=[],
            ):
                pass
            case _:
                raise _Unrecognised
        match message:
            case ast.BinOp(same, ast.Add(), ast.Name("_weight")) | ast.BinOp(ast.Name("_weight"), ast.Add(), same):
                self.weighted.add(True)
            case same:
                self.weighted.add(False)
        # It is now worked out once, even where there is no arc.
        has_effects = any(isinstance(node, ast.Call | ast.Subscript | ast.NamedExpr) for node in ast.walk(same))
        if has_effects or _names(same) & {"_target", "_arc", "_weight"}:
            raise _Unrecognised
        self.variables |= set(names)
        call = ast.Call(ast.Name("_broadcast", ast.Load()), [ast.Name("_vertex", ast.Load()), same], [])
        return ast.copy_location(ast.Expr(call), loop)


def _require_only_broadcasts(definition: ast.FunctionDef) -> None:
    """The vertex is used for its fields and to broadcast or halt, and no other function gets hold of it."""
    allowed = 0
    for node in ast.walk(definition):
        match node:
            case ast.Attribute(ast.Name("_vertex"), field) if field not in ("vertices", "halted", "sending", "message"):
                allowed += 1
            case ast.Expr(ast.Call(ast.Name("_broadcast" | "_vote_to_halt"), [ast.Name("_vertex"), *_])):
                allowed += 1
    own = {"_vertex", definition.args.args[0].arg}
    if allowed != sum(isinstance(node, ast.Name) and node.id in own for node in ast.walk(definition)):
        raise _Unrecognised


def _paths(statements: Iterable[ast.stmt], varying: set[str]) -> set[tuple[int, bool | None]]:
    """For each way through: how often it may broadcast, and whether all vertices halt, or None if they may differ.

    The names `varying` may stand for other values at each vertex.
    """
    paths: set[tuple[int, bool | None]] = {(0, False)}
    for statement in statements:
        used = _names(statement)
        own: set[tuple[int, bool | None]]
        if isinstance(statement, ast.If):
            own = _paths(statement.body, varying) | _paths(statement.orelse, varying)
            calls = any(isinstance(node, ast.Call) for node in ast.walk(statement.test))
            if "_vote_to_halt" in used and (calls or _names(statement.test) & {"_vertex", *varying}):
                own = {(sends, None) for sends, _ in own}
        elif isinstance(statement, ast.Expr):
            own = {(int("_broadcast" in used), "_vote_to_halt" in used)}
        else:
            own = {(2 if "_broadcast" in used else 0, None if "_vote_to_halt" in used else False)}
        paths = {(a + b, None if None in (x, y) else x or y) for (a, x), (b, y) in product(paths, own)}
    return paths


def _names(tree: ast.AST, use: type = ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def _parts(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]

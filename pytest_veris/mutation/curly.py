"""The mistakes that a source in C, C++ or Java has room for. Their grammars name most things alike."""

import importlib
import re
from collections.abc import Iterator

from tree_sitter import Language, Node, Parser

from .mistakes import (
    COMPARISONS,
    FEW,
    NEAR_NAMES,
    NEEDLESS_CALLS,
    OPERATIONS,
    RESETS,
    Form,
    Mistake,
    Mutation,
    fewer_decimals,
    other_numbers,
)

FUNCTIONS = {"function_definition", "method_declaration", "constructor_declaration", "lambda_expression"}
BLOCKS = {"compound_statement", "block", "constructor_body"}
CALLS = {"call_expression", "method_invocation"}
DECLARATIONS = {"declaration", "field_declaration", "local_variable_declaration", "type_definition"}
NUMBERS = {"number_literal", "decimal_integer_literal", "decimal_floating_point_literal"}
ATOMS = {*CALLS, *NUMBERS, "identifier", "parenthesized_expression", "subscript_expression", "array_access"}
OPERANDS = {"binary_expression", "subscript_argument_list", "array_access"}
LOOPS = {"for_statement", "for_range_loop", "enhanced_for_statement", "while_statement"}
CONSTANT = {"template_argument_list", "enumerator", "switch_label", "bitfield_clause"}
CONSTANT_FIELDS = {"array_declarator": "size", "case_statement": "value"}
CONSTANT_FIELDS |= dict.fromkeys(("preproc_if", "preproc_elif"), "condition")
UNTOUCHED = {"assert_statement", "static_assert_declaration", "throw_statement", "preproc_include", "comment"}
BOILERPLATE = re.compile(rb"assert\b|\S*(?:sync_with_stdio|\.tie|\.exceptions)\b")
PRINTS = re.compile(rb"(?:std::)?(?:cout|cerr|cin|printf|scanf|puts)\b|\S*\.print")
NUMBER = re.compile(rb"(-?(?:0|[1-9][\d_']*))(\.\d*)?([eE][-+]?\d+)?([uUlLfFdD]*)")
LARGEST = re.compile(rb"(?:INT|L?LONG)_MAX|(?:Integer|Long)\.MAX_VALUE|0x(?:3f){4,}\w*")
WIDE = re.compile(rb"\b(?:long double|double|(?:unsigned )?long(?: long)?(?: int)?|u?int64_t|u?ll|[iu]64|__int128)\b")
COUNTING = re.compile(rb"for\s*\([\w ]+ (\w+)\s*=\s*([\w +-]+);")
MACRO = re.compile(rb"#\s*define\s+(\w+)\(")
LOOP_MACRO = re.compile(rb"#\s*define\s+(\w+)\(.*\)\s*for\b.*;.*;")

Found = Iterator[tuple[Node, bytes, Mistake]]


def curly_changes(source: bytes, grammar: str, beside: bytes) -> list[Mutation]:
    """Raises ImportError without the grammar."""
    parser = Parser(Language(importlib.import_module(f"tree_sitter_{grammar}").language()))
    return list(_CurlySource(source, grammar, beside).changes(parser.parse(source).root_node))


class _CurlySource:
    def __init__(self, source: bytes, grammar: str, beside: bytes) -> None:
        self._source, self._program, self._is_java = source, source + beside, grammar == "java"
        self._false, self._true = (b"0", b"1") if grammar == "c" else (b"false", b"true")
        self._is_cpp = grammar == "cpp"
        self._int = b"signed" if re.search(rb"#\s*define\s+int\b", source) else b"int"
        self._twins: dict[bytes, list[tuple[range, bytes]]] = {}
        """Variables that are declared together, as `int n, m`, are easily mixed up where both are in scope."""
        self._macros, self._loop_macros = set(MACRO.findall(source)), set(LOOP_MACRO.findall(source))

    def changes(self, root: Node) -> Iterator[Mutation]:
        waiting = [(root, False)]
        while waiting:
            node, is_run = waiting.pop()
            if node.type in UNTOUCHED or self._is_idle(node):
                continue
            for place, text, mistake in self._fixed(node, is_run):
                yield Mutation(place.start_byte, place.end_byte, text, mistake, "fixed")
            for place, text, mistake in self._switchable(node) if is_run and not node.has_error else ():
                form: Form = "statement" if place.type.endswith("_statement") else "expression"
                yield Mutation(place.start_byte, place.end_byte, text, mistake, form)
            yield from self._casts(node) if is_run and not node.has_error else ()
            self._note_twins(node)
            waiting += [(child, self._is_run(child, node, is_run)) for child in reversed(node.named_children)]

    def _note_twins(self, node: Node) -> None:
        if node.type in ("declaration", "local_variable_declaration") and node.parent:
            names = [
                re.fullmatch(rb"(\w+)\s*(?:=.*)?", self._text(x)) for x in node.children_by_field_name("declarator")
            ]
            plain, scope = [name[1] for name in names if name], range(node.end_byte, node.parent.end_byte)
            for name, twin in zip(plain, plain[1:] + plain[-2:-1], strict=False):
                self._twins.setdefault(name, []).append((scope, twin))

    def _casts(self, node: Node) -> Iterator[Mutation]:
        """What a narrower type would do to one result. Unlike a changed declaration, it needs no build of its own."""
        sign = self._text(node.child_by_field_name("operator")) if node.type == "binary_expression" else b""
        kinds = [(self._int, Mistake.OVERFLOW)] * (sign in (b"*", b"+", b"<<") and b"long" in self._source)
        kinds += [(b"float", Mistake.PRECISION)] * (sign in (b"*", b"/") and self._is_cpp and b"double" in self._source)
        text = self._text(node)
        is_shift = sign != b"<<" or text[:1].isdigit()
        is_step = sign == b"+" and node.named_children[-1].type in NUMBERS
        for kind, mistake in kinds if is_shift and not is_step and not re.search(rb"[\"']|begin\(", text) else ():
            kept = b"veris_as<%s>(%s)" % (kind, text) if self._is_cpp else b""
            yield Mutation(node.start_byte, node.end_byte, b"(%s) (%s)" % (kind, text), mistake, in_schema=kept)

    def _is_run(self, node: Node, parent: Node, is_parent_run: bool) -> bool:
        """Whether it is worked out while the program runs, so that a switch may stand in it."""
        if parent.type in FUNCTIONS and node.type in BLOCKS:
            return b"constexpr" not in self._source[parent.start_byte : node.start_byte]
        if node.type in DECLARATIONS and re.match(rb"(?:static|constexpr|const [^=]*=[^a-zA-Z]*;)", self._text(node)):
            return False
        field = CONSTANT_FIELDS.get(parent.type)
        return is_parent_run and node.type not in CONSTANT and not (field and node == parent.child_by_field_name(field))

    def _is_idle(self, node: Node) -> bool:
        """Contestants' templates are full of functions that nothing calls."""
        if node.type == "expression_statement":
            return bool(BOILERPLATE.match(self._text(node)))
        if node.type not in ("function_definition", "method_declaration") or self._text(node).startswith(b"@"):
            return False
        declarator = node.child_by_field_name("declarator")
        name = declarator.child_by_field_name("declarator") if declarator else node.child_by_field_name("name")
        word = self._text(name)
        is_called_back = word in (b"main", b"run", b"compare", b"compareTo", b"equals", b"hashCode", b"toString")
        return word.isalnum() and not is_called_back and self._program.count(word) == 1

    def _fixed(self, node: Node, is_run: bool) -> Found:
        if node.type in DECLARATIONS or node.type in ("alias_declaration", "preproc_def"):
            kind = node.child_by_field_name("value" if node.type == "preproc_def" else "type")
            names = re.findall(rb"\w+", b" ".join(map(self._text, node.children_by_field_name("declarator"))))
            is_scanned = b"scanf" in self._source and any(b"&" + name in self._source for name in names)
            if kind and not is_scanned and WIDE.search(text := self._text(kind)):
                yield kind, WIDE.sub(lambda wide: _narrower(wide[0]), text), Mistake.NARROW
        is_value = node.type in NUMBERS or node.type == "preproc_arg" or LARGEST.fullmatch(self._text(node))
        line = self._source[self._source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        if is_value and not is_run and b"mod" not in line.lower():
            # Each of these takes a build of its own, and a small constant is seldom got wrong.
            yield from (each for each in self._number(node) if each[2] is not Mistake.OFF_BY_ONE)

    def _switchable(self, node: Node) -> Found:
        condition = node.child_by_field_name("condition")
        if node.type in NUMBERS or LARGEST.fullmatch(self._text(node)):
            yield from self._number(node)
        elif node.type == "binary_expression":
            yield from self._binary(node)
        elif node.type == "identifier" and node.parent and node.parent.type in OPERANDS:
            near = [twin for scope, twin in self._twins.get(self._text(node), ()) if node.start_byte in scope]
            is_read = not PRINTS.match(self._text(node.parent))
            yield from ((node, twin, Mistake.VARIABLE) for twin in near[-1:] if is_read)
        elif node.type == "assignment_expression" and self._text(sign := node.children[1]) in (b"+=", b"|="):
            yield node, self._with(node, sign, b"="), Mistake.OPERATION
        elif node.type in CALLS:
            yield from self._call(node)
        elif node.type in ("if_statement", "conditional_expression", "ternary_expression") and condition:
            test = condition.named_children[-1] if node.type == "if_statement" else condition
            if test.type != "declaration":
                yield test, self._false, Mistake.SPECIAL_CASE
                yield test, self._true, Mistake.CONDITION
            yield from self._early_end(node)
        elif node.type == "while_statement" and not re.search(rb"\b(?:break|continue|true)\b", self._text(node)):
            yield node, b"if" + self._text(node).removeprefix(b"while"), Mistake.STEP
        elif node.type in ("expression_statement", "break_statement", "continue_statement"):
            yield from self._removal(node)

    def _early_end(self, node: Node) -> Found:
        """The first that fits is taken for the best, or one that does not fit for the last."""
        outer = node.parent.parent if node.parent and node.parent.type in BLOCKS else node.parent
        if node.type == "if_statement" and outer and outer.type in LOOPS:
            last = node.child_by_field_name("consequence")
            last = last.named_children[-1] if last and last.type in BLOCKS and last.named_children else last
            if last and last.type == "continue_statement":
                yield last, b"break;", Mistake.EARLY
            elif last and last.type == "expression_statement":
                yield last, b"{ %s break; }" % self._text(last), Mistake.EARLY

    def _number(self, node: Node) -> Found:
        text = self._text(node).strip()
        if LARGEST.fullmatch(text):
            is_wide = b"LONG" in text.upper() or text.count(b"3f") > 4
            yield node, b"1000000000" if is_wide else b"1000000", Mistake.INFINITY
        elif found := NUMBER.fullmatch(text):
            digits = re.sub(rb"[_']", b"", text[: found.start(4)])
            for other, mistake in other_numbers(float(digits) if found[2] or found[3] else int(digits)):
                yield node, b"%a%s" % (other, found[4]), mistake

    def _binary(self, node: Node) -> Found:
        left, sign, right = (node.child_by_field_name(name) for name in ("left", "operator", "right"))
        assert left and sign and right
        operator = self._text(sign).decode()
        for other in () if re.search(rb"\.c?r?end\(\)", self._text(node)) else COMPARISONS.get(operator, ()):
            yield node, self._with(node, sign, other.encode()), Mistake.COMPARISON
        if operator == "<" and node.parent and node.parent.type == "for_statement" and right.type not in NUMBERS:
            yield node, self._with(node, right, self._atom(right) + b" - 1"), Mistake.OFF_BY_ONE
        if operator in ("<", "<=") and node.parent and (loop := COUNTING.match(self._text(node.parent))):
            start = b"" if loop[2] == b"0" else loop[2] + b" + "
            caps = (b"%s && %s < %s%d" % (self._text(node), loop[1], start, few) for few in FEW)
            yield from ((node, cap, Mistake.EARLY) for cap in caps)
        if operator in ("&&", "||", "and", "or"):
            yield from ((node, self._text(kept), Mistake.CONDITION) for kept in (left, right))
        if operator == "%":
            yield node, self._text(left), Mistake.MODULUS
        if operator in OPERATIONS and b'"' not in self._text(node):
            yield node, self._with(node, sign, f" {OPERATIONS[operator]} ".encode()), Mistake.OPERATION
            if right.type not in NUMBERS and b"begin(" not in self._text(node) and b"end(" not in self._text(node):
                yield node, self._atom(left), Mistake.STEP
        for side in (left, right) if operator in ("*", "+", "/", "<<") else ():
            if side.type == "cast_expression" and WIDE.search(self._text(side.child_by_field_name("type"))):
                yield node, self._with(node, side, self._text(side.child_by_field_name("value"))), Mistake.NARROW
            elif re.fullmatch(rb"\d{1,9}[uU]?[lL]+", text := self._text(side)):
                yield node, self._with(node, side, text.rstrip(b"uUlL")), Mistake.NARROW

    def _call(self, node: Node) -> Found:
        function = node.child_by_field_name("name" if self._is_java else "function")
        listed, called = node.child_by_field_name("arguments"), self._text(function)
        args = [each for each in listed.named_children if "comment" not in each.type] if listed else []
        name = re.split(rb"\W", called)[-1].decode(errors="replace")
        if name in ("setprecision", "precision", "printf", "format"):
            yield from ((node, other, Mistake.PRECISION) for other in fewer_decimals(self._text(node)))
        if name in NEEDLESS_CALLS - {"set"} and len(args) == 1 + (name in ("min", "max")):
            yield from ((node, self._atom(kept), Mistake.STEP) for kept in args)
        if function and name in NEAR_NAMES and args:
            other = called[: -len(name)] + NEAR_NAMES[name].encode()
            yield node, self._with(node, function, other), Mistake.OPERATION
        elif called in self._loop_macros and len(args) > 1 and args[-1].type not in NUMBERS:
            yield from ((args[-1], self._atom(args[-1]) + step, Mistake.OFF_BY_ONE) for step in (b" - 1", b" + 1"))

    def _removal(self, node: Node) -> Found:
        text = self._text(node)
        assigned = re.match(rb"(\w+)\s*=[^=]", text)
        # javac refuses a program that may read a variable before it is set.
        may_be_unset = self._is_java and assigned and re.search(rb"[\w\],] +%s *[;,]" % assigned[1], self._source)
        is_macro = text.partition(b"(")[0].strip() in self._macros  # it may declare a variable, or open a loop
        if text == b";" or PRINTS.match(text) or may_be_unset or is_macro:
            return
        is_reset = RESETS & set(re.findall(r"\w+", text.decode(errors="replace"))) or re.search(rb"\s=\s*0;", text)
        yield node, b"{}", Mistake.MODULUS if b"%=" in text else Mistake.RESET if is_reset else Mistake.STEP

    def _text(self, node: Node | None) -> bytes:
        return self._source[node.start_byte : node.end_byte] if node else b""

    def _atom(self, node: Node) -> bytes:
        return self._text(node) if node.type in ATOMS else b"(%s)" % self._text(node)

    def _with(self, node: Node, part: Node, text: bytes) -> bytes:
        return self._source[node.start_byte : part.start_byte] + text + self._source[part.end_byte : node.end_byte]


def _narrower(wide: bytes) -> bytes:
    return {b"long double": b"double", b"double": b"float", b"__int128": b"long long"}.get(wide, b"int")

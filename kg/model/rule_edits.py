"""Finding and changing one rule in a tree."""

from collections.abc import Sequence
from dataclasses import replace

from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean
from sericin.kg.model.mapping import ObjectRule, Rule, ValueRule, walk_rules
from sericin.kg.model.names import unused_identifier
from sericin.kg.model.shorthands import rule_type


def rule_ids(root: Rule) -> set[str]:
    return {rule.id for rule in walk_rules(root)}


def lineage(root: ObjectRule, rule_id: str) -> list[Rule]:
    """The rules from the root down to the one with this id."""
    open_ends: list[list[Rule]] = [[root]]
    while open_ends:
        *_, last = chain = open_ends.pop()
        if last.id == rule_id:
            return chain
        if isinstance(last, ObjectRule):
            open_ends += ([*chain, child] for child in last.children)
    raise NotFoundError(f"There is no rule '{rule_id}'." + did_you_mean(rule_id, rule_ids(root)))


def find_rule(root: ObjectRule, rule_id: str) -> Rule:
    return lineage(root, rule_id)[-1]


def find_object_rule(root: ObjectRule, rule_id: str) -> ObjectRule:
    rule = find_rule(root, rule_id)
    if not isinstance(rule, ObjectRule):
        raise InvalidInputError(f"Rule '{rule_id}' is no object rule, so it has no children.")
    return rule


def replace_rule(root: ObjectRule, rule_id: str, replacement: Rule | None) -> ObjectRule:
    """With no replacement, the rule is removed."""
    chain = lineage(root, rule_id)
    for parent, old in zip(chain[-2::-1], chain[::-1], strict=False):
        assert isinstance(parent, ObjectRule)
        children = (replacement if child is old else child for child in parent.children)
        replacement = with_children(parent, [child for child in children if child])
    if not isinstance(replacement, ObjectRule):
        raise InvalidInputError("The root rule cannot be removed, and must stay a root rule.")
    return replacement


def add_rule(root: ObjectRule, parent_id: str, rule: Rule, after_id: str | None = None) -> ObjectRule:
    parent = find_object_rule(root, parent_id)
    if taken := rule_ids(root) & rule_ids(rule):
        raise InvalidInputError(f"A rule with the id '{min(taken)}' already exists.")
    children = list(parent.children)
    ids = [child.id for child in children]
    if after_id and after_id not in ids:
        raise InvalidInputError(f"afterRuleId: rule '{parent_id}' has no child '{after_id}'.")
    children.insert(ids.index(after_id) + 1 if after_id else len(children), rule)
    return replace_rule(root, parent_id, with_children(parent, children))


def reorder_rules(root: ObjectRule, parent_id: str, order: Sequence[str]) -> ObjectRule:
    parent = find_object_rule(root, parent_id)
    by_id = {rule.id: rule for rule in parent.property_rules}
    if sorted(order) != sorted(by_id):
        raise InvalidInputError(f"The new order must name each of these rules once: {', '.join(by_id)}.")
    return replace_rule(root, parent_id, replace(parent, property_rules=tuple(by_id[each] for each in order)))


def with_unused_ids(rule: Rule, taken: set[str]) -> Rule:
    """A copy that fits into a tree which has the ids `taken`. Its own ids are added to them."""
    rule = replace(rule, id=unused_identifier(rule.id, taken, "rule"))
    taken.add(rule.id)
    if isinstance(rule, ValueRule):
        return rule
    return with_children(rule, [with_unused_ids(child, taken) for child in rule.children])


def with_children(parent: ObjectRule, children: Sequence[Rule]) -> ObjectRule:
    """Each child takes the place of its kind: URI rule, type rule or property rule."""
    values = [child for child in children if isinstance(child, ValueRule)]
    uri_rules = [child for child in values if child.target is None]
    if len(uri_rules) > 1:
        raise InvalidInputError(
            f"Rule '{parent.id}': '{uri_rules[0].id}' and '{uri_rules[1].id}' both lack a target, "
            "and only one rule can give the URI."
        )
    return replace(
        parent,
        uri_rule=uri_rules[0] if uri_rules else None,
        type_rules=tuple(filter(rule_type, values)),
        property_rules=tuple(child for child in children if child.target and not rule_type(child)),
    )
